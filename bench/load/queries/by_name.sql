INCLUDE PERFETTO MODULE slices.with_context;

SELECT process_name, name, count(*) AS calls, sum(dur) AS total_ns, max(dur) AS longest_ns
FROM thread_slice
WHERE dur >= 0
GROUP BY process_name, name
ORDER BY total_ns DESC, process_name, name
LIMIT 20;
