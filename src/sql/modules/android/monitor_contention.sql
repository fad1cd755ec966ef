-- Waits for Java monitors. "Blocking" is the thread that holds one, "blocked" the one that waits.

INCLUDE PERFETTO MODULE android._pprof;
INCLUDE PERFETTO MODULE sched._states;

CREATE NATIVE TABLE android_monitor_contention;

-- A wait's parent is the one that its blocking thread was itself in when it began.
CREATE VIEW android_monitor_contention_chain AS
SELECT parent.id AS parent_id, c.blocking_method, c.blocked_method, c.short_blocking_method,
  c.short_blocked_method, c.blocking_src, c.blocked_src, c.waiter_count, c.blocked_utid,
  c.blocked_thread_name, c.blocking_utid, c.blocking_thread_name, c.blocking_tid, c.upid,
  c.process_name, c.id, c.ts, c.dur, c.monotonic_dur, c.track_id, c.is_blocked_thread_main,
  c.blocked_thread_tid, c.is_blocking_thread_main, c.blocking_thread_tid, c.binder_reply_id,
  c.binder_reply_ts, c.binder_reply_tid, c.pid,
  (
    SELECT min(id) FROM android_monitor_contention
    WHERE blocking_utid = c.blocked_utid AND ts BETWEEN c.ts AND c.ts + c.dur
  ) AS child_id,
  c.lock_name
FROM android_monitor_contention AS c
LEFT JOIN android_monitor_contention AS parent
  ON parent.blocked_utid = c.blocking_utid AND parent.ts <= c.ts AND parent.ts + parent.dur >= c.ts
  -- A thread waits for one monitor at a time, so only the last that began earlier can reach here.
  AND parent.ts >= coalesce(
    (SELECT max(ts) FROM android_monitor_contention WHERE blocked_utid = c.blocking_utid AND ts < c.ts),
    c.ts
  );

-- What the holder did, from when the first thread began to wait until any waiter got the monitor.
CREATE VIEW android_monitor_contention_chain_thread_state AS
SELECT c.id, held.ts, held.dur, c.blocking_utid, held.blocked_function, held.state
FROM android_monitor_contention AS c, _states_between(c.blocking_utid, c.ts, (
  SELECT min(ts + dur) FROM android_monitor_contention
  WHERE blocking_utid = c.blocking_utid AND blocking_method = c.blocking_method
    AND ts BETWEEN c.ts AND c.ts + c.dur
)) AS held
WHERE c.waiter_count = 0;

CREATE VIEW android_monitor_contention_chain_thread_state_by_txn AS
SELECT id, state AS thread_state, sum(dur) AS thread_state_dur, count(*) AS thread_state_count
FROM android_monitor_contention_chain_thread_state
GROUP BY id, state;

CREATE VIEW android_monitor_contention_chain_blocked_functions_by_txn AS
SELECT id, blocked_function, sum(dur) AS blocked_function_dur, count(*) AS blocked_function_count
FROM android_monitor_contention_chain_thread_state
WHERE blocked_function IS NOT NULL
GROUP BY id, blocked_function;

-- All threads of the binder pool count as one.
CREATE PERFETTO FUNCTION _contention_frame(thread STRING, method STRING) RETURNS STRING AS
SELECT _frame(iif($thread GLOB 'binder:*', 'binder', $thread) || ':' || $method);

-- A flame graph of a process's waits, as a pprof profile: each waiter, then those it waits for.
CREATE PERFETTO FUNCTION android_monitor_contention_graph(upid LONG) RETURNS TABLE(pprof BYTES) AS
WITH RECURSIVE
  link AS MATERIALIZED (
    SELECT id, parent_id, dur,
      _contention_frame(blocking_thread_name, short_blocking_method)
        || _contention_frame(blocked_thread_name, short_blocked_method) AS frames
    FROM android_monitor_contention_chain
    WHERE upid = $upid
  ),
  stack AS (
    SELECT id, dur, frames, 1 AS depth FROM link WHERE parent_id IS NULL
    UNION ALL
    SELECT link.id, link.dur, stack.frames || link.frames, depth + 1
    FROM stack
    JOIN link ON link.parent_id = stack.id
    -- Waits in a damaged trace can form a circle.
    WHERE depth < 64 AND link.id != stack.id
  )
SELECT _pprof(frames, dur) FROM stack;

-- The parts of a slice's name.
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_thread(name STRING)
RETURNS STRING AS SELECT _contention_part($name, 'blocking_thread');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_tid(name STRING)
RETURNS LONG AS SELECT _contention_part($name, 'blocking_tid');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_method(name STRING)
RETURNS STRING AS SELECT _contention_part($name, 'blocking_method');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_short_blocking_method(name STRING)
RETURNS STRING AS SELECT _contention_part($name, 'short_blocking_method');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_src(name STRING)
RETURNS STRING AS SELECT _contention_part($name, 'blocking_src');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocked_method(name STRING)
RETURNS STRING AS SELECT _contention_part($name, 'blocked_method');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_short_blocked_method(name STRING)
RETURNS STRING AS SELECT _contention_part($name, 'short_blocked_method');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocked_src(name STRING)
RETURNS STRING AS SELECT _contention_part($name, 'blocked_src');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_waiter_count(name STRING)
RETURNS LONG AS SELECT _contention_part($name, 'waiter_count');
