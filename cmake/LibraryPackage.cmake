# Installs libvivace-trace and libvivace-field, with their headers and CMake and pkg-config files.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Vivace)
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH include_from_pkgconfig
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

install(DIRECTORY include/vivace TYPE INCLUDE COMPONENT libraries)
install(TARGETS vivace-trace COMPONENT libraries)

# The library is static, so its users link what it depends on.
set(trace_modules "")
get_target_property(dependencies vivace-trace INTERFACE_LINK_LIBRARIES)
list(FILTER dependencies INCLUDE REGEX "^vivace::")
foreach(dependency ${dependencies})
  get_target_property(module ${dependency} VIVACE_PKG_CONFIG_MODULE)
  list(APPEND trace_modules ${module})
endforeach()
list(REMOVE_DUPLICATES trace_modules)
list(JOIN trace_modules " " trace_modules)
configure_file(cmake/vivace-trace.pc.in vivace-trace.pc @ONLY)
configure_file(cmake/VivaceTrace.cmake.in VivaceTrace.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/vivace-trace.pc DESTINATION ${pkgconfig_folder}
        COMPONENT libraries)
install(FILES ${PROJECT_BINARY_DIR}/VivaceTrace.cmake DESTINATION ${package_folder}
        COMPONENT libraries)

if(VIVACE_FIELD)
  set_target_properties(vivace-field-recorder PROPERTIES EXPORT_NAME field)
  install(TARGETS vivace-field-recorder EXPORT VivaceField COMPONENT libraries)
  install(EXPORT VivaceField NAMESPACE Vivace:: DESTINATION ${package_folder} COMPONENT libraries)
  configure_file(cmake/vivace-field.pc.in vivace-field.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/vivace-field.pc DESTINATION ${pkgconfig_folder}
          COMPONENT libraries)
endif()
