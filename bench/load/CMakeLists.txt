if(VIVACE_TOOLS)
  add_executable(generate-trace generate.c app_formats.c phone_formats.c)
  target_link_libraries(generate-trace PRIVATE vivace-trace)
endif()
