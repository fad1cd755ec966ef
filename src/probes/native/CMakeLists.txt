# libvivace-native: the hooks of -finstrument-functions, with the SDK inside.
find_library(LIBIBERTY libiberty.a)
# The compiler is asked too, as one for another C library cannot use this machine's.
include(CheckIncludeFile)
check_include_file(libiberty/demangle.h HAS_DEMANGLER)
if(NOT LIBIBERTY OR NOT HAS_DEMANGLER)
  message(STATUS "No libiberty, so no libvivace-native")
  return()
endif()

add_library(vivace-hooks OBJECT
  elf_file.c frames.c functions.c hooks.c jumps.c modules.c rules.c start.c
  ../calls/call_stack.c ../../base/duration.c)
# The hooks read other functions' frames, and jumps.c defines what fortified headers redirect.
target_compile_options(vivace-hooks PRIVATE -fno-sanitize=address -fno-lto -U_FORTIFY_SOURCE)

# One object, so that a program that uses any of it gets all, and the demangler stays private.
set(joined ${CMAKE_CURRENT_BINARY_DIR}/vivace-hooks.o)
add_custom_command(OUTPUT ${joined}
  COMMAND ${CMAKE_LINKER} -r -o ${joined} $<TARGET_OBJECTS:vivace-hooks> ${LIBIBERTY}
  COMMAND ${CMAKE_OBJCOPY} --wildcard -G "__cyg_profile_*" -G "*longjmp*" -G __cxa_begin_catch
          -G dlclose ${joined}
  DEPENDS vivace-hooks $<TARGET_OBJECTS:vivace-hooks> COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(vivace-hooks-joined DEPENDS ${joined})

foreach(kind static shared)
  string(TOUPPER ${kind} linkage)
  add_library(vivace-native-${kind} ${linkage} ${joined}
    $<TARGET_OBJECTS:vivace-sdk> $<TARGET_OBJECTS:vivace-core> $<TARGET_OBJECTS:vivace-wire>)
  add_dependencies(vivace-native-${kind} vivace-hooks-joined)
  set_target_properties(vivace-native-${kind} PROPERTIES OUTPUT_NAME vivace-native)
  target_link_libraries(vivace-native-${kind} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
# Under -flto, gcc asks for the hooks only after the linker has passed the library.
target_link_options(vivace-native-static INTERFACE LINKER:-u,__cyg_profile_func_enter)
target_link_options(vivace-native-shared PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
add_library(Vivace::native ALIAS vivace-native-static)

set_target_properties(vivace-native-static PROPERTIES EXPORT_NAME native)
set_target_properties(vivace-native-shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
install(TARGETS vivace-native-shared COMPONENT sdk)
install(TARGETS vivace-native-static EXPORT VivaceNative COMPONENT sdk)
install(EXPORT VivaceNative NAMESPACE Vivace:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Vivace
        COMPONENT sdk)
