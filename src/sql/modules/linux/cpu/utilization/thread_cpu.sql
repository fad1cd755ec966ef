-- The cycles and time that each thread took on each CPU.

INCLUDE PERFETTO MODULE linux.cpu.utilization._sums;

CREATE NATIVE TABLE cpu_cycles_per_thread_per_cpu;

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_per_cpu_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(
  utid LONG, ucpu LONG, cpu LONG, millicycles LONG, megacycles LONG, runtime DURATION,
  min_freq LONG, max_freq LONG, avg_freq LONG
) AS
SELECT utid, cpu, cpu, _run_totals!(), _run_frequencies!()
FROM _runs_in($ts, $dur)
GROUP BY utid, cpu;
