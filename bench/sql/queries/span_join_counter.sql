CREATE VIEW runs AS SELECT ts, dur, utid, cpu FROM sched WHERE cpu = 0;
CREATE VIEW levels AS
SELECT ts, lead(ts) OVER (PARTITION BY track_id ORDER BY ts) - ts AS dur, track_id, value
FROM counter;
CREATE VIRTUAL TABLE joined USING SPAN_JOIN(levels PARTITIONED track_id, runs);
SELECT count(*) AS spans, sum(dur) AS total FROM joined;
