SELECT count(*) AS pairs, sum(r.dur) AS total
FROM slice AS s
JOIN thread_track AS t ON t.id = s.track_id
JOIN sched AS r ON r.utid = t.utid AND r.ts BETWEEN s.ts AND s.ts + s.dur
WHERE s.depth = 5;
