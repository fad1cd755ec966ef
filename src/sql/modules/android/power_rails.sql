-- The meters on a phone's power rails. Energy is in microwatt-seconds, and power in milliwatts.

INCLUDE PERFETTO MODULE counters.intervals;

CREATE PERFETTO TABLE android_power_rails_metadata AS
SELECT name AS power_rail_name, extract_arg(source_arg_set_id, 'raw_name') AS raw_power_rail_name,
  str_split(name, 'power.rails.', 1) AS friendly_name, id AS track_id,
  extract_arg(source_arg_set_id, 'subsystem_name') AS subsystem_name, machine_id
FROM counter_track
WHERE type = 'power_rails';

CREATE PERFETTO TABLE android_power_rails_counters AS
SELECT id, ts, dur, power_rail_name, raw_power_rail_name, value AS energy_since_boot,
  next_value AS energy_since_boot_at_end, (next_value - value) / dur * 1e6 AS average_power,
  delta_value AS energy_delta, track_id, value
FROM counter_leading_intervals!((
  SELECT * FROM counter WHERE track_id IN (SELECT track_id FROM android_power_rails_metadata)
))
CROSS JOIN android_power_rails_metadata USING (track_id);
