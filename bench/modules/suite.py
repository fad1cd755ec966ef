"""Modules and ftrace_event beside Perfetto's trace processor, with the same answers required."""

import os
import sys
from pathlib import Path

from measure import BUILD, SCRATCH, Options, print_header, print_row, run_once, verdict

TARGET_SPEED_UP = 2
LAUNCHES = 400

# The module, and a query that reads its main table.
CASES = {
    "android.startup.time_to_display": """SELECT sum(time_to_initial_display),
        sum(time_to_full_display) FROM android_startup_time_to_display""",
    "android.startup.startup_breakdowns": """SELECT reason, sum(dur)
        FROM android_startup_opinionated_breakdown GROUP BY 1""",
    "android.frames.timeline": "SELECT process_name, sum(dur) FROM android_frames GROUP BY 1",
    "android.frames.per_frame_metrics": "SELECT sum(cpu_time) FROM android_frame_stats",
    "android.garbage_collection": """SELECT round(sum(reclaimed_mb)), sum(gc_running_dur)
        FROM android_garbage_collection_events""",
    "android.anrs": "SELECT anr_type, component, count(*) FROM android_anrs GROUP BY 1, 2",
    "counters.intervals": "SELECT sum(dur), sum(value) FROM counter_leading_intervals!(counter)",
    "linux.cpu.frequency": "SELECT freq, sum(dur) FROM cpu_frequency_counters GROUP BY 1",
    "linux.cpu.utilization.process": "SELECT sum(millicycles) FROM cpu_cycles_per_process",
    "linux.cpu.utilization.slice": "SELECT sum(millicycles) FROM cpu_cycles_per_thread_slice",
    "android.memory.process": """SELECT bucket, max(rss)
        FROM memory_oom_score_with_rss_and_swap_per_process GROUP BY 1""",
    "sched.latency": "SELECT count(*) FROM sched_previous_runnable_on_thread",
    "intervals.intersect": """SELECT sum(dur) FROM _interval_intersect!(
        ((SELECT * FROM sched WHERE dur > 0), (SELECT * FROM thread_state WHERE dur > 0)),
        (utid))""",
}
KERNEL_EVENTS = "SELECT name, sum(extract_arg(arg_set_id, 'next_pid')) FROM ftrace_event GROUP BY 1"


def generate() -> Path:
    sys.path.append(str(Path(__file__).parents[2] / "tests/support"))
    from modules import phone

    trace = SCRATCH / "busy phone"
    if not trace.exists() or trace.stat().st_mtime < Path(phone.__file__).stat().st_mtime:
        phone.write(trace, LAUNCHES)
    return trace


def time_query(program: str | Path, sql: str, trace: Path) -> tuple[float, float, list[str]]:
    """The seconds of the query alone and with loading, and its sorted rows."""
    script, times = SCRATCH / "module.sql", SCRATCH / "module times"
    script.write_text(sql)
    flags = [] if "ftrace_event" in sql else ["--no-ftrace-raw"]
    done = run_once([program, *flags, "-q", script, "-p", times, trace])
    return int(times.read_text().split(",")[1]) / 1e9, done.seconds, sorted(done.output.split())


def run_case(name: str, sql: str, trace: Path, runs: int, peer: str | None) -> bool:
    timings = sorted(time_query(BUILD / "vivace", sql, trace) for _ in range(runs))
    alone, total, rows = timings[runs // 2]
    cells = [name, f"{alone * 1000:.1f} ms"]
    if not peer:
        print_row(*cells)
        return True
    their_alone, their_total, their_rows = time_query(peer, sql, trace)
    # Perfetto builds ftrace_event while it loads.
    speed_up = their_total / total if name == "ftrace_event" else their_alone / alone
    met = speed_up >= TARGET_SPEED_UP and their_rows == rows
    print_row(
        *cells,
        f"{their_alone * 1000:.1f} ms",
        f"{their_alone / alone:.1f}×",
        f"{their_total / total:.1f}×",
        verdict(met) if their_rows == rows else "OTHER ANSWER",
    )
    return met


def run(options: Options) -> bool:
    trace = generate()
    peer = os.environ.get("PERFETTO_TP") if options.peers else None
    titles = ["Perfetto's query", "Speed-up", "With loading", f"Target {TARGET_SPEED_UP}×"]
    print_header("Module", "Query time", *(titles if peer else []))
    queries = {name: f"INCLUDE PERFETTO MODULE {name}; {sql}" for name, sql in CASES.items()}
    queries["ftrace_event"] = KERNEL_EVENTS
    chosen = [name for name in queries if options.only in name]
    results = [run_case(name, queries[name], trace, options.runs, peer) for name in chosen]
    return all(results)
