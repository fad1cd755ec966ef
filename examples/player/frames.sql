-- For each frame: the time in each phase, and from the start of decoding to the end of submitting.
INCLUDE PERFETTO MODULE slices.with_context;

SELECT
  EXTRACT_ARG(arg_set_id, 'debug.frame_id') AS frame_id,
  ROUND(SUM(dur * (name = 'DecodeFrame')) / 1e6, 1) AS decode_ms,
  ROUND(SUM(dur * (name = 'UploadTexture')) / 1e6, 1) AS upload_ms,
  ROUND(SUM(dur * (name = 'RenderSubmit')) / 1e6, 1) AS submit_ms,
  ROUND((MAX(ts + dur) - MIN(ts)) / 1e6, 1) AS latency_ms
FROM thread_slice
WHERE name IN ('DecodeFrame', 'UploadTexture', 'RenderSubmit')
GROUP BY frame_id
ORDER BY frame_id;
