-- The stretches for which each CPU kept an idle state, which is -1 while it is active.

INCLUDE PERFETTO MODULE counters.intervals;

CREATE NATIVE TABLE cpu_idle_counters;
