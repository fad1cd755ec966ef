-- How busy the CPUs were.

INCLUDE PERFETTO MODULE linux.cpu.utilization.thread_cpu;

CREATE PERFETTO TABLE cpu_cycles AS SELECT _cycle_totals!() FROM cpu_cycles_per_thread_per_cpu;

CREATE PERFETTO TABLE cpu_cycles_per_cpu AS
SELECT ucpu, cpu, _cycle_totals!() FROM cpu_cycles_per_thread_per_cpu GROUP BY cpu;

CREATE PERFETTO FUNCTION cpu_cycles_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(
  millicycles LONG, megacycles LONG, runtime DURATION, awake_runtime DURATION, min_freq LONG,
  max_freq LONG, avg_freq LONG
) AS
SELECT _run_totals!(), sum(awake), _run_frequencies!() FROM _runs_in($ts, $dur);

CREATE PERFETTO FUNCTION cpu_cycles_per_cpu_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(
  ucpu LONG, cpu LONG, millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG,
  max_freq LONG, avg_freq LONG
) AS
SELECT cpu, cpu, _run_totals!(), _run_frequencies!() FROM _runs_in($ts, $dur) GROUP BY cpu;

CREATE PERFETTO FUNCTION cpu_utilization_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(awake_dur DURATION, awake_utilization DOUBLE, awake_unnormalized_utilization DOUBLE) AS
SELECT _awake_shares!($ts, $dur, 2) FROM cpu_cycles_in_interval($ts, $dur);

CREATE PERFETTO FUNCTION cpu_utilization_per_period(interval DURATION)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM _load_per_period!($interval, utid > 0);

CREATE PERFETTO TABLE cpu_utilization_per_second AS
SELECT * FROM cpu_utilization_per_period(1000000000);
