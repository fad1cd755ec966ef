-- Turns rows of (id, ts, track_id, value) into the stretches for which each value held. The last of
-- a track holds until the trace ends. The middle of a run of equal values is one stretch.

CREATE PERFETTO MACRO counter_leading_intervals(counter_table TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT c0 AS id, ts, dur, p0 AS track_id, c1 AS value, c2 AS next_value, c3 AS delta_value
  FROM _leading_intervals
  WHERE o0 IS (SELECT _samples(id, ts, value, track_id) FROM $counter_table)
);
