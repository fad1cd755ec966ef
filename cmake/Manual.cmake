# Installs the manual, and man pages and shell completions that are made from each command's --help.
install(FILES README.md TYPE DOC COMPONENT doc)
install(DIRECTORY docs TYPE DOC COMPONENT doc)

find_package(Python3 3.9 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR CMAKE_CROSSCOMPILING OR VIVACE_SANITIZE)
  return()
endif()

# A command whose program is not built is left out.
file(STRINGS src/cli/commands.def helpers REGEX "^EXTERNAL")
list(TRANSFORM helpers REPLACE "^EXTERNAL\\(([a-z]+),.*" "vivace-\\1")
set(programs vivace)
foreach(helper ${helpers} vivace-jvm)
  if(TARGET ${helper})
    list(APPEND programs ${helper})
  endif()
endforeach()

set(manual ${PROJECT_BINARY_DIR}/manual)
file(GLOB generator CONFIGURE_DEPENDS tools/manual/*)
add_custom_command(OUTPUT ${manual}/man1/vivace.1
  COMMAND Python3::Interpreter -B -m tools.manual.generate $<TARGET_FILE:vivace> ${manual}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS ${programs} ${generator} jvm/instrument/vivace/instrument/Main.java
  COMMENT "Making man pages and completions" VERBATIM)
add_custom_target(vivace-manual ALL DEPENDS ${manual}/man1/vivace.1)

set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(DIRECTORY ${manual}/man1 TYPE MAN COMPONENT doc)
install(FILES ${manual}/vivace DESTINATION ${share}/bash-completion/completions COMPONENT doc)
install(FILES ${manual}/_vivace DESTINATION ${share}/zsh/site-functions COMPONENT doc)
install(FILES ${manual}/vivace.fish DESTINATION ${share}/fish/vendor_completions.d COMPONENT doc)
