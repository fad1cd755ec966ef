if(VIVACE_FIELD)
  add_executable(field-packaging packaging.c)
  target_link_libraries(field-packaging PRIVATE vivace-field-recorder)
endif()
