cmake_minimum_required(VERSION 3.20)
project(vivace VERSION 0.1.0 LANGUAGES C)

option(VIVACE_TOOLS "Build the vivace command and the analysis library" ON)
option(VIVACE_TESTS "Build the tests" OFF)
option(VIVACE_BENCH "Build the benchmarks" OFF)
set(VIVACE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include_directories(include src)
add_compile_definitions(_GNU_SOURCE VIVACE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)
if(VIVACE_SANITIZE)
  add_compile_options(-fsanitize=${VIVACE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${VIVACE_SANITIZE})
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_subdirectory(src/base)
add_subdirectory(src/wire)
add_subdirectory(src/service)
add_subdirectory(src/sdk)
add_subdirectory(src/probes/jvm)

if(VIVACE_TOOLS)
  include(cmake/Dependencies.cmake)
  # Each folder adds its own sources to the library.
  add_library(vivace-trace STATIC $<TARGET_OBJECTS:vivace-base> $<TARGET_OBJECTS:vivace-wire>)
  target_link_libraries(vivace-trace PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
  add_subdirectory(src/model)
  add_subdirectory(src/import)
  add_subdirectory(src/analysis)
  add_subdirectory(src/compare)
  add_subdirectory(src/report)
  add_subdirectory(src/pipeline)
  add_subdirectory(src/sql)
  add_subdirectory(src/probes/kernel)
  add_subdirectory(src/daemon)
  add_subdirectory(src/cli)
  add_subdirectory(examples/player)
endif()

# The jars are the same in every kind of build, so only the optimised one makes them by default.
include(CMakeDependentOption)
string(COMPARE NOTEQUAL "${CMAKE_BUILD_TYPE}" Debug optimised)
cmake_dependent_option(VIVACE_JVM "Build the JVM instrumenter, agent and runtime" ${optimised}
                       VIVACE_TOOLS OFF)
if(VIVACE_JVM)
  add_subdirectory(jvm)
endif()

if(VIVACE_TESTS)
  add_subdirectory(tests)
endif()

if(VIVACE_BENCH)
  add_subdirectory(bench)
endif()
