-- For an app with no summary SQL of its own: where its threads' time went in the window.
INCLUDE PERFETTO MODULE slices.with_context;

SELECT
  name,
  COUNT(*) AS calls,
  ROUND(SUM(dur) / 1e6, 3) AS total_ms,
  ROUND(MAX(dur) / 1e6, 3) AS longest_ms
FROM thread_slice
WHERE upid = (SELECT upid FROM incident)
  AND ts BETWEEN (SELECT from_ts FROM incident) AND (SELECT to_ts FROM incident)
  AND dur > 0
GROUP BY name
ORDER BY total_ms DESC, name
LIMIT 10;
