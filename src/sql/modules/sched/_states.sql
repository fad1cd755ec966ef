-- For other modules: the finished states of a thread, cut to a stretch of time.

CREATE PERFETTO FUNCTION _states_between(utid LONG, from_ts TIMESTAMP, to_ts TIMESTAMP)
RETURNS TABLE(
  ts TIMESTAMP, dur DURATION, state STRING, io_wait BOOL, cpu LONG, blocked_function STRING
) AS
SELECT max(ts, $from_ts), min(ts + dur, $to_ts) - max(ts, $from_ts), state, io_wait, cpu,
  blocked_function
FROM thread_state
WHERE utid = $utid AND dur >= 0 AND ts < $to_ts AND (ts >= $from_ts OR ts + dur > $from_ts)
  -- A thread has one state at a time, so only the last that began earlier can reach here.
  AND ts >= coalesce(
    (SELECT max(ts) FROM thread_state WHERE utid = $utid AND ts < $from_ts), $from_ts
  );
