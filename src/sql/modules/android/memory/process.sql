-- Each process's memory in bytes together with its OOM score, cut wherever either changes.
-- As in Perfetto, `process_name` comes with the score, and is NULL before the first.

INCLUDE PERFETTO MODULE android.oom_adjuster;
INCLUDE PERFETTO MODULE linux.memory.process;

CREATE NATIVE TABLE _scored_memory;

CREATE PERFETTO VIEW memory_oom_score_with_rss_and_swap_per_process AS
SELECT m.ts, m.dur, score, bucket, m.upid, iif(score_id ISNULL, NULL, process_name) AS process_name,
  pid, oom_adj_id, oom_adj_ts, oom_adj_dur, oom_adj_track_id, oom_adj_thread_name, oom_adj_reason,
  oom_adj_trigger, anon_rss, file_rss, shmem_rss, rss, swap, anon_rss_and_swap, rss_and_swap
FROM _scored_memory AS m
LEFT JOIN _explained_oom_scores ON id = score_id;
