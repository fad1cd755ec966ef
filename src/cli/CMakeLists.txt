add_executable(vivace main.c messages.c open_trace.c)
target_link_libraries(vivace PRIVATE vivace-trace)
install(TARGETS vivace)
target_sources(vivace PRIVATE instrument.c)
target_sources(vivace PRIVATE
  line_editor.c print_csv.c print_results.c print_table.c query.c shell.c)
target_sources(vivace PRIVATE analyze.c)
target_sources(vivace PRIVATE config.c load_config.c recover.c)
target_link_libraries(vivace PRIVATE vivace-service)
