target_sources(vivace-trace PRIVATE
  cpu_time.c groups.c markers.c packages.c self_time.c time_in_state.c)
