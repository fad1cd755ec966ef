SELECT count(*) AS pairs
FROM (SELECT ts, dur FROM slice WHERE depth = 2 AND dur < 100000 LIMIT 300) AS s
JOIN sched AS r ON r.ts < s.ts + s.dur AND s.ts < r.ts + r.dur;
