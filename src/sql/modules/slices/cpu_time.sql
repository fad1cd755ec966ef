-- How long each thread slice was on a CPU, and the cycles that passed meanwhile.

INCLUDE PERFETTO MODULE slices.with_context;

CREATE NATIVE TABLE thread_slice_cpu_time;

-- The frequency (in kHz) of a CPU between two times, as the stretches for which it held.
CREATE PERFETTO FUNCTION _frequencies_between(cpu LONG, from_ts TIMESTAMP, to_ts TIMESTAMP)
RETURNS TABLE(dur DURATION, khz LONG) AS
SELECT
  coalesce(
    (SELECT min(ts) FROM counter WHERE track_id = t.id AND id > c.id AND ts < $to_ts), $to_ts
  ) - max(c.ts, $from_ts),
  CAST(c.value AS INT)
FROM cpu_counter_track AS t
CROSS JOIN counter AS c ON c.track_id = t.id
WHERE t.cpu = $cpu AND t.name = 'cpufreq' AND c.ts < $to_ts
  AND c.ts >= coalesce((SELECT max(ts) FROM counter WHERE track_id = t.id AND ts <= $from_ts), 0);

-- NULL unless the thread ran for the whole time, at known frequencies.
CREATE PERFETTO FUNCTION _millicycles(utid LONG, ts TIMESTAMP, dur DURATION) RETURNS LONG AS
SELECT iif(sum(f.dur) = $dur, sum(f.dur * f.khz / 1000), NULL)
FROM sched AS s
CROSS JOIN _frequencies_between(s.cpu, max(s.ts, $ts), min(s.ts_end, $ts + $dur)) AS f
WHERE s.utid = $utid AND s.dur > 0 AND s.ts < $ts + $dur AND s.ts_end > $ts
  AND s.ts >= (SELECT max(ts) FROM sched WHERE utid = $utid AND ts <= $ts);

CREATE VIEW thread_slice_cpu_cycles AS
SELECT id, name, utid, thread_name, upid, process_name, millicycles,
  millicycles / 1000000000 AS megacycles
FROM (
  SELECT s.*, iif(c.cpu_time = s.dur, _millicycles(s.utid, s.ts, s.dur), NULL) AS millicycles
  FROM thread_slice AS s
  LEFT JOIN thread_slice_cpu_time AS c USING (id)
);
