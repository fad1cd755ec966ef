add_executable(vivace main.c messages.c)
target_link_libraries(vivace PRIVATE vivace-trace)
install(TARGETS vivace)
target_sources(vivace PRIVATE instrument.c)
