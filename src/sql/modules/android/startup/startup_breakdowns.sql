-- Cuts each launch into stretches with one reason each: a wait for I/O, else the innermost
-- well-known slice of the main thread, else its state. `launch_delay` is before its first state.

INCLUDE PERFETTO MODULE android.startup.startups;
INCLUDE PERFETTO MODULE intervals.overlap;
INCLUDE PERFETTO MODULE slices.with_context;

CREATE NATIVE TABLE android_startup_opinionated_breakdown;
