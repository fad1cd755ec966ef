-- Waits for Java monitors. "Blocking" is the thread that holds one, "blocked" the one that waits.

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
