# The kernel's data sources, for the recorder and the daemon.
pkg_check_modules(tracefs REQUIRED IMPORTED_TARGET GLOBAL libtracefs>=1.6 libtraceevent)
add_library(vivace-probes STATIC
  bundle.c probes.c reader.c
  ../ftrace/events.c ../ftrace/feed.c ../ftrace/fields.c ../ftrace/selection.c ../ftrace/tracefs.c
  ../perf/switches.c ../procfs/process_tree.c ../procfs/status.c)
target_link_libraries(vivace-probes PUBLIC vivace-service vivace-trace PRIVATE PkgConfig::tracefs)
