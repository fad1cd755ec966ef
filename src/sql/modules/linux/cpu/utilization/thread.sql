-- How much of the CPUs each thread took.

INCLUDE PERFETTO MODULE linux.cpu.utilization.thread_cpu;

CREATE PERFETTO TABLE cpu_cycles_per_thread AS
SELECT utid, _cycle_totals!() FROM cpu_cycles_per_thread_per_cpu GROUP BY utid;

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(
  utid LONG, millicycles LONG, megacycles LONG, runtime DURATION, awake_runtime DURATION,
  min_freq LONG, max_freq LONG, avg_freq LONG
) AS
SELECT utid, _run_totals!(), sum(awake), _run_frequencies!() FROM _runs_in($ts, $dur) GROUP BY utid;

CREATE PERFETTO FUNCTION cpu_thread_utilization_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(
  upid LONG, utid LONG, thread_name STRING, awake_dur DURATION, awake_utilization DOUBLE,
  awake_unnormalized_utilization DOUBLE
) AS
SELECT upid, utid, name, _awake_shares!($ts, $dur, 6)
FROM cpu_cycles_per_thread_in_interval($ts, $dur)
CROSS JOIN thread USING (utid);

CREATE PERFETTO FUNCTION cpu_thread_utilization_per_period(interval DURATION, utid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM _load_per_period!($interval, utid = $utid);

CREATE PERFETTO FUNCTION cpu_thread_utilization_per_second(utid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM _load_per_period!(1000000000, utid = $utid);
