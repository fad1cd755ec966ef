import json
import zlib

import pytest
from harness import query, vivace
from traces import text_line

SLICES = "SELECT ts, dur, name FROM slice ORDER BY id"
SCHED = "SELECT tid, name, dur, end_state FROM sched JOIN thread USING (utid) WHERE dur >= 0"
EVENTS = text_line(1, 11, "tracing_mark_write: B|10|café") + text_line(
    1.5, 11, "tracing_mark_write: E|10"
)
TRACE = "# tracer: nop\n#\n" + EVENTS
ANSWER = [(1_000_000_000, 500_000_000, "café")]


@pytest.mark.parametrize(
    "prefix",
    [
        "  Jit thread pool-11    (   10) [003] d..2  2.000000:",
        "Jit thread pool-11 [003] 2.000000:",
        "  Jit thread pool-11    (-------) [003] dNs1.  2.000000000:",
        "  Jit thread pool-11    (-----) [003] ....2.000000:",
    ],
)
def test_the_forms_of_a_line(prefix):
    trace = f"{prefix} tracing_mark_write: I|10|x\n"
    assert query(trace, SLICES) == [(2_000_000_000, 0, "x")]
    assert query(trace, "SELECT name FROM thread WHERE tid = 11") == [("Jit thread pool",)]


def test_a_task_name_may_hold_what_looks_like_other_columns():
    trace = text_line(1, 11, "tracing_mark_write: I|10|x", task="a-5 [1] (b)")
    assert query(trace, "SELECT name FROM thread WHERE tid = 11") == [("a-5 [1] (b)",)]


@pytest.mark.parametrize(
    "form, state",
    [
        (
            "prev_comm={0} prev_pid={1} prev_prio=120 prev_state=D|K ==> "
            "next_comm={2} next_pid={3} next_prio=120",
            "DK",
        ),
        (
            "prev_comm={0} prev_pid={1} prev_prio=120 prev_state=4096 "
            "next_comm={2} next_pid={3} next_prio=120",
            "R+",
        ),
        ("{0}:{1} [120] S ==> {2}:{3} [120]", "S"),
    ],
)
def test_switches_as_the_kernel_and_trace_cmd_print_them(form, state):
    trace = "cpus=2\n" + text_line(
        1, 0, "sched_switch:   " + form.format("swapper/0", 0, "GPU completion:1", 7)
    )
    trace += text_line(
        3, 7, "sched_switch:   " + form.format("GPU completion:1", 7, "swapper/0", 0)
    )
    assert query(trace, SCHED) == [(7, "GPU completion:1", 2_000_000_000, state)]


def test_trace_cmd_prints_markers_after_their_caller():
    assert (
        query(TRACE.replace("tracing_mark_write:", "print:    tracing_mark_write:"), SLICES)
        == ANSWER
    )


def test_a_tid_is_a_new_thread_once_it_exits_and_is_forked_again():
    trace = text_line(1, 11, "tracing_mark_write: B|10|first")
    trace += text_line(2, 11, "sched_process_exit: comm=task pid=11 prio=120")
    trace += text_line(3, 10, "task_newtask: pid=11 comm=task clone_flags=3d0f00 oom_score_adj=0")
    trace += text_line(4, 11, "tracing_mark_write: B|10|second")
    assert query(trace, "SELECT count(DISTINCT track_id), max(depth) FROM slice") == [(2, 0)]


def test_a_systrace_page_with_a_process_dump():
    def block(text):
        return f'  <script class="trace-data" type="application/text">\n{text}  </script>\n'

    dump = """PROCESS DUMP
USER PID PPID VSZ RSS WCHAN PC S NAME COMM
u0_a1 10 1 100 50 0 0 S com.example.player example.player
USER PID TID CMD
u0_a1 10 12 Signal Catcher
"""
    viewer = (
        '<script>if (x == \'<script class="trace-data" type="application/text">\') go();</script>\n'
        * 9000
    )
    blocks = block(dump) + block(TRACE) + block("{}\n")
    page = f"<!DOCTYPE html>\n{viewer}{blocks}</html>"
    assert query(page, SLICES) == ANSWER
    sql = "SELECT p.name, t.name FROM thread t JOIN process p USING (upid) WHERE tid = 12"
    assert query(page, sql) == [("com.example.player", "Signal Catcher")]
    assert vivace("query", "-", SLICES, input=page.encode()).stderr == ""


@pytest.mark.parametrize(
    "saved",
    [
        TRACE.replace("\n", "\r\n").encode(),
        TRACE.encode("utf-8-sig"),
        TRACE.replace("\n", "\r\n").encode("utf-16"),
        b"capturing trace... done\nTRACE:\n" + TRACE.encode(),
        b"capturing trace... done\nTRACE:\n" + zlib.compress(TRACE.encode()),
        (b"TRACE:\n" + zlib.compress(TRACE.encode(), 0)).replace(b"\n", b"\r\n"),
        ("\n\n" + EVENTS + "\n  \n").encode(),
    ],
    ids=["crlf", "bom", "utf-16", "atrace", "atrace -z", "atrace -z by terminal", "blank lines"],
)
def test_text_as_people_save_it(saved):
    assert query(saved, SLICES) == ANSWER
    assert vivace("query", "-", SLICES, input=saved).stderr == ""


def test_what_the_kernel_lost_is_counted():
    trace = (
        "# tracer: nop\n# entries-in-buffer/entries-written: 2/9   #P:4\nCPU:2 [LOST 40 EVENTS]\n"
        + EVENTS
    )
    sql = "SELECT name, value FROM stats WHERE name GLOB 'ftrace_text*' ORDER BY name"
    assert query(trace, sql) == [
        ("ftrace_text_events_lost", 1),
        ("ftrace_text_events_overwritten", 7),
    ]


def mark(seconds, text):
    return text_line(seconds, 10, f"tracing_mark_write: {text}")


def test_a_tid_is_a_new_thread_once_it_is_freed():
    freed = text_line(2, 1, "sched_process_free: comm=task pid=10 prio=120")
    trace = mark(1, "B|10|old") + freed + mark(3, "B|10|new")
    assert query(trace, "SELECT name, depth FROM slice") == [("old", 0), ("new", 0)]


def test_a_migration_within_one_microsecond_loses_no_cpu_time():
    def change(seconds, cpu, prev, following):
        leaving = f"prev_comm=a prev_pid={prev} prev_prio=120 prev_state=R"
        coming = f"next_comm=b next_pid={following} next_prio=120"
        return text_line(seconds, prev, f"sched_switch: {leaving} ==> {coming}", cpu=cpu)

    trace = change(1, 1, 0, 10) + mark(2, "B|10|a") + change(3, 0, 0, 10) + change(3, 1, 10, 0)
    trace += mark(5, "E|10") + change(6, 0, 10, 0)
    sql = "INCLUDE PERFETTO MODULE slices.cpu_time; SELECT cpu_time FROM thread_slice_cpu_time"
    assert query(trace, sql) == [(3 * 10**9,)]


def test_a_method_of_exactly_the_threshold_is_listed():
    trace = mark(2, "B|10|ten") + mark(2.01, "E|10")
    report = vivace("analyze", "-", "--format=json", input=trace.encode()).stdout
    assert [row["name"] for row in json.loads(report)["methods"]] == ["ten"]
