INCLUDE PERFETTO MODULE slices.with_context;

SELECT EXTRACT_ARG(arg_set_id, 'debug.frame_id') AS frame_id, count(*) AS phases, sum(dur) AS total_ns
FROM thread_slice
WHERE process_name = 'com.example.app0' AND dur >= 0
GROUP BY frame_id
ORDER BY total_ns DESC, frame_id
LIMIT 20;
