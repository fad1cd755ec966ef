-- From the start of a launch until its first frame is drawn, and until the first that ends after
-- the app has called reportFullyDrawn.

INCLUDE PERFETTO MODULE android.frames.timeline;
INCLUDE PERFETTO MODULE android.startup.startups;

-- A launch that resumed no activity falls back on the processes that have its package's name.
CREATE PERFETTO TABLE _launched_processes AS
SELECT startup_id, upid FROM android_startup_processes
UNION ALL
SELECT startup_id, upid
FROM android_startups
JOIN process ON name = package
WHERE startup_id NOT IN (SELECT startup_id FROM android_startup_processes);

-- The ids of each launch's first DrawFrame and first reportFullyDrawn.
CREATE PERFETTO TABLE _display_slices AS
SELECT startup_id, launch.ts,
  (
    SELECT draw_frame_id FROM _launched_processes AS p CROSS JOIN android_frames AS f USING (upid)
    WHERE p.startup_id = launch.startup_id AND f.ts >= launch.ts
    ORDER BY f.ts LIMIT 1
  ) AS first_draw,
  (
    SELECT min(s.id) FROM _launched_processes AS p CROSS JOIN thread_slice AS s USING (upid)
    WHERE p.startup_id = launch.startup_id AND s.ts >= launch.ts AND is_main_thread = 1
      AND s.name GLOB 'reportFullyDrawn*'
  ) AS report
FROM android_startups AS launch;

CREATE PERFETTO TABLE android_startup_time_to_display AS
SELECT startup_id,
  initial_draw.ts + initial_draw.dur - launch.ts AS time_to_initial_display,
  full_draw.ts + full_draw.dur - launch.ts AS time_to_full_display,
  initial.frame_id AS ttid_frame_id, complete.frame_id AS ttfd_frame_id, initial.upid
FROM _display_slices AS launch
LEFT JOIN slice AS initial_draw ON initial_draw.id = first_draw
LEFT JOIN android_frames AS initial ON initial.draw_frame_id = first_draw
LEFT JOIN slice AS full_draw ON full_draw.id = (
  SELECT draw_frame_id
  FROM thread_slice AS s CROSS JOIN android_frames AS f ON f.ui_thread_utid = s.utid
  WHERE s.id = report AND f.ts + f.dur > s.ts
  ORDER BY f.ts LIMIT 1
)
LEFT JOIN android_frames AS complete ON complete.draw_frame_id = full_draw.id;
