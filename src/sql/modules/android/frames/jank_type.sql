-- Whose fault a `jank_type` of FrameTimeline is. One frame can have several.

CREATE PERFETTO FUNCTION android_is_app_jank_type(jank_type STRING) RETURNS BOOL AS
SELECT $jank_type REGEXP 'App (Deadline Missed|Resynced Jitter)';

CREATE PERFETTO FUNCTION android_is_sf_jank_type(jank_type STRING) RETURNS BOOL AS
SELECT $jank_type
  REGEXP 'SurfaceFlinger ([CG]PU Deadline Missed|Scheduling)|Display HAL|Prediction Error';

CREATE PERFETTO FUNCTION android_is_missed_frame_type(jank_type STRING) RETURNS BOOL AS
SELECT instr($jank_type, 'Dropped Frame') OR android_is_app_jank_type($jank_type)
  OR android_is_sf_jank_type($jank_type);
