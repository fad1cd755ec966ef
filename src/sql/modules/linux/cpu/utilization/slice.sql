-- The cycles that passed in each thread slice.

INCLUDE PERFETTO MODULE linux.cpu.utilization._sums;
INCLUDE PERFETTO MODULE slices.with_context;

-- NULL unless the thread ran throughout, at known frequencies.
CREATE NATIVE TABLE cpu_cycles_per_thread_slice;

-- The same for the part of each slice that lies in a stretch of time.
CREATE PERFETTO FUNCTION cpu_cycles_per_thread_slice_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(
  id LONG, name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING,
  millicycles LONG, megacycles LONG
) AS
SELECT id, name, utid, thread_name, upid, process_name, cycles, cycles / 1000000000
FROM (
  SELECT *, (
    SELECT iif(sum(length) = until - since, sum(length * khz / 1000), NULL)
    FROM (
      SELECT min(run.ts + run.dur, until) - max(run.ts, since) AS length, khz
      FROM _clocked_runs AS run
      WHERE run.utid = part.utid AND khz NOTNULL AND run.ts < until AND run.ts + run.dur > since
        AND run.ts >= (SELECT max(ts) FROM _clocked_runs WHERE utid = part.utid AND ts <= since)
    )
  ) AS cycles
  FROM (
    SELECT *, max(ts, $ts) AS since, min(ts + dur, $ts + $dur) AS until
    FROM thread_slice
    WHERE utid > 0 AND dur > 0 AND ts < $ts + $dur AND ts + dur > $ts
  ) AS part
  -- With an offset SQLite does not merge the two SELECTs, which would work out `cycles` twice.
  LIMIT -1 OFFSET 0
);
