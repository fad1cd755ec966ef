"""Four questions about an app's startup: python startup.py PROCESS BASELINE_TRACE TEST_TRACE"""

import sys

import pandas as pd

import vivace

MODULES = """
INCLUDE PERFETTO MODULE slices.cpu_time;
INCLUDE PERFETTO MODULE slices.with_context;
INCLUDE PERFETTO MODULE android.monitor_contention;
"""


def select(tp: vivace.TraceProcessor, sql: str, process: str) -> pd.DataFrame:
    frame = tp.query(MODULES + sql).as_pandas_dataframe(typed=True)
    return frame[frame.process == process].drop(columns="process")


def slow_methods(tp: vivace.TraceProcessor, process: str, threshold_ms: int = 10) -> pd.DataFrame:
    """Wall and CPU time. A call inside another of the same method adds none."""
    sql = f"""
        SELECT s.process_name AS process, s.name, sum(s.dur) AS wall_ns,
               iif(EXISTS (SELECT 1 FROM sched), sum(ifnull(c.cpu_time, 0)), NULL) AS cpu_ns
        FROM thread_slice s LEFT JOIN thread_slice_cpu_time c USING (id)
        WHERE s.dur >= 0 AND NOT EXISTS (
          SELECT 1 FROM ancestor_slice(s.id) a WHERE a.name = s.name AND a.dur >= 0)
        GROUP BY s.upid, s.name HAVING wall_ns >= {threshold_ms} * 1e6 ORDER BY wall_ns DESC"""
    return select(tp, sql, process)


def regressions(baseline: str, test: str, process: str) -> pd.DataFrame:
    """Each side may also be a folder of runs, which lets statistics rule out noise."""
    found = vivace.compare(baseline, test, process=process)["regressions"]
    return pd.DataFrame(found, columns=["name", "delta_ns"])


def busiest_threads(tp: vivace.TraceProcessor, process: str, top: int = 10) -> pd.DataFrame:
    """Background threads by CPU time. One that never left its CPU runs to the trace's end."""
    sql = """
        SELECT p.name AS process, t.tid, t.name,
               sum(iif(s.dur = -1, trace_end() - s.ts, s.dur)) AS cpu_ns
        FROM sched s JOIN thread t USING (utid) JOIN process p USING (upid)
        WHERE NOT t.is_main_thread GROUP BY utid ORDER BY cpu_ns DESC"""
    return select(tp, sql, process).head(top)


def lock_waits(tp: vivace.TraceProcessor, process: str) -> pd.DataFrame:
    """The monitors that the main thread waited for."""
    sql = """
        SELECT process_name AS process, ts, dur AS dur_ns, blocking_thread_name AS owner
        FROM android_monitor_contention WHERE is_blocked_thread_main ORDER BY dur DESC"""
    return select(tp, sql, process)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    process, baseline, test = sys.argv[1:]
    with vivace.TraceProcessor(trace=test) as tp:
        for title, frame in {
            "Slow methods": slow_methods(tp, process),
            "Regressions": regressions(baseline, test, process),
            "Busiest background threads": busiest_threads(tp, process),
            "Main thread's lock waits": lock_waits(tp, process),
        }.items():
            print(f"{title}\n{frame.to_string(index=False) if len(frame) else 'none'}\n")
