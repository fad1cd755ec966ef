-- The runtime's concurrent collections, with the heap's size and what the collector's thread did.
-- Only a process that has the counter "Heap size (KB)" has rows.

INCLUDE PERFETTO MODULE android.startup.startups;
INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE sched._states;
INCLUDE PERFETTO MODULE slices.with_context;

-- A collection takes in the compaction that follows it on its thread.
CREATE PERFETTO TABLE _collections AS
SELECT gc.id, gc.name, gc.ts, tid, pid, utid, upid, thread_name, process_name,
  gc.ts + iif(gc.dur = -1, trace_end() - gc.ts, gc.dur) + ifnull(after.dur, 0) AS ts_end,
  (SELECT id FROM process_counter_track WHERE upid = gc.upid AND name = 'Heap size (KB)') AS heap
FROM thread_slice AS gc
LEFT JOIN slice AS after
  ON after.id = (SELECT min(id) FROM slice WHERE track_id = gc.track_id AND id > gc.id AND depth = 0)
  AND after.name IN ('CompactionPhase', 'Background concurrent copying GC')
WHERE gc.name GLOB '*concurrent*GC' AND gc.depth = 0;

-- The heap is measured from the last sample before a collection to the first after it. The latter
-- is no use if another collection has ended by then.
CREATE PERFETTO TABLE _collection_heaps AS
SELECT gc.id,
  max(max(CAST(during.value AS INT)), CAST(after.value AS INT)) / 1e3 AS max_heap_mb,
  min(min(CAST(during.value AS INT)), CAST(after.value AS INT)) / 1e3 AS min_heap_mb
FROM _collections AS gc
LEFT JOIN counter AS after
  ON after.id = (SELECT min(id) FROM counter WHERE track_id = heap AND ts >= ts_end)
  AND NOT EXISTS (
    SELECT * FROM _collections
    WHERE upid = gc.upid AND (ts_end, id) > (gc.ts_end, gc.id) AND ts_end <= after.ts
  )
CROSS JOIN counter AS during
  ON during.track_id = heap AND during.ts < ts_end
  AND during.ts >= ifnull((SELECT max(ts) FROM counter WHERE track_id = heap AND ts <= gc.ts), gc.ts)
GROUP BY gc.id;

CREATE PERFETTO TABLE android_garbage_collection_events AS
SELECT tid, pid, gc.utid, upid, thread_name, process_name,
  CASE
    WHEN instr(name, 'NativeAlloc') THEN 'native_alloc'
    WHEN instr(name, 'Alloc') THEN 'alloc'
    WHEN instr(name, 'young') THEN 'young'
    WHEN instr(name, 'CollectorTransition') THEN 'collector_transition'
    WHEN instr(name, 'Explicit') THEN 'explicit'
    ELSE 'full'
  END AS gc_type,
  instr(name, 'mark compact') > 0 AS is_mark_compact,
  max_heap_mb - min_heap_mb AS reclaimed_mb, min_heap_mb, max_heap_mb,
  id AS gc_id, gc.ts AS gc_ts, ts_end - gc.ts AS gc_dur,
  ifnull(sum(dur) FILTER (WHERE state = 'Running'), 0) AS gc_running_dur,
  ifnull(sum(dur) FILTER (WHERE state IN ('R', 'R+')), 0) AS gc_runnable_dur,
  ifnull(sum(dur) FILTER (WHERE state = 'D' AND io_wait), 0) AS gc_unint_io_dur,
  ifnull(sum(dur) FILTER (WHERE state = 'D' AND NOT io_wait), 0) AS gc_unint_non_io_dur,
  ifnull(sum(dur) FILTER (WHERE state = 'S'), 0) AS gc_int_dur
FROM _collection_heaps
CROSS JOIN _collections AS gc USING (id)
LEFT JOIN _states_between(gc.utid, gc.ts, ts_end)
GROUP BY id;
