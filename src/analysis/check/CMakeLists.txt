target_sources(vivace-trace PRIVATE
  check.c counters.c dictionary.c frame_match.c grades.c metrics.c queues.c trust.c warnings.c
  ../../base/json_reader.c)
target_link_libraries(vivace-trace PUBLIC vivace::jansson)
