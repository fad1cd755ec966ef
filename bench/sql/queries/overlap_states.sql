INCLUDE PERFETTO MODULE slices.with_context;
SELECT t.state, sum(min(s.ts + s.dur, t.ts + t.dur) - max(s.ts, t.ts)) AS total
FROM thread_slice AS s
JOIN thread_state AS t ON t.utid = s.utid AND t.ts < s.ts + s.dur AND t.ts + t.dur > s.ts
WHERE s.depth = 5 AND s.id % 100 = 0
GROUP BY t.state ORDER BY t.state;
