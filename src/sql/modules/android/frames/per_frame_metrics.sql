-- The figures of Android's own jank reports, by the id of the vsync.

INCLUDE PERFETTO MODULE android.frames.timeline;
INCLUDE PERFETTO MODULE time.conversion;

-- When the first slice of each vsync ends. `min(id)` makes SQLite take that slice's row.
CREATE PERFETTO MACRO _vsync_ends(timeline TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT CAST(name AS INT) AS frame_id, min(id), ts + dur AS ts_end FROM $timeline GROUP BY 1
);

-- By how much a frame missed its deadline; negative if it did not.
CREATE PERFETTO TABLE android_frames_overrun AS
SELECT frame_id, shown.ts_end - due.ts_end AS overrun
FROM _vsync_ends!(actual_frame_timeline_slice) AS shown
JOIN _vsync_ends!(expected_frame_timeline_slice) AS due USING (frame_id);

CREATE PERFETTO TABLE android_frames_ui_time AS
SELECT frame_id, (SELECT dur FROM slice WHERE id = f.id) AS ui_time
FROM android_frames_choreographer_do_frame AS f;

-- Of the processes that drew for one vsync, the first stands for all.
CREATE PERFETTO TABLE _vsync_costs AS
SELECT frame_id, shown.ts - due.ts AS app_vsync_delay, ui.dur AS do_frame_dur, (
  SELECT sum(dur) FROM android_frames_draw_frame CROSS JOIN slice USING (id)
  WHERE frame_id = f.frame_id
) AS draw_frame_dur
FROM android_frames AS f
CROSS JOIN slice AS shown ON shown.id = actual_frame_timeline_id
CROSS JOIN slice AS due ON due.id = expected_frame_timeline_id
CROSS JOIN slice AS ui ON ui.id = do_frame_id
WHERE upid = (SELECT min(upid) FROM android_frames WHERE frame_id = f.frame_id);

CREATE PERFETTO VIEW android_app_vsync_delay_per_frame AS
SELECT frame_id, app_vsync_delay FROM _vsync_costs;

CREATE PERFETTO VIEW android_cpu_time_per_frame AS
SELECT *, app_vsync_delay + do_frame_dur + draw_frame_dur AS cpu_time FROM _vsync_costs;

-- Where the render thread's part is unknown it counts as 5 ms. The flags are 1 or NULL.
CREATE PERFETTO TABLE android_frame_stats AS
SELECT *, nullif(overrun > 0, 0) AS was_jank, nullif(cpu_time > 20e6, 0) AS was_slow_frame,
  nullif(cpu_time > 50e6, 0) AS was_big_jank, nullif(cpu_time > 200e6, 0) AS was_huge_jank
FROM (
  SELECT frame_id, overrun, ifnull(cpu_time, ui_time + 5000000) AS cpu_time, ui_time
  FROM android_frames_ui_time
  JOIN android_frames_overrun USING (frame_id)
  LEFT JOIN android_cpu_time_per_frame USING (frame_id)
);
