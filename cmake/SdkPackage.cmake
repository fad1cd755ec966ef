# The three ways to take the SDK: a CMake package, a pkg-config file, and two source files.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Vivace)
set(sdk_headers api.h disabled.h error.h events.h field.h macro_support.h proto.h session.h source.h)
list(TRANSFORM sdk_headers PREPEND ${PROJECT_SOURCE_DIR}/include/vivace/)

install(TARGETS vivace-static vivace-shared EXPORT Vivace COMPONENT sdk)
install(FILES ${PROJECT_SOURCE_DIR}/include/vivace.h TYPE INCLUDE COMPONENT sdk)
install(FILES ${sdk_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/vivace COMPONENT sdk)

install(EXPORT Vivace NAMESPACE Vivace:: FILE VivaceTargets.cmake DESTINATION ${package_folder}
        COMPONENT sdk)
write_basic_package_version_file(VivaceConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/VivaceConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/VivaceConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT sdk)

# Relative paths keep the file right wherever the tree is installed or moved.
file(RELATIVE_PATH include_from_pkgconfig
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/vivace.pc.in vivace.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/vivace.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT sdk)

set(sdk_sources "")
foreach(target vivace-wire vivace-core vivace-sdk)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/)
  list(APPEND sdk_sources ${sources})
endforeach()
list(TRANSFORM hot_sources REPLACE ".*/" "" OUTPUT_VARIABLE hot_names)
set(amalgamation ${PROJECT_BINARY_DIR}/amalgamation)
add_custom_command(OUTPUT ${amalgamation}/vivace.c ${amalgamation}/vivace.h
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${amalgamation}
          -DVERSION=${PROJECT_VERSION} "-DSOURCES=${sdk_sources}" "-DHOT=${hot_names}"
          -P ${CMAKE_CURRENT_LIST_DIR}/Amalgamate.cmake
  DEPENDS vivace-static ${sdk_headers} ${PROJECT_SOURCE_DIR}/include/vivace.h
          ${CMAKE_CURRENT_LIST_DIR}/Amalgamate.cmake
  VERBATIM)
add_custom_target(vivace-amalgamation ALL DEPENDS ${amalgamation}/vivace.c)
