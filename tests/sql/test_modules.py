"""Modules on built traces. With PERFETTO_TP set, Perfetto must give the same known answers."""

import os
import subprocess

import pytest
from harness import parse_csv, query, vivace
from traces import BOOTTIME, MONOTONIC, REALTIME, ftrace, marker, message, packet, switch

APP, RENDERER, COLLECTOR, SERVER = 100, 101, 102, 200
MS = 1_000_000

PROCESSES = packet(
    timestamp=0,
    process_tree=dict(
        processes=[
            dict(pid=1, ppid=0, cmdline="init"),
            dict(pid=APP, ppid=1, cmdline="com.example", uid=1010123),
            dict(pid=SERVER, ppid=1, cmdline="system_server", uid=1000),
        ],
        threads=[dict(tid=RENDERER, tgid=APP), dict(tid=COLLECTOR, tgid=APP, name="HeapTask")],
    ),
)


@pytest.fixture(params=["vivace", "perfetto"])
def ask(request, tmp_path):
    """Gives the rows of a query, after including a module."""
    if request.param == "perfetto" and "PERFETTO_TP" not in os.environ:
        pytest.skip("needs PERFETTO_TP")

    def ask(trace, module, sql):
        sql = f"INCLUDE PERFETTO MODULE {module}; {sql}"
        if request.param == "vivace":
            return query(PROCESSES + trace, sql)
        (tmp_path / "trace").write_bytes(PROCESSES + trace)
        command = [os.environ["PERFETTO_TP"], "query", tmp_path / "trace", sql]
        return parse_csv(subprocess.check_output(command, text=True).lstrip())

    return ask


def pid_of(tid):
    return SERVER if tid == SERVER else APP


def span(tid, name, start, end):
    return marker(start, tid, f"B|{pid_of(tid)}|{name}") + marker(end, tid, f"E|{pid_of(tid)}")


def count(ts, tid, name, value):
    return marker(ts, tid, f"C|{pid_of(tid)}|{name}|{value}")


def timeline(kind, vsync, start, end, layer="main#7"):
    cookie = start * 1000 + end * 2 + (kind == "actual")
    frame = dict(cookie=cookie, token=vsync, display_frame_token=1, pid=APP, layer_name=layer)
    begin = packet(timestamp=start, frame_timeline={f"{kind}_surface": frame})
    return begin + packet(timestamp=end, frame_timeline=dict(end=dict(cookie=cookie)))


def frame(vsync, start):
    """Its doFrame takes 10, drawing ends at 25, it is due at 20 and shown at 30."""
    return (
        timeline("expected", vsync, start - 1, start + 20)
        + timeline("actual", vsync, start, start + 30)
        + span(APP, f"Choreographer#doFrame {vsync}", start + 2, start + 12)
        + span(RENDERER, f"DrawFrames {vsync}", start + 10, start + 25)
    )


def launch(start, end):
    return (
        marker(start, SERVER, f"S|{SERVER}|launchingActivity#1|0")
        + marker(end, SERVER, f"F|{SERVER}|launchingActivity#1|0")
        + marker(end + 1, SERVER, f"I|{SERVER}|launchingActivity#1:completed:com.example")
    )


def frequency(ts, khz, cpu=0):
    return ftrace(ts, 0, cpu_frequency=dict(state=khz, cpu_id=cpu))


def test_a_frame_on_two_layers_is_one_frame(ask):
    trace = frame(5, 100) + timeline("actual", 5, 101, 141, "popup#9")
    trace += span(APP, "Choreographer#doFrame 6", 200, 210)
    sql = """SELECT frame_id, ts, dur, actual_frame_timeline_count, draw_frame_count, process_name
        FROM android_frames"""
    assert ask(trace, "android.frames.timeline", sql) == [(5, 100, 40, 2, 1, "com.example")]
    sql = "SELECT layer_id, ts, ts_end FROM android_frames_layers ORDER BY ts"
    assert ask(trace, "android.frames.timeline", sql) == [(7, 100, 130), (9, 101, 141)]
    sql = "SELECT frame_id FROM android_frames_choreographer_do_frame ORDER BY 1"
    assert ask(trace, "android.frames.timeline", sql) == [(5,), (6,)]


def test_without_a_timeline_frames_are_paired_by_time(ask):
    trace = b"".join(span(APP, "Choreographer#doFrame", ts, ts + 5) for ts in (10, 50, 90))
    trace += b"".join(span(RENDERER, "DrawFrame", ts, ts + 8) for ts in (1, 14, 30, 95))
    sql = "SELECT frame_id, ts, dur FROM android_frames ORDER BY 1"
    assert ask(trace, "android.frames.timeline", sql) == [(1, 10, 28), (2, 10, 28), (3, 90, 13)]
    sql = "SELECT ts FROM android_first_frame_after(10)"
    assert ask(trace, "android.frames.timeline", sql) == [(90,)]


def test_figures_of_a_frame(ask):
    sql = "SELECT * FROM android_frame_stats"
    rows = ask(frame(5, 100), "android.frames.per_frame_metrics", sql)
    assert rows == [(5, 10, 1 + 10 + 15, 10, 1, None, None, None)]
    sql = """SELECT android_is_app_jank_type(t), android_is_sf_jank_type(t),
        android_is_missed_frame_type(t) FROM (SELECT 'Display HAL, Buffer Stuffing' AS t)"""
    assert ask(b"", "android.frames.jank_type", sql) == [(0, 1, 1)]


def test_time_to_initial_and_full_display(ask):
    trace = launch(100, 300) + span(APP, "activityResume", 150, 160)
    trace += frame(4, 50) + frame(5, 200) + frame(6, 400) + frame(7, 500)
    sql = """SELECT time_to_initial_display, time_to_full_display, ttid_frame_id, ttfd_frame_id
        FROM android_startup_time_to_display"""
    module = "android.startup.time_to_display"
    assert ask(trace, module, sql) == [(125, None, 5, None)]
    trace += span(APP, "reportFullyDrawn() for Main", 420, 421)
    assert ask(trace, module, sql) == [(125, 325, 5, 6)]


def test_each_stretch_of_a_startup_has_a_reason(ask):
    trace = (
        launch(100, 200)
        + switch(110, 0, APP)
        + span(APP, "activityResume", 120, 180)
        + span(APP, "my own work", 125, 150)
        + span(APP, "inflate", 130, 140)
        + switch(160, APP, 0, state=2)
        + ftrace(161, 0, sched_blocked_reason=dict(pid=APP, io_wait=1))
        + switch(170, 0, APP)
        + switch(250, APP, 0)
    )
    sql = "SELECT ts, dur, reason FROM android_startup_opinionated_breakdown ORDER BY ts"
    assert ask(trace, "android.startup.startup_breakdowns", sql) == [
        (100, 10, "launch_delay"),
        (110, 10, "Running"),
        (120, 10, "activity_resume"),
        (130, 10, "inflate"),
        (140, 20, "activity_resume"),
        (160, 10, "io"),
        (170, 10, "activity_resume"),
        (180, 20, "Running"),
    ]


def test_collections_with_their_heap_and_states(ask):
    heap = [(5, 7000), (20, 9000), (60, 2000), (110, 3000), (150, 2500), (300, 2500)]
    trace = (
        b"".join(count(ts, APP, "Heap size (KB)", size) for ts, size in heap)
        + switch(1, 0, COLLECTOR)
        + span(COLLECTOR, "Background young concurrent mark compact GC", 10, 40)
        + span(COLLECTOR, "CompactionPhase", 40, 50)
        + switch(15, COLLECTOR, 0, state=0)
        + switch(18, 0, COLLECTOR)
        + switch(30, COLLECTOR, 0, state=1)
        + switch(37, 0, COLLECTOR)
        + span(COLLECTOR, "NativeAlloc concurrent copying GC", 100, 120)
        + switch(200, COLLECTOR, 0)
    )
    sql = """SELECT thread_name, gc_type, is_mark_compact, gc_ts, gc_dur, max_heap_mb, reclaimed_mb,
        gc_running_dur, gc_runnable_dur, gc_int_dur FROM android_garbage_collection_events"""
    assert ask(trace, "android.garbage_collection", sql) == [
        ("HeapTask", "young", 1, 10, 40, 9.0, 7.0, 30, 3, 7),
        ("HeapTask", "native_alloc", 0, 100, 20, 3.0, 1.0, 20, 0, 0),
    ]


@pytest.mark.parametrize(
    "subject, expected",
    [
        (
            "Broadcast of Intent { act=a.BOOT flg=0x10 cmp=com.example/.Boot }",
            ("BROADCAST_OF_INTENT", "a.BOOT", "com.example/.Boot", 60000),
        ),
        (
            "Broadcast of Intent { act=a.BOOT flg=0x50000010 cmp=com.example/.Boot }",
            ("BROADCAST_OF_INTENT", "a.BOOT", "com.example/.Boot", 10000),
        ),
        (
            "Input dispatching timed out (1a2b com.example/.Main is not responding.)",
            ("INPUT_DISPATCHING_TIMEOUT", None, "com.example/.Main", 5000),
        ),
        ("Something new", ("UNKNOWN_ANR_TYPE", None, None, None)),
    ],
)
def test_an_anr_is_read_from_its_subject(ask, subject, expected):
    trace = count(10, SERVER, f"ErrorId:com.example {APP}#e1", 1)
    trace += count(11, SERVER, f"Subject(for ErrorId e1):{subject}", 1)
    sql = """SELECT process_name, pid, ts, subject, anr_type, intent, component, default_anr_dur_ms
        FROM android_anrs"""
    assert ask(trace, "android.anrs", sql) == [("com.example", APP, 10, subject, *expected)]


def test_an_anr_takes_its_latest_timer(ask):
    timers = [(3, "BROADCAST_TIMEOUT,1"), (6, "SERVICE_TIMEOUT,20100"), (12, "SHORT_FGS_TIMEOUT,3")]
    trace = count(10, SERVER, f"ErrorId:com.example {APP}#e1", 1)
    for ts, rest in timers:
        trace += marker(ts, SERVER, f"I|{SERVER}|expired(1,{APP},10123,{rest})")
    sql = "SELECT anr_type, timer_delay, anr_dur_ms FROM android_anrs"
    assert ask(trace, "android.anrs", sql) == [("EXECUTING_SERVICE", 4, 20100)]


def test_a_run_of_equal_values_keeps_its_ends(ask):
    values = [5, 5, 5, 5, 5, 8, 8, 8]
    trace = b"".join(count(10 * (i + 1), APP, "n", value) for i, value in enumerate(values))
    sql = """SELECT ts, dur, value, next_value, delta_value
        FROM counter_leading_intervals!((SELECT * FROM counter ORDER BY ts DESC))"""
    assert ask(trace, "counters.intervals", sql) == [
        (10, 10, 5, 5, None),
        (20, 30, 5, 5, 0),
        (50, 10, 5, 8, 0),
        (60, 10, 8, 8, 3),
        (70, 10, 8, None, 0),
    ]
    assert ask(b"", "counters.intervals", sql) == []


def test_frequencies_and_idle_states(ask):
    trace = frequency(10, 300) + frequency(20, 900, cpu=1) + frequency(40, 600)
    trace += ftrace(45, 0, cpu_idle=dict(state=2**32 - 1, cpu_id=1)) + marker(50, APP, "I|100|end")
    sql = "SELECT cpu, ts, dur, freq FROM cpu_frequency_counters ORDER BY 1, 2"
    expected = [(0, 10, 30, 300), (0, 40, 10, 600), (1, 20, 30, 900)]
    assert ask(trace, "linux.cpu.frequency", sql) == expected
    assert ask(trace, "linux.cpu.idle", "SELECT cpu, dur, idle FROM cpu_idle_counters") == [
        (1, 5, -1)
    ]


CLOCKS = packet(
    clock_snapshot=dict(
        clocks=[
            dict(id=BOOTTIME, timestamp=0),
            dict(id=MONOTONIC, timestamp=7),
            dict(id=REALTIME, timestamp=86400 * 10**9),
        ]
    )
)
RUNS = (
    CLOCKS
    + frequency(0, 1_000_000)
    + switch(10 * MS, 0, APP)
    + span(APP, "work", 15 * MS, 25 * MS)
    + frequency(20 * MS, 2_000_000)
    + switch(30 * MS, APP, RENDERER, state=0)
    + switch(34 * MS, RENDERER, APP)
    + switch(40 * MS, APP, 0)
)


@pytest.mark.parametrize(
    "module, sql, expected",
    [
        ("system", "* FROM cpu_cycles", (50 * 10**9, 50, 30 * MS, 10**6, 2 * 10**6, 1666666)),
        ("system", f"* FROM cpu_utilization_in_interval(0, {20 * MS})", (10 * MS, 50, 50)),
        ("process", "megacycles, runtime FROM cpu_cycles_per_process", (50, 30 * MS)),
        (
            "process",
            f"megacycles FROM cpu_cycles_per_process_in_interval({19 * MS}, {2 * MS})",
            (3,),
        ),
        ("thread", "min(megacycles), max(megacycles) FROM cpu_cycles_per_thread", (8, 42)),
        ("slice", "name, megacycles FROM cpu_cycles_per_thread_slice", ("work", 15)),
        ("slice", f"megacycles FROM cpu_cycles_per_thread_slice_in_interval(0, {21 * MS})", (7,)),
    ],
)
def test_cycles(ask, module, sql, expected):
    assert ask(RUNS, f"linux.cpu.utilization.{module}", f"SELECT {sql}") == [expected]


def test_scheduling(ask):
    sql = "SELECT latency_dur FROM sched_latency_for_running_interval"
    assert ask(RUNS, "sched.latency", sql) == [(4 * MS,)]
    sql = "SELECT ts / 1000000, active_cpu_count FROM sched_active_cpu_count"
    assert ask(RUNS, "sched.thread_level_parallelism", sql) == [(10, 1), (30, 1), (34, 1), (40, 0)]
    sql = f"""SELECT running, runnable FROM sched_percentage_of_time_in_state
        JOIN thread USING (utid) WHERE tid = {APP}"""
    assert ask(RUNS, "sched.time_in_state", sql) == [(86, 13)]
    sql = "SELECT sched_state_io_to_human_readable_string('D', 1)"
    assert ask(b"", "sched.states", sql) == [("Uninterruptible Sleep (IO)",)]


def test_other_clocks(ask):
    sql = "SELECT to_monotonic(5), abs_time_str(1500000000), count(*) FROM clock_snapshot"
    assert ask(RUNS, "time.conversion", sql) == [(12, "1970-01-02T00:00:01.500000000", 3)]


def polled(ts, **sizes):
    return packet(timestamp=ts, f9=dict(f1=message("", f1=APP, **sizes)))


MEMORY = polled(10, f4=4, f5=2) + polled(20, f4=8, f7=1, f10=900) + polled(30, f4=1, f10=0)


def test_memory_is_cut_wherever_a_counter_changes(ask):
    sql = """SELECT ts, dur, anon_rss / 1024, rss / 1024, swap / 1024, rss_and_swap / 1024
        FROM memory_rss_and_swap_per_process"""
    expected = [(10, 10, 4, 6, None, 6), (20, 10, 8, 10, 1, 11), (30, 1, 1, 3, 1, 4)]
    assert ask(MEMORY, "linux.memory.process", sql) == expected
    sql = "SELECT ts, rss_high_watermark / 1024 FROM memory_rss_high_watermark_per_process"
    assert ask(MEMORY, "linux.memory.high_watermark", sql) == [(10, 6), (20, 10), (30, 10)]


def test_memory_with_the_oom_score_and_its_reason(ask):
    trace = MEMORY + span(SERVER, "updateOomAdj_activity", 25, 26) + marker(40, APP, "I|100|end")
    sql = """SELECT ts, bucket, oom_adj_reason, anon_rss / 1024
        FROM memory_oom_score_with_rss_and_swap_per_process"""
    assert ask(trace, "android.memory.process", sql) == [
        (10, None, None, 4),
        (20, "cached", None, 8),
        (30, "foreground", "activity", 1),
        (40, None, None, 1),
    ]


def test_kills(ask):
    sql = "SELECT ts, process_name, oom_score_adj, kill_reason FROM android_lmk_events"
    trace = span(SERVER, f"lmk,{APP},1,905,4096", 7, 9)
    assert ask(trace, "android.memory.lmk", sql) == [(7, "com.example", 905, "NOT_RESPONDING")]


def test_packages_and_starts_of_processes(ask):
    packages = [dict(name=name, uid=10123, version_code=3) for name in ("com.example", "com.other")]
    trace = packet(packages_list=dict(packages=packages))
    sql = f"""SELECT uid, user_id, shared_uid, package_name, version_code, is_kernel_task
        FROM android_process_metadata WHERE pid = {APP}"""
    assert ask(trace, "android.process_metadata", sql) == [(10123, 10, 1, "com.example", 3, 0)]

    trace = span(SERVER, "Start proc: com.example", 10, 12) + span(APP, "bindApplication", 20, 30)
    sql = "SELECT reason, intent, total_dur FROM android_app_process_starts"
    assert ask(trace, "android.app_process_starts", sql) == [("provider", None, 20)]
    trace += span(APP, "performCreate:Main", 35, 50)
    assert ask(trace, "android.app_process_starts", sql) == [("activity", "Main", 40)]


def test_power(ask):
    rail = message("", f1=0, f2="ODD", f3="misc")
    samples = [message("", f1=0, f2=ms, f3=energy) for ms, energy in [(1, 100), (3, 500)]]
    trace = packet(timestamp=1, f40=dict(f1=rail, f2=samples)) + packet(
        timestamp=5, f38=dict(f1=77)
    )
    sql = "SELECT raw_power_rail_name, average_power FROM android_power_rails_counters LIMIT 1"
    assert ask(CLOCKS + trace, "android.power_rails", sql) == [("ODD", 200)]
    sql = "SELECT ts, charge_uah, current_ua FROM android_battery_charge"
    assert ask(trace, "android.battery", sql) == [(5, 77, None)]


def test_settings(ask):
    flag = message("", f2="fast", f3="com.pkg", f5="on", f7=2, f8=3)
    game = message("", f1="com.game", f2=5, f3=2, f4=message("", f1=2, f2=1))
    trace = packet(timestamp=1, f127=dict(f1=flag)) + packet(timestamp=1, f83=dict(f1=game))
    sql = "SELECT package, name, value, permission, value_picked_from, type FROM android_aflags"
    expected = ("com.pkg", "fast", "on", "read-write", "local", "unspecified")
    assert ask(trace, "android.aflags", sql) == [expected]
    sql = """SELECT package_name, standard_mode_supported, perf_mode_supported, perf_mode_use_angle
        FROM android_game_intervention_list"""
    assert ask(trace, "android.aflags", sql) == [("com.game", 0, 1, 1)]


def test_slices_with_the_same_ancestors_share_a_stack(ask):
    calls = [("a", 1, 9), ("x", 2, 3), ("x", 4, 7), ("y", 5, 6), ("b", 10, 19), ("x", 11, 12)]
    trace = b"".join(span(APP, *call) for call in calls)
    sql = """SELECT name, ts FROM descendant_slice_by_stack(
        (SELECT stack_id FROM slice_with_stack_id WHERE ts = 2))"""
    assert ask(trace, "slices.stack", sql) == [("x", 2), ("x", 4), ("y", 5)]
    sql = sql.replace("descendant", "ancestor")
    assert ask(trace, "slices.stack", sql) == [("a", 1), ("x", 2), ("x", 4)]


NESTED = b"".join(
    span(APP, *call)
    for call in [("a", 1, 20), ("b", 3, 9), ("c", 5, 9), ("d", 9, 12), ("e", 30, 31)]
)


def test_a_slice_comes_before_its_relatives(ask):
    sql = "SELECT name FROM _slice_{}_and_self((SELECT id FROM slice WHERE name = 'b'))"
    assert ask(NESTED, "slices.hierarchy", sql.format("ancestor")) == [("b",), ("a",)]
    assert ask(NESTED, "slices.hierarchy", sql.format("descendant")) == [("b",), ("c",)]


def test_flat_slices_are_the_innermost(ask):
    trace = NESTED + marker(15, APP, "I|100|instant") + marker(40, APP, "B|100|unfinished")
    sql = """SELECT f.ts, f.dur, f.name, f.depth, root.name, tid
        FROM _slice_flattened f JOIN slice root ON root.id = root_id ORDER BY 1"""
    assert ask(trace, "slices.flat_slices", sql) == [
        (1, 2, "a", 0, "a", APP),
        (3, 2, "b", 1, "a", APP),
        (5, 4, "c", 2, "a", APP),
        (9, 3, "d", 1, "a", APP),
        (12, 8, "a", 0, "a", APP),
        (30, 1, "e", 0, "e", APP),
    ]


def test_names_lose_their_details(ask):
    def check(module, function, names):
        rows = ", ".join(f"('{name}')" for name in names)
        general = ask(b"", module, f"SELECT {function}(column1) FROM (VALUES {rows}, (NULL))")
        assert [name for (name,) in general] == [*names.values(), None]

    slices = {
        "Choreographer#doFrame 123": "Choreographer#doFrame",
        "Lock contention on a lock (owner tid: 5)": "Lock contention on a lock <...>",
        "android.os.Handler: com.example.Feed$1": "Handler: com.example.Feed",
        "drawLayer [Shadow] 5.0 x 5.0": "drawLayer [Shadow]",
        "Wakelock(epolld280:system": "Wakelock(epolld<...>:system",
        "Transaction (sync, 11910)": "Transaction (sync, <...>)",
        "sf alarm in 5us; VSYNC in 9us": "sf alarm in <...>; vsync in <...>",
        "StatsPull-10001": "StatsPull-10001",
        "face 0xface a1 7 row123b é12": "face 0x<num> <num> 7 row<num> é<num>",
        "": "",
    }
    check("android.slices", "android_standardize_slice_name", slices)
    threads = {"binder:55_E": "binder", "kworker/u8:1": "kworker", "Worker7 io": "Worker<num>"}
    check("android.thread", "android_standardize_thread_name", threads)


INTERVALS = """
    CREATE PERFETTO TABLE a AS SELECT column1 AS id, column2 AS ts, column3 AS dur, column4 AS k
    FROM (VALUES (0, 20, 10, 'p'), (1, 0, 10, 'p'), (2, 5, 10, 'p'), (3, 0, 50, 'q'));
    CREATE PERFETTO TABLE b AS SELECT column1 AS id, column2 AS ts, column3 AS dur, column4 AS k
    FROM (VALUES (0, 8, 14, 'p'), (1, 10, 0, 'p'), (2, 30, 5, 'p'));
"""


@pytest.mark.parametrize(
    "call, expected",
    [
        (
            "_interval_intersect!((a, b), (k))",
            [(8, 2, 1, 0, "p"), (8, 7, 2, 0, "p"), (10, 0, 2, 1, "p"), (20, 2, 0, 0, "p")],
        ),
        (
            "_interval_intersect!((a, (SELECT * FROM b WHERE id IN (2, 9)), b), ())",
            [(30, 5, 3, 2, 2)],
        ),
        ("_interval_intersect_single!(9, 2, b)", [(0, 9, 2), (1, 10, 0)]),
        (
            "intervals_overlap_count!(b, ts, dur)",
            [(8, 1), (10, 1), (22, 0), (30, 1), (35, 0)],
        ),
        ("interval_merge_overlapping!(b, 7)", [(8, 14), (30, 5)]),
        ("interval_merge_overlapping!(b, 8)", [(8, 27)]),
        (
            "interval_merge_overlapping_partitioned!(a, (k))",
            [(0, 15, "p"), (0, 50, "q"), (20, 10, "p")],
        ),
    ],
)
def test_operations_on_intervals(ask, call, expected):
    sql = f"{INTERVALS} SELECT * FROM {call} ORDER BY 1, 2"
    assert ask(b"", "intervals.overlap", sql) == expected


@pytest.mark.parametrize(
    "call, cause",
    [
        (
            "_interval_intersect!((a, (SELECT 1 AS id, 2 AS ts, -1 AS dur)), ())",
            "negative duration",
        ),
        ("_interval_intersect!((a, b), (k, k, k, k, k))", "too many items"),
        ("_interval_intersect!((a, missing), ())", "no such table: missing"),
    ],
)
def test_a_bad_intersection_names_its_cause(call, cause):
    sql = f"INCLUDE PERFETTO MODULE intervals.intersect; {INTERVALS} SELECT * FROM {call}"
    assert cause in vivace("query", "-", sql, input=PROCESSES, status=2).stderr


@pytest.mark.parametrize(
    "condition, expected",
    [
        ("part.id_0 = a.id", [(0, 20), (1, 8), (2, 8), (2, 10)]),
        ("part.id_0 = a.id + 0.0", [(0, 20), (1, 8), (2, 8), (2, 10)]),
        ("part.k = a.k AND a.id > 1 AND part.dur = 2", [(2, 8), (2, 20)]),
    ],
)
def test_an_intersection_as_the_inner_loop_of_a_join(ask, condition, expected):
    sql = f"""{INTERVALS} SELECT a.id, part.ts
        FROM a CROSS JOIN _interval_intersect!((a, b), (k)) AS part ON {condition} ORDER BY 1, 2"""
    assert ask(b"", "intervals.intersect", sql) == expected


def test_an_operand_may_depend_on_the_outer_row():
    sql = f"""INCLUDE PERFETTO MODULE intervals.intersect; {INTERVALS}
        SELECT (SELECT sum(dur) FROM _interval_intersect_single!(a.ts, a.dur, b)) FROM a"""
    assert query(PROCESSES, sql) == [(2,), (2,), (7,), (19,)]


@pytest.mark.parametrize(
    "condition, count",
    [("id_0 = 1 OR id_1 = 1", 2), (" AND ".join(f"ts != {-n}" for n in range(20)), 4)],
)
def test_an_intersection_keeps_its_operands_under_any_conditions(ask, condition, count):
    sql = f"{INTERVALS} SELECT count(*) FROM _interval_intersect!((a, b), (k)) WHERE {condition}"
    assert ask(b"", "intervals.intersect", sql) == [(count,)]


@pytest.mark.parametrize(
    "call",
    [
        "_interval_intersect!((t, (SELECT * FROM t WHERE dur > 3)), (track_id))",
        "_interval_intersect!((t, (SELECT * FROM t WHERE id < 99)), (name, value))",
        "counter_leading_intervals!(t)",
        "counter_leading_intervals!((SELECT id, ts, name AS track_id, dur AS value FROM t))",
        "intervals_overlap_count_by_group!(t, value, name, track_id)",
        "intervals_overlap_count!((SELECT b.ts, a.dur FROM t a JOIN t b USING (ts)), ts, dur)",
    ],
)
def test_operands_are_read_alike_from_columns_and_through_a_view(call):
    setup = """INCLUDE PERFETTO MODULE intervals.overlap; INCLUDE PERFETTO MODULE counters.*;
        CREATE PERFETTO TABLE t AS WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 2500)
        SELECT i AS id, i * 37 % 1999 AS ts, i % 7 AS dur, nullif(i % 5, 2) AS track_id,
          i % 3 || '' AS name, nullif(i % 4, 3) / 2.0 AS value FROM n;"""
    direct = query(PROCESSES, f"{setup} SELECT * FROM {call}")
    viewed = query(PROCESSES, f"{setup} CREATE VIEW v AS SELECT * FROM {call}; SELECT * FROM v")
    assert len(direct) > 5
    assert direct == viewed
