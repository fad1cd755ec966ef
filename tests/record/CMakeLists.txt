add_executable(record-workload workload.c)
target_link_libraries(record-workload PRIVATE vivace-static)
vivace_unit_tests(record vivace-probes PkgConfig::tracefs)
