add_executable(vivace
  main.c messages.c open_trace.c output_guards.c report_file.c sibling.c time_option.c
  # Analysis
  analyze.c check.c compare.c comparison_reports.c dictionary.c exclusions.c open.c pipeline.c
  trace_handover.c
  # SQL
  classic.c classic_flags.c classic_server.c export.c line_editor.c print_csv.c print_results.c
  print_table.c query.c shell.c sql_options.c
  # Rewriting
  cut.c redact.c rename.c trace_output.c
  # Recording
  config.c instrument.c load_config.c recover.c trigger.c)
target_link_libraries(vivace PRIVATE vivace-pipeline vivace-rpc vivace-service vivace-trace)
install(TARGETS vivace)

add_executable(vivace-daemon daemon.c messages.c service_listing.c)
target_link_libraries(vivace-daemon PRIVATE vivace-host vivace-probes)
install(TARGETS vivace-daemon)

add_executable(vivace-record load_config.c messages.c output_guards.c record.c)
target_link_libraries(vivace-record PRIVATE vivace-recorder)
install(TARGETS vivace-record)

if(TARGET vivace-field-host)
  add_executable(vivace-field
    field/broker_command.c field/main.c field/request_command.c field/status_command.c
    field/upload_command.c messages.c)
  target_link_libraries(vivace-field PRIVATE vivace-field-host)
  install(TARGETS vivace-field)
endif()

if(TARGET vivace-server-core)
  add_executable(vivace-server
    server/data_commands.c server/main.c server/run_command.c server/token_command.c messages.c)
  target_link_libraries(vivace-server PRIVATE vivace-server-core)
  install(TARGETS vivace-server)
endif()

add_executable(vivace-tp early_listener.c messages.c sibling.c)
include(CheckLinkerFlag)
check_linker_flag(C -static-pie has_static_libc)
if(has_static_libc AND NOT VIVACE_SANITIZE)
  target_link_options(vivace-tp PRIVATE -static-pie)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    target_compile_definitions(vivace-tp PRIVATE VV_LISTENS_BEFORE_LIBC)
    set_property(SOURCE early_listener.c
      PROPERTY COMPILE_OPTIONS -ffreestanding -fno-stack-protector -fno-lto)
    target_link_options(vivace-tp PRIVATE LINKER:--entry=listen_and_start)
  endif()
endif()
install(TARGETS vivace-tp COMPONENT tools)
