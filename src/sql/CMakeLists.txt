include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

target_sources(vivace-trace PRIVATE
  builtins.c connection.c create_function.c errors.c function.c lexer.c modules.c names.c pprof.c
  query.c rounding.c script.c suggestion.c
  engine/filter.c engine/index.c engine/plan.c engine/scan.c engine/sort.c engine/study.c
  engine/table.c engine/virtual_table.c
  grouping/partials.c grouping/rewrite.c grouping/select.c
  tables/android.c tables/args.c tables/frames.c tables/sched.c tables/slices.c tables/threads.c
  tables/trace_info.c tables/tracks.c)
target_sources(vivace-trace PRIVATE export.c)
vivace_embed(vivace-trace VV_SQL_MODULES modules)
target_link_libraries(vivace-trace PUBLIC vivace::sqlite)
