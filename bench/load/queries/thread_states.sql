SELECT tid, state, sum(dur) AS total_ns
FROM thread_state
JOIN thread USING (utid)
WHERE dur > 0
GROUP BY tid, state
ORDER BY total_ns DESC, tid, state
LIMIT 20;
