WITH tenths AS (
  SELECT ts / 100000000 AS tenth, cpu, sum(dur) AS busy FROM sched WHERE utid != 0 GROUP BY 1, 2
)
SELECT cpu, max(busy) AS busiest FROM tenths GROUP BY cpu ORDER BY cpu;
