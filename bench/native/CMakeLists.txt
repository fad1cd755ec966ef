if(NOT TARGET vivace-native-static)
  return()
endif()

# One program, with our hooks, with none, and in both ways that uftrace can trace it.
foreach(kind vivace plain hooks mcount)
  add_executable(native-${kind} calls.c)
  target_compile_options(native-${kind} PRIVATE -O2)
endforeach()
target_compile_options(native-vivace PRIVATE -finstrument-functions)
target_link_libraries(native-vivace PRIVATE vivace-native-static)
target_compile_options(native-hooks PRIVATE -finstrument-functions)
target_compile_options(native-mcount PRIVATE -pg)
