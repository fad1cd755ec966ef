# Joins the SDK into OUTPUT/vivace.h and OUTPUT/vivace.c. Run with -P, and ROOT, VERSION, SOURCES
# and HOT, the names of those among them that are optimised for speed.
cmake_minimum_required(VERSION 3.20)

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
expand(${ROOT}/include/vivace/field.h field_header)
set_property(GLOBAL PROPERTY included_vivace/field.h TRUE)
file(WRITE ${OUTPUT}/vivace.h "${notice}${header}${field_header}")

set(source "${notice}
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#undef VIVACE_DISABLE
#pragma GCC diagnostic ignored \"-Wunused-function\"
#define VIVACE_VERSION \"${VERSION}\"
#include \"vivace.h\"
")

# The hot files come first, with the headers that they inline.
foreach(path ${SOURCES})
  get_filename_component(name ${path} NAME)
  if(name IN_LIST HOT)
    expand(${path} part)
    string(APPEND source "\n${part}")
    list(REMOVE_ITEM SOURCES ${path})
  endif()
endforeach()

string(APPEND source "
// The rest runs seldom, and is optimised for size.
#ifdef __clang__
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#elif defined(__OPTIMIZE__)
#pragma GCC optimize(\"Os\")
#endif
")
foreach(path ${SOURCES})
  expand(${path} part)
  string(APPEND source "\n${part}")
endforeach()
file(WRITE ${OUTPUT}/vivace.c "${source}
#ifdef __clang__
#pragma clang attribute pop
#endif
")
