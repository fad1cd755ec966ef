-- How long each thread slice was on a CPU, and the cycles that passed meanwhile.

INCLUDE PERFETTO MODULE slices.with_context;

CREATE NATIVE TABLE thread_slice_cpu_time;

-- NULL unless the thread ran throughout, at known frequencies.
CREATE NATIVE TABLE thread_slice_cpu_cycles;
