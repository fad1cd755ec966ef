# Builds as part of Vivace, or by itself against an installed copy.
cmake_minimum_required(VERSION 3.20)
project(player C)

if(NOT TARGET Vivace::static)
  find_package(Vivace REQUIRED)
endif()

add_executable(player player.c)
target_link_libraries(player PRIVATE Vivace::static)

if(TARGET vivace-field-recorder)
  add_executable(field-player player.c field_tracing.c)
  target_compile_definitions(field-player PRIVATE PLAYER_FIELD)
  target_link_libraries(field-player PRIVATE vivace-field-recorder)
endif()
