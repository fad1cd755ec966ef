target_sources(vivace-trace PRIVATE
  binder.c contention.c cpu_time.c frames.c groups.c markers.c packages.c self_time.c startups.c
  time_in_state.c)
