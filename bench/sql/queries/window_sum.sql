SELECT ts, cpu, sum(dur) OVER (PARTITION BY cpu ORDER BY ts) AS so_far FROM sched;
