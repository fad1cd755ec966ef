-- The frames that apps drew: each Choreographer#doFrame with its DrawFrame slices and, from
-- Android 12, its slices of FrameTimeline. `frame_id` is the id of the vsync.

INCLUDE PERFETTO MODULE slices.with_context;

CREATE NATIVE TABLE android_frames_choreographer_do_frame;
CREATE NATIVE TABLE android_frames_draw_frame;
CREATE NATIVE TABLE android_frames;
CREATE NATIVE TABLE android_frames_layers;

CREATE PERFETTO FUNCTION android_first_frame_after(ts TIMESTAMP)
RETURNS TABLE(
  frame_id LONG, ts TIMESTAMP, dur DURATION, do_frame_id LONG, draw_frame_id LONG,
  actual_frame_timeline_id LONG, expected_frame_timeline_id LONG, render_thread_utid LONG,
  ui_thread_utid LONG
) AS
SELECT frame_id, ts, dur, do_frame_id, draw_frame_id, actual_frame_timeline_id,
  expected_frame_timeline_id, render_thread_utid, ui_thread_utid
FROM android_frames
WHERE ts = (SELECT min(ts) FROM android_frames WHERE ts > $ts)
LIMIT 1;
