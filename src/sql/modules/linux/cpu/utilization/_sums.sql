-- For other modules: sums of cycles and of time on a CPU. Frequencies are in kHz.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE linux.cpu.frequency;
INCLUDE PERFETTO MODULE time.conversion;

CREATE NATIVE TABLE _clocked_runs;

-- The columns for a group of rows of cpu_cycles_per_thread_per_cpu.
CREATE PERFETTO MACRO _cycle_totals() RETURNS Expr AS
sum(millicycles) AS millicycles, sum(millicycles) / 1000000000 AS megacycles,
sum(runtime) AS runtime, min(min_freq) AS min_freq, max(max_freq) AS max_freq,
sum(millicycles) / (sum(runtime) / 1000) AS avg_freq;

-- The runs, cut to a stretch of time. `awake` leaves out time in suspend.
CREATE PERFETTO FUNCTION _runs_in(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(utid LONG, cpu LONG, khz LONG, dur DURATION, awake DURATION, cycles LONG) AS
SELECT utid, cpu, khz, until - since, to_monotonic(until) - to_monotonic(since),
  (until - since) * khz / 1000
FROM (
  SELECT utid, cpu, khz, max(ts, $ts) AS since, min(ts + dur, $ts + $dur) AS until
  FROM _clocked_runs
  WHERE ts < $ts + $dur AND ts + max(dur, 1) > $ts
);

-- For a group of those: millicycles, megacycles and runtime.
CREATE PERFETTO MACRO _run_totals() RETURNS Expr AS
sum(cycles), sum(cycles) / 1000000000, sum(dur);

-- For the same: min_freq, max_freq and avg_freq.
CREATE PERFETTO MACRO _run_frequencies() RETURNS Expr AS
min(khz), max(khz), sum(cycles) / (sum(dur) FILTER (WHERE khz NOTNULL) / 1000);

-- The awake time itself, and as a percentage of all CPUs and of one.
CREATE PERFETTO MACRO _awake_shares(ts Expr, dur Expr, digits Expr) RETURNS Expr AS
awake_runtime,
round(
  100.0 * awake_runtime / (to_monotonic($ts + $dur) - to_monotonic($ts))
    / (SELECT max(cpu) + 1 FROM cpu),
  $digits
),
round(100.0 * awake_runtime / (to_monotonic($ts + $dur) - to_monotonic($ts)), $digits);

-- Each period's start, and its load as a share of all CPUs and of one. A run counts only in the
-- period in which it begins, up to the end of that.
CREATE PERFETTO MACRO _load_per_period(period Expr, filter Expr) RETURNS TableOrSubquery AS (
  SELECT start, busy / (1.0 * $period * (SELECT max(cpu) + 1 FROM sched)), busy / (1.0 * $period)
  FROM (
    SELECT ts - ts % $period AS start, sum(min(dur, $period - ts % $period)) AS busy
    FROM sched
    WHERE $filter
    GROUP BY 1
  )
);
