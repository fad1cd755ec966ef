if(NOT VIVACE_FIELD)
  return()
endif()

vivace_unit_tests(field vivace-field-core)

add_executable(field-app field_app.c)
target_link_libraries(field-app PRIVATE vivace-field-recorder)

# It is preloaded into optimised programs too.
add_library(field-faults MODULE faults.c)
target_compile_options(field-faults PRIVATE -fno-sanitize=all -fvisibility=default)
target_link_options(field-faults PRIVATE -fno-sanitize=all)
