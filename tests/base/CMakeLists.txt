vivace_unit_tests(base vivace-base Threads::Threads ${CMAKE_DL_LIBS})
