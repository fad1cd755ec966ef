# CPack runs this on the installed tree, to add and move what Debian's policy asks for.
set(root ${CPACK_TEMPORARY_DIRECTORY})
set(share ${root}/usr/share)
set(doc ${share}/doc/vivace)

file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(MAKE_DIRECTORY ${root}/lib)
file(RENAME ${root}/usr/lib/systemd ${root}/lib/systemd)

file(READ ${CMAKE_CURRENT_LIST_DIR}/../../LICENSE licence)
file(READ ${CMAKE_CURRENT_LIST_DIR}/../../jvm/instrument/ASM-LICENSE.txt asm_licence)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
foreach(name copyright changelog)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${name}.in ${doc}/${name} @ONLY NO_SOURCE_PERMISSIONS)
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/lintian-overrides ${share}/lintian/overrides/vivace
               COPYONLY NO_SOURCE_PERMISSIONS)

file(GLOB pages ${share}/man/man1/*)
execute_process(COMMAND gzip -9n ${pages} ${doc}/changelog COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u+w,go=rX ${root} COMMAND_ERROR_IS_FATAL ANY)
