target_sources(vivace-trace PRIVATE args.c stats.c string_pool.c thread_states.c trace.c)
