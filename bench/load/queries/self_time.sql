INCLUDE PERFETTO MODULE slices.self_dur;

SELECT name, sum(self_dur) AS self_ns
FROM slice_self_dur
JOIN slice USING (id)
WHERE dur >= 0
GROUP BY name
ORDER BY self_ns DESC, name
LIMIT 20;
