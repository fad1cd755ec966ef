INCLUDE PERFETTO MODULE slices.with_context;
CREATE PERFETTO VIEW phases AS SELECT ts, dur, utid, name FROM thread_slice WHERE depth = 5;
CREATE PERFETTO VIEW states AS SELECT ts, dur, utid, state FROM thread_state;
CREATE VIRTUAL TABLE joined USING SPAN_JOIN(phases PARTITIONED utid, states PARTITIONED utid);
SELECT state, count(*) AS spans, sum(dur) AS total FROM joined GROUP BY state ORDER BY state;
