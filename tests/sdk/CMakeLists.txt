file(GLOB scenarios CONFIGURE_DEPENDS programs/*_scenarios.c)
add_executable(sdk-scenarios programs/scenario.c ${scenarios})
target_link_libraries(sdk-scenarios PRIVATE vivace-static)

# The tests build these themselves, in several ways; this is for the linters.
add_library(sdk-test-programs OBJECT programs/fake_android.c programs/host.c programs/plugin.c)

vivace_unit_tests(sdk vivace-static)
