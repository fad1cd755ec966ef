-- The processes that the low-memory killer ended.

INCLUDE PERFETTO MODULE android.oom_adjuster;

-- The killer writes lmk,PID,REASON,SCORE: as an instant on a track of its own, or earlier as a
-- slice. Before that it only set a counter to the pid. The newest form in the trace counts.
CREATE PERFETTO TABLE _kill_notices AS
SELECT iif(dur = 0, 1, 2) AS age, ts, CAST(str_split(name, ',', 1) AS INT) AS pid,
  CAST(str_split(name, ',', 2) AS INT) AS reason, CAST(str_split(name, ',', 3) AS INT) AS score
FROM slice
WHERE name GLOB 'lmk,*' AND (
  dur > 0 OR dur = 0 AND track_id IN (SELECT id FROM process_track WHERE name = 'lowmemorykiller')
)
UNION ALL
SELECT 3, ts, CAST(value AS INT), NULL, (
  SELECT score FROM process CROSS JOIN _oom_score_intervals AS held USING (upid)
  WHERE pid = kill.value AND held.ts <= kill.ts AND kill.ts < held.ts + held.dur
)
FROM counters AS kill
WHERE name = 'kill_one_process' AND value > 0;

-- A reason is a place in the list of names, or from 1000 to 1999 a vendor's own.
CREATE PERFETTO TABLE android_lmk_events AS
SELECT ts, upid, kill.pid, name AS process_name, score AS oom_score_adj,
  coalesce(
    str_split(
      'PRESSURE_AFTER_KILL NOT_RESPONDING LOW_SWAP_AND_THRASHING LOW_MEM_AND_SWAP '
        || 'LOW_MEM_AND_THRASHING DIRECT_RECL_AND_THRASHING LOW_MEM_AND_SWAP_UTIL '
        || 'LOW_FILECACHE_AFTER_THRASHING LOW_MEM DIRECT_RECL_STUCK',
      ' ', iif(reason >= 0, reason, 99)
    ),
    iif(reason / 1000 = 1, 'VENDOR_REASON', 'UNKNOWN')
  ) AS kill_reason,
  reason AS kill_reason_raw
FROM _kill_notices AS kill
LEFT JOIN process
  ON process.pid = kill.pid AND ts BETWEEN ifnull(start_ts, ts) AND ifnull(end_ts, ts)
WHERE age = (SELECT min(age) FROM _kill_notices);
