CREATE PERFETTO TABLE a AS SELECT ts, dur, track_id, name FROM slice WHERE depth = 0;
CREATE VIEW b AS SELECT ts, dur - 1 AS dur, track_id, id FROM slice WHERE depth = 1;
CREATE VIRTUAL TABLE j USING SPAN_LEFT_JOIN(a PARTITIONED track_id, b PARTITIONED track_id);
CREATE VIEW trace_spans AS SELECT trace_start() AS ts, trace_dur() AS dur;
CREATE VIRTUAL TABLE IF NOT EXISTS k USING SPAN_OUTER_JOIN(j PARTITIONED track_id, trace_spans);
SELECT * FROM k JOIN j USING (id) WHERE j.name = 'n1' OR k.ts > 5;
SELECT count(*) FROM a JOIN slice s ON s.ts < a.ts + a.dur AND s.ts + s.dur > a.ts;
