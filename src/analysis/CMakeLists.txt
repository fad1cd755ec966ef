# Tables derived from a trace, which SQL exposes too.
target_sources(vivace-trace PRIVATE
  binder.c contention.c cpu_time.c frames.c groups.c markers.c method_names.c packages.c segments.c
  self_time.c startup_owners.c startups.c thread_slices.c time_in_state.c)

# The steps of vv_analyze.
target_sources(vivace-trace PRIVATE
  analyze.c analyzer.c breakdown.c causes.c findings.c findings_breakdown.c followed_threads.c
  health.c health_loss.c health_sources.c jank.c launches.c loss.c methods.c process_names.c
  selection.c threads.c waits.c wording.c)

# Calls merged by path, for flame graphs.
target_sources(vivace-trace PRIVATE call_tree.c call_tree_trace.c path_sketch.c)

# What automatic instrumentation costs.
target_sources(vivace-trace PRIVATE probe_cost.c)

# What only SQL modules show.
target_sources(vivace-trace PRIVATE
  counter_intervals.c cpu_cycles.c drawn_frames.c process_memory.c startup_reasons.c)

add_subdirectory(check)
