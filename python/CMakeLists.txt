# The Python package: in build/python for tests and benchmarks, and as the component of a wheel.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module QUIET)
if(NOT Python_FOUND)
  message(STATUS "No headers of Python 3.11 or later, so no Python package")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/vivace)
add_library(vivace-python MODULE
  native/connection.c native/ctrl_c.c native/huge_pages.c native/matrix.c native/module.c native/reports.c native/rows.c)
target_include_directories(vivace-python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_options(vivace-python PRIVATE -fno-plt)  # it calls Python once or twice for each cell
# The system's static jansson cannot go into a shared library, so the shared one comes first.
find_library(shared_jansson jansson HINTS ${jansson_LIBDIR} REQUIRED)
target_link_libraries(vivace-python
  PRIVATE -Wl,--no-as-needed ${shared_jansson} -Wl,--as-needed vivace-pipeline)
# Its SQLite must stay apart from the one that Python's own module loads.
target_link_options(vivace-python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(vivace-python PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS vivace-python DESTINATION ${SKBUILD_PLATLIB_DIR}/vivace COMPONENT python)
  return()
endif()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/vivace vivace/*)
file(MAKE_DIRECTORY ${package})
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/vivace/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
