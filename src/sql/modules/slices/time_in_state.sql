-- How long each thread slice spent in each scheduling state.

INCLUDE PERFETTO MODULE slices.with_context;

CREATE NATIVE TABLE thread_slice_time_in_state;
