# vivace_install_unit(NAME.in) makes the systemd unit NAME, in which programs stand in
# @CMAKE_INSTALL_FULL_BINDIR@. It is filled in again on installing, as the prefix can change then.
function(vivace_install_unit template)
  cmake_path(ABSOLUTE_PATH template)
  cmake_path(GET template STEM LAST_ONLY name)
  set(final ${CMAKE_CURRENT_BINARY_DIR}/installed/${name})
  configure_file(${template} ${PROJECT_BINARY_DIR}/${name} @ONLY)
  install(CODE "
    cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${CMAKE_INSTALL_BINDIR}]]
               OUTPUT_VARIABLE CMAKE_INSTALL_FULL_BINDIR)
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_FULL_BINDIR NORMALIZE)
    configure_file([[${template}]] [[${final}]] @ONLY)" COMPONENT system)
  install(FILES ${final} DESTINATION lib/systemd/system COMPONENT system)
endfunction()
