-- The battery's counters side by side, for each time at which they were read.

CREATE PERFETTO VIEW android_battery_charge AS
SELECT ts,
  max(value) FILTER (WHERE name = 'batt.current.avg_ua') AS current_avg_ua,
  max(value) FILTER (WHERE name = 'batt.capacity_pct') AS capacity_percent,
  max(value) FILTER (WHERE name = 'batt.charge_uah') AS charge_uah,
  max(value) FILTER (WHERE name = 'batt.current_ua') AS current_ua,
  max(value) FILTER (WHERE name = 'batt.voltage_uv') AS voltage_uv,
  max(value) FILTER (WHERE name = 'batt.energy_counter_uwh') AS energy_counter_uwh,
  max(value) FILTER (WHERE name = 'batt.power_mw') AS power_mw
FROM counters
WHERE name GLOB 'batt.*'
GROUP BY ts;
