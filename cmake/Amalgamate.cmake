# Joins the SDK into OUTPUT/vivace.h and OUTPUT/vivace.c. Run with -P, and ROOT, SOURCES and VERSION.

# The file's text, with each of the project's headers in place of its first #include.
function(expand path result)
  file(READ ${path} rest)
  string(REPLACE "#pragma once\n" "" rest "${rest}")
  set(text "")
  while(rest MATCHES "#include [\"<]((vivace|base|wire|service|sdk)[./][^\">]+)[\">][^\n]*\n")
    set(name ${CMAKE_MATCH_1})
    string(FIND "${rest}" "${CMAKE_MATCH_0}" start)
    string(LENGTH "${CMAKE_MATCH_0}" length)
    math(EXPR end "${start} + ${length}")
    string(SUBSTRING "${rest}" 0 ${start} before)
    string(SUBSTRING "${rest}" ${end} -1 rest)
    string(APPEND text "${before}")
    get_property(seen GLOBAL PROPERTY included_${name})
    if(NOT seen)
      set_property(GLOBAL PROPERTY included_${name} TRUE)
      if(name MATCHES "^vivace")
        expand(${ROOT}/include/${name} header)
      else()
        expand(${ROOT}/src/${name} header)
      endif()
      string(APPEND text "${header}")
    endif()
  endwhile()
  set(${result} "${text}${rest}" PARENT_SCOPE)
endfunction()

file(READ ${ROOT}/LICENSE licence)
set(notice "/* The Vivace SDK ${VERSION}, generated from its sources.\n\n${licence}*/\n")

expand(${ROOT}/include/vivace.h header)
file(WRITE ${OUTPUT}/vivace.h "${notice}${header}")

set(source "${notice}
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#undef VIVACE_DISABLE
#define VIVACE_VERSION \"${VERSION}\"
#include \"vivace.h\"
")
foreach(path ${SOURCES})
  expand(${path} part)
  string(APPEND source "\n${part}")
endforeach()
file(WRITE ${OUTPUT}/vivace.c "${source}")
