INCLUDE PERFETTO MODULE slices.cpu_time;

SELECT name, sum(cpu_time) AS cpu_ns
FROM thread_slice_cpu_time
GROUP BY name
ORDER BY cpu_ns DESC, name
LIMIT 20;
