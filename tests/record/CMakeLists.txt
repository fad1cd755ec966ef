add_executable(record-workload workload.c)
target_link_libraries(record-workload PRIVATE vivace-static)
