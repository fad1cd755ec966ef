INCLUDE PERFETTO MODULE slices.with_context;
SELECT ts, dur, name, thread_name, process_name FROM thread_slice WHERE dur > 1000;
