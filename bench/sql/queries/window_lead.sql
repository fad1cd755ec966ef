SELECT count(*) AS gaps, max(gap) AS longest
FROM (SELECT lead(ts) OVER (PARTITION BY utid ORDER BY ts) - ts - dur AS gap FROM sched)
WHERE gap > 0;
