pkg_check_modules(judge_unpack REQUIRED IMPORTED_TARGET libarchive)

add_library(vivace-judge STATIC
  cause.c claims.c judge.c match.c screen.c signature.c stretch.c summary.c unpack.c verdict.c)
vivace_embed(vivace-judge vv_judge_sql sql)
target_link_libraries(vivace-judge PUBLIC vivace-trace vivace::zstd PkgConfig::judge_unpack)
