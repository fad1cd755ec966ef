-- How threads and CPUs spent their time.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE sched._states;

CREATE PERFETTO TABLE _time_by_state AS
SELECT utid, state, sum(dur) AS spent FROM thread_state GROUP BY utid, state;

-- `total_runtime` is the time in all states.
CREATE PERFETTO TABLE sched_time_in_state_for_thread AS
SELECT utid, sum(spent) OVER whole AS total_runtime, state, spent AS time_in_state,
  100 * spent / sum(spent) OVER whole AS percentage_in_state
FROM _time_by_state
WINDOW whole AS (PARTITION BY utid);

-- `other` is every state of one letter but R, S and D.
CREATE PERFETTO TABLE sched_percentage_of_time_in_state AS
SELECT utid,
  sum(percentage_in_state) FILTER (WHERE state = 'Running') AS running,
  sum(percentage_in_state) FILTER (WHERE state = 'R') AS runnable,
  sum(percentage_in_state) FILTER (WHERE state = 'R+') AS runnable_preempted,
  sum(percentage_in_state) FILTER (WHERE state = 'S') AS sleeping,
  sum(percentage_in_state) FILTER (WHERE state = 'D') AS uninterruptible_sleep,
  100 * sum(time_in_state) FILTER (WHERE state GLOB '[^RSD]') / total_runtime AS other
FROM sched_time_in_state_for_thread
GROUP BY utid;

CREATE PERFETTO FUNCTION sched_time_in_state_for_thread_in_interval(
  ts TIMESTAMP, dur DURATION, utid LONG
) RETURNS TABLE(state STRING, io_wait BOOL, blocked_function STRING, dur DURATION) AS
SELECT state, io_wait, blocked_function, sum(dur) AS spent
FROM _states_between($utid, $ts, $ts + $dur)
WHERE dur > 0
GROUP BY state, io_wait, blocked_function
ORDER BY spent DESC;

CREATE PERFETTO FUNCTION sched_time_in_state_and_cpu_for_thread_in_interval(
  ts TIMESTAMP, dur DURATION, utid LONG
) RETURNS TABLE(state STRING, io_wait BOOL, cpu LONG, blocked_function STRING, dur DURATION) AS
SELECT state, io_wait, cpu, blocked_function, sum(dur) AS spent
FROM _states_between($utid, $ts, $ts + $dur)
WHERE dur > 0
GROUP BY state, io_wait, cpu, blocked_function
ORDER BY spent DESC;

CREATE PERFETTO FUNCTION sched_time_in_state_for_cpu_in_interval(
  cpu LONG, ts TIMESTAMP, dur DURATION
) RETURNS TABLE(end_state STRING, dur DURATION) AS
SELECT end_state, sum(min(ts_end, $ts + $dur) - max(ts, $ts))
FROM sched
WHERE cpu = $cpu AND dur >= 0 AND ts < $ts + $dur AND ts + max(dur, 1) > $ts
GROUP BY end_state;
