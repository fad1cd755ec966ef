if(TARGET vivace-server-core)
  vivace_unit_tests(server vivace-server-core)
endif()
