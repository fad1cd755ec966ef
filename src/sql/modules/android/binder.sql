-- Binder transactions, with both ends.

INCLUDE PERFETTO MODULE android._pprof;
INCLUDE PERFETTO MODULE sched._states;

CREATE NATIVE TABLE android_binder_txns;

-- How many binder slices of each name the processes of each name have.
CREATE VIEW android_binder_metrics_by_process AS
SELECT p.name AS process_name, pid, s.name AS slice_name, count(*) AS event_count
FROM slice AS s
JOIN thread_track AS track ON track.id = s.track_id
JOIN thread USING (utid)
JOIN process AS p USING (upid)
WHERE s.name GLOB 'binder*'
GROUP BY p.name, s.name;

-- The states of the caller ('binder_txn') and of the server ('binder_reply') in each call.
CREATE VIEW _sync_binder_states AS
SELECT binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid,
  'binder_txn' AS thread_state_type, state, blocked_function, dur
FROM android_binder_txns, _states_between(client_utid, client_ts, client_ts + client_dur)
WHERE is_sync
UNION ALL
SELECT binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid,
  'binder_reply', state, blocked_function, dur
FROM android_binder_txns, _states_between(server_utid, server_ts, server_ts + server_dur)
WHERE is_sync;

CREATE VIEW android_sync_binder_thread_state_by_txn AS
SELECT binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid,
  thread_state_type, state AS thread_state, sum(dur) AS thread_state_dur,
  count(*) AS thread_state_count
FROM _sync_binder_states
GROUP BY binder_txn_id, binder_reply_id, thread_state_type, state;

CREATE VIEW android_sync_binder_blocked_functions_by_txn AS
SELECT binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid,
  thread_state_type, blocked_function, sum(dur) AS blocked_function_dur,
  count(*) AS blocked_function_count
FROM _sync_binder_states
WHERE blocked_function IS NOT NULL
GROUP BY binder_txn_id, binder_reply_id, thread_state_type, blocked_function;

-- The method and, above it, its interface. HIDL names have no part for the language.
CREATE PERFETTO FUNCTION _binder_method_frames(name STRING) RETURNS STRING AS
SELECT _frame(str_split($name, '::', 2 + ($name GLOB 'AIDL*')))
  || _frame(str_split($name, '::', 1 + ($name GLOB 'AIDL*')));

-- Flame graphs of the servers' time, as pprof profiles. A NULL process stands for all.
CREATE PERFETTO FUNCTION android_binder_outgoing_graph(upid LONG) RETURNS TABLE(pprof BYTES) AS
SELECT _pprof(
  _binder_method_frames(aidl_name) || _frame(server_process) || _frame(client_thread), server_dur
)
FROM android_binder_txns
WHERE client_upid = coalesce($upid, client_upid);

CREATE PERFETTO FUNCTION android_binder_incoming_graph(upid LONG) RETURNS TABLE(pprof BYTES) AS
SELECT _pprof(_binder_method_frames(aidl_name) || _frame(client_process), server_dur)
FROM android_binder_txns
WHERE server_upid = coalesce($upid, server_upid);

CREATE PERFETTO FUNCTION android_binder_graph(
  min_client_oom_score LONG, max_client_oom_score LONG,
  min_server_oom_score LONG, max_server_oom_score LONG
) RETURNS TABLE(pprof BYTES) AS
SELECT _pprof(_frame(server_process) || _frame(client_process), server_dur)
FROM android_binder_txns
WHERE client_oom_score BETWEEN $min_client_oom_score AND $max_client_oom_score
  AND server_oom_score BETWEEN $min_server_oom_score AND $max_server_oom_score;
