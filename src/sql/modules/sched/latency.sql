-- How long a thread had been ready before each of its runs.

INCLUDE PERFETTO MODULE sched.runnable;

CREATE NATIVE TABLE sched_latency_for_running_interval;
