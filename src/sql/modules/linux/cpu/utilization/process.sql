-- How much of the CPUs each process took.

INCLUDE PERFETTO MODULE linux.cpu.utilization.thread_cpu;

CREATE PERFETTO TABLE cpu_cycles_per_process AS
SELECT upid, _cycle_totals!()
FROM cpu_cycles_per_thread_per_cpu
CROSS JOIN thread USING (utid)
WHERE upid NOTNULL
GROUP BY upid;

CREATE PERFETTO FUNCTION cpu_cycles_per_process_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(
  upid LONG, millicycles LONG, megacycles LONG, runtime DURATION, awake_runtime DURATION,
  min_freq LONG, max_freq LONG, avg_freq LONG
) AS
SELECT upid, _run_totals!(), sum(awake), _run_frequencies!()
FROM _runs_in($ts, $dur)
CROSS JOIN thread USING (utid)
GROUP BY upid;

CREATE PERFETTO FUNCTION cpu_process_utilization_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(
  upid LONG, process_name STRING, awake_dur DURATION, awake_utilization DOUBLE,
  awake_unnormalized_utilization DOUBLE
) AS
SELECT upid, name, _awake_shares!($ts, $dur, 6)
FROM cpu_cycles_per_process_in_interval($ts, $dur)
CROSS JOIN process USING (upid);

CREATE PERFETTO FUNCTION cpu_process_utilization_per_period(interval DURATION, upid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM _load_per_period!(
  $interval, utid IN (SELECT utid FROM thread WHERE upid = $upid AND utid > 0)
);

CREATE PERFETTO FUNCTION cpu_process_utilization_per_second(upid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM cpu_process_utilization_per_period(1000000000, $upid);
