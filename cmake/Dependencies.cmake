find_package(PkgConfig REQUIRED)

# Makes the target vivace::NAME for a pkg-config module. A static archive is preferred: each shared
# library adds up to a millisecond to a command that should finish in twenty.
function(vivace_dependency name module)
  pkg_check_modules(${name} REQUIRED ${module})
  list(GET ${name}_LIBRARIES 0 library)
  find_library(${name}_FILE NAMES lib${library}.a ${library} HINTS ${${name}_LIBDIR} REQUIRED)
  add_library(vivace::${name} INTERFACE IMPORTED)
  set_target_properties(vivace::${name} PROPERTIES VIVACE_PKG_CONFIG_MODULE ${module})
  target_include_directories(vivace::${name} INTERFACE ${${name}_INCLUDE_DIRS})
  target_link_libraries(vivace::${name} INTERFACE ${${name}_FILE})
endfunction()

vivace_dependency(isal libisal)
vivace_dependency(jansson jansson)
vivace_dependency(pcre2 libpcre2-8)
vivace_dependency(sqlite sqlite3)
vivace_dependency(zstd libzstd)
