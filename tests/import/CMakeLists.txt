add_executable(mutate-traces mutate_traces.c load_fuzzer.c)
target_include_directories(mutate-traces PRIVATE ..)
target_link_libraries(mutate-traces PRIVATE vivace-trace PkgConfig::cmocka)
