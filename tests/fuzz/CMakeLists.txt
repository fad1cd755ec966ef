# Builds NAME_fuzzer.c into fuzzers/NAME: on libFuzzer if the build has its instrumentation, and
# otherwise on mutate.c, for the tests.
function(vivace_fuzzer name)
  add_executable(${name}-fuzzer ${name}_fuzzer.c fuzzer.c)
  target_include_directories(${name}-fuzzer PRIVATE ..)
  target_link_libraries(${name}-fuzzer PRIVATE ${ARGN})
  set_target_properties(${name}-fuzzer PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  if(VIVACE_SANITIZE MATCHES fuzzer)
    target_link_options(${name}-fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name}-fuzzer PRIVATE mutate.c)
  endif()
endfunction()

vivace_fuzzer(config vivace-pipeline vivace-field-core)
vivace_fuzzer(field_package vivace-judge)
vivace_fuzzer(ipc vivace-host)
vivace_fuzzer(mapping vivace-trace)
vivace_fuzzer(rules vivace-service)
vivace_fuzzer(shared_memory vivace-host)
vivace_fuzzer(sql vivace-trace)
vivace_fuzzer(trace vivace-trace)

target_sources(ipc-fuzzer PRIVATE service.c)
target_sources(rules-fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src/probes/native/rules.c)
target_sources(shared_memory-fuzzer PRIVATE service.c)
