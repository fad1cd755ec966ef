-- How willing the low-memory killer was to end each process: the higher the score, the sooner.

INCLUDE PERFETTO MODULE counters.intervals;
INCLUDE PERFETTO MODULE slices.with_context;

CREATE NATIVE TABLE _oom_score_intervals;

CREATE PERFETTO MACRO _oom_bucket(score Expr) RETURNS Expr AS
CASE
  WHEN $score < 0 THEN 'system'
  WHEN $score < 100 THEN 'foreground'
  WHEN $score < 200 THEN 'bfgs'
  WHEN $score = 200 THEN 'foreground_service'
  WHEN $score < 250 THEN 'job'
  WHEN $score < 900 THEN 'background'
  WHEN $score NOTNULL THEN 'cached'
END;

CREATE PERFETTO FUNCTION android_oom_adj_score_to_bucket_name(oom_score LONG) RETURNS STRING AS
SELECT _oom_bucket!($oom_score);

CREATE PERFETTO FUNCTION android_oom_adj_score_to_detailed_bucket_name(
  value LONG, android_appid LONG
) RETURNS STRING AS
SELECT ifnull(
  max(column3),
  iif($android_appid < 10000, 'unknown_native', iif($android_appid, 'unknown_app', 'unknown'))
)
FROM (
  VALUES
    (-1000, -1000, 'native'), (-900, -900, 'system'), (-800, -800, 'persistent_proc'),
    (-700, -700, 'persistent_service'), (-600, -600, 'logcat'), (0, 0, 'foreground_app'),
    (50, 50, 'perceptible_foreground_app'), (100, 199, 'visible_app'),
    (200, 224, 'perceptible_app'), (225, 249, 'perceptible_medium_app'),
    (250, 299, 'perceptible_low_app'), (300, 399, 'backup'), (400, 499, 'heavy_weight_app'),
    (500, 599, 'service'), (600, 699, 'home_app'), (700, 799, 'previous_app'),
    (800, 899, 'service_b'), (900, 949, 'cached_app'), (950, 1e99, 'cached_app_lmk_first')
)
WHERE $value BETWEEN column1 AND column2;

CREATE PERFETTO TABLE _oom_updates AS
SELECT id AS oom_adj_id, ts AS oom_adj_ts, dur AS oom_adj_dur, track_id AS oom_adj_track_id,
  thread_name AS oom_adj_thread_name, str_split(name, '_', 1) AS oom_adj_reason,
  (SELECT name FROM slice WHERE id = s.parent_id AND dur != -1) AS oom_adj_trigger
FROM thread_slice AS s
WHERE name GLOB 'updateOomAdj_*' AND process_name = 'system_server';

-- Each score is put down to the system server's latest update before it.
CREATE PERFETTO TABLE _explained_oom_scores AS
SELECT id, ts, dur, score, _oom_bucket!(score) AS bucket, upid, _oom_updates.*
FROM _oom_score_intervals
LEFT JOIN _oom_updates
  ON oom_adj_id = (SELECT max(oom_adj_id) FROM _oom_updates WHERE oom_adj_ts < ts);

CREATE PERFETTO VIEW android_oom_adj_intervals AS
SELECT ts, dur, score, bucket, upid, name AS process_name, oom_adj_id, oom_adj_ts, oom_adj_dur,
  oom_adj_track_id, oom_adj_thread_name, oom_adj_reason, oom_adj_trigger
FROM _explained_oom_scores
JOIN process USING (upid);
