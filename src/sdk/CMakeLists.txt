add_library(vivace-sdk OBJECT
  atrace.c background.c categories.c clock.c copies.c events.c in_process.c init.c local_producer.c names.c
  outlet.c process.c registration.c sequence_state.c session_thread.c sources.c stream.c thread.c)
target_sources(vivace-sdk PRIVATE channel.c chunk_pool.c link.c system_backend.c system_commands.c)
target_sources(vivace-sdk PRIVATE detectors.c field_client.c)

# Apps pay for every byte, and little of this runs often.
set(hot_sources clock.c events.c stream.c ../service/store_reader.c ../wire/chunk.c)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  target_compile_options(vivace-sdk PRIVATE -Os)
  target_compile_options(vivace-core PRIVATE -Os)
  set_source_files_properties(${hot_sources}
    TARGET_DIRECTORY vivace-sdk vivace-core PROPERTIES COMPILE_OPTIONS -O2)
endif()

foreach(kind static shared)
  string(TOUPPER ${kind} linkage)
  add_library(vivace-${kind} ${linkage}
    $<TARGET_OBJECTS:vivace-sdk> $<TARGET_OBJECTS:vivace-core> $<TARGET_OBJECTS:vivace-wire>)
  set_target_properties(vivace-${kind} PROPERTIES OUTPUT_NAME vivace EXPORT_NAME ${kind})
  target_link_libraries(vivace-${kind} PUBLIC Threads::Threads)
  target_include_directories(vivace-${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  add_library(Vivace::${kind} ALIAS vivace-${kind})
endforeach()
set_target_properties(vivace-shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_options(vivace-shared PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

include(${PROJECT_SOURCE_DIR}/cmake/SdkPackage.cmake)
