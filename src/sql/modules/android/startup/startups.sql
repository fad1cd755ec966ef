-- Activity launches, and what the launched processes did during them.

INCLUDE PERFETTO MODULE android.process_metadata;

CREATE NATIVE TABLE android_startups;
CREATE NATIVE TABLE android_startup_processes;

CREATE VIEW android_startup_threads AS
SELECT startup_id, launch.ts, launch.dur, upid, pid, utid, tid, t.name AS thread_name,
  is_main_thread
FROM android_startups AS launch
JOIN android_startup_processes USING (startup_id)
JOIN thread AS t USING (upid);

-- The slices that those threads began during the launch.
CREATE VIEW android_thread_slices_for_all_startups AS
SELECT t.ts AS startup_ts, t.ts + t.dur AS startup_ts_end, startup_id, utid, tid, thread_name,
  is_main_thread, s.arg_set_id, s.id AS slice_id, s.name AS slice_name, s.ts AS slice_ts,
  s.dur AS slice_dur
FROM android_startup_threads AS t
JOIN thread_track AS track USING (utid)
JOIN slice AS s ON s.track_id = track.id AND s.ts BETWEEN t.ts AND t.ts + t.dur;

-- The runtime names a slice after the descriptor of each class that it loads.
CREATE VIEW android_class_loading_for_startup AS
SELECT slice_id, startup_id, slice_name, slice_ts, slice_dur, thread_name, tid, arg_set_id
FROM android_thread_slices_for_all_startups
WHERE slice_name GLOB 'L*;';

-- Here and below, `slice_name` is a GLOB pattern.
CREATE PERFETTO FUNCTION android_slices_for_startup_and_slice_name(
  startup_id LONG, slice_name STRING
) RETURNS TABLE(
  slice_id LONG, slice_name STRING, slice_ts TIMESTAMP, slice_dur DURATION, thread_name STRING,
  tid LONG, arg_set_id ARGSETID
) AS
SELECT slice_id, slice_name, slice_ts, slice_dur, thread_name, tid, arg_set_id
FROM android_thread_slices_for_all_startups
WHERE startup_id = $startup_id AND slice_name GLOB $slice_name;

CREATE PERFETTO FUNCTION android_sum_dur_for_startup_and_slice(startup_id LONG, slice_name STRING)
RETURNS LONG AS
SELECT sum(slice_dur) FROM android_slices_for_startup_and_slice_name($startup_id, $slice_name);

CREATE PERFETTO FUNCTION android_sum_dur_on_main_thread_for_startup_and_slice(
  startup_id LONG, slice_name STRING
) RETURNS LONG AS
SELECT sum(slice_dur)
FROM android_thread_slices_for_all_startups
WHERE is_main_thread AND startup_id = $startup_id AND slice_name GLOB $slice_name;

-- Binder calls longer than `threshold` nanoseconds; `process` is the one that was called.
CREATE PERFETTO FUNCTION android_binder_transaction_slices_for_startup(
  startup_id LONG, threshold DOUBLE
) RETURNS TABLE(
  id LONG, slice_dur DURATION, thread_name STRING, process STRING, arg_set_id ARGSETID,
  is_main_thread BOOL
) AS
SELECT slice_id, slice_dur, thread_name, callee.name, call.arg_set_id, is_main_thread
FROM android_thread_slices_for_all_startups AS call
JOIN process AS callee ON callee.pid = extract_arg(call.arg_set_id, 'destination process')
WHERE startup_id = $startup_id AND slice_name = 'binder transaction' AND slice_dur > $threshold;
