INCLUDE PERFETTO MODULE slices.with_context;
CREATE PERFETTO VIEW roots AS SELECT ts, dur, utid, name FROM thread_slice WHERE depth = 0;
CREATE PERFETTO VIEW states AS SELECT ts, dur, utid, state FROM thread_state;
CREATE VIRTUAL TABLE joined USING SPAN_JOIN(roots PARTITIONED utid, states PARTITIONED utid);
SELECT state, count(*) AS spans, sum(dur) AS total FROM joined GROUP BY state ORDER BY state;
