-- How many threads were runnable, how many in uninterruptible sleep and how many CPUs busy.

INCLUDE PERFETTO MODULE intervals.overlap;

CREATE PERFETTO TABLE sched_runnable_thread_count AS
SELECT ts, c0 AS runnable_thread_count
FROM _overlap_counts
WHERE o0 IS (SELECT _intervals(id, ts, dur) FROM thread_state WHERE state = 'R');

CREATE PERFETTO TABLE sched_uninterruptible_sleep_thread_count AS
SELECT ts, c0 AS uninterruptible_sleep_thread_count
FROM _overlap_counts
WHERE o0 IS (SELECT _intervals(id, ts, dur) FROM thread_state WHERE state = 'D');

CREATE PERFETTO TABLE sched_active_cpu_count AS
SELECT ts, c0 AS active_cpu_count
FROM _overlap_counts
WHERE o0 IS (SELECT _intervals(id, ts, dur) FROM sched WHERE utid > 0);
