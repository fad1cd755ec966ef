find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Builds FOLDER/*_test.c into unit-tests/FOLDER, whose cases pytest finds and runs one by one.
function(vivace_unit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*_test.c)
  add_executable(${folder}-tests ${sources} ${PROJECT_SOURCE_DIR}/tests/support/unit_test.c)
  target_include_directories(${folder}-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${folder}-tests PRIVATE PkgConfig::cmocka ${ARGN})
  set_target_properties(${folder}-tests PROPERTIES
    OUTPUT_NAME ${folder} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit-tests)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
