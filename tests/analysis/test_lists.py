"""Methods, threads, contention, binder calls, frames and unfinished slices."""

import pytest
from scenes import (
    APP,
    MS,
    OTHER,
    SYSTEM,
    begin,
    binder_call,
    call,
    contention,
    contention_name,
    end,
    methods,
    processes,
    report,
    result,
    run,
)
from traces import BEGIN, END, chrome, packet, thread_track, track_event


@pytest.mark.parametrize(
    ("method", "runs", "cpu"),
    [
        ((10, 15), [(0, 100)], 5),
        ((10, 30), [(0, 15), (25, 1025)], 10),
        ((10, 20), [(0, 15), (20, 70)], 5),
        ((10, 30), [(20, None)], 10),
    ],
)
def test_cpu_time_clips_each_run_to_the_slice(method, runs, cpu):
    trace = call(*method, APP, "work") + b"".join(run(*times, APP) for times in runs)
    assert methods(trace)["work"]["cpu_ns"] == cpu * MS


def test_recursion_counts_once():
    inner = call(5, 95, APP, "between", call(10, 90, APP, "work"))
    row = methods(call(0, 100, APP, "work", inner) + run(20, 50, APP))["work"]
    assert (row["calls"], row["wall_ns"], row["self_ns"], row["cpu_ns"]) == (
        2,
        100 * MS,
        90 * MS,
        30 * MS,
    )


def test_cpu_time_is_null_where_scheduling_data_is_blind():
    trace = run(100, 150, APP) + run(180, 200, APP) + call(120, 130, APP + 1, "unscheduled")
    trace += (
        call(10, 20, APP, "before") + call(110, 190, APP, "during") + call(300, 310, APP, "after")
    )
    cpu = {name: (row["cpu_ns"], row["cpu_is_partial"]) for name, row in methods(trace).items()}
    assert cpu.pop("during") == (50 * MS, False)
    assert cpu == dict.fromkeys(["before", "after", "unscheduled"], (None, False))
    assert [(row["tid"], row["cpu_ns"]) for row in result(trace)["threads"]] == [(APP + 1, None)]


def test_a_thread_clock_is_not_passed_off_as_scheduling_data():
    trace = chrome(dict(ph="X", name="work", ts=0, dur=30000, tts=0, tdur=7000))
    row = methods(trace)["work"]
    assert (row["cpu_ns"], row["thread_clock_ns"]) == (None, 7 * MS)
    assert "thread clock" in report(trace) and "data_sources" not in report(trace)


def test_the_threshold_is_on_the_total():
    trace = call(0, 6, APP, "twice") + call(10, 16, APP, "twice") + call(20, 29, APP, "once")
    assert [row["name"] for row in result(trace)["methods"]] == ["twice"]
    assert [row["name"] for row in result(trace, "--threshold", "9ms")["methods"]] == [
        "twice",
        "once",
    ]


def test_a_number_that_stands_alone_does_not_split_a_method():
    names = ["frame 1", "frame 22", "job#1 of x", "job#2 of x", "step1", "step2", "only 7"]
    trace = b"".join(call(2 * i, 2 * i + 1, APP, name) for i, name in enumerate(names))
    calls = {name: row["calls"] for name, row in methods(trace).items()}
    assert calls == {"frame": 2, "job#N of x": 2, "step1": 1, "step2": 1, "only 7": 1}
    assert sorted(methods(trace, "--exact-names")) == sorted(names)


def test_an_unfinished_slice_is_listed_and_given_no_length():
    trace = begin(10, APP, "stuck") + run(20, 50, APP) + call(90, 100, OTHER, "last")
    found = result(trace, "--threshold", 0)
    assert [row["name"] for row in found["methods"]] == ["last"]
    (row,) = found["unfinished"]
    assert (row["name"], row["open_ns"], row["cpu_ns"]) == ("stuck", 90 * MS, 30 * MS)
    assert not row["pairing_uncertain"]


def test_a_missing_end_makes_the_pairing_uncertain():
    trace = begin(0, APP, "a") + begin(1, APP, "b") + begin(2, APP, "c") + end(8, APP) + end(9, APP)
    assert result(trace)["unfinished"][0]["pairing_uncertain"]
    assert "pairing of begins and ends inside 'a'" in report(trace)


def test_ends_with_names_tell_which_is_missing():
    steps = [("B", "a"), ("B", "b"), ("B", "c"), ("E", "b"), ("E", "a")]
    trace = chrome(*(dict(ph=ph, name=name, ts=ts) for ts, (ph, name) in enumerate(steps)))
    assert "(misplaced_end_event: 1), first at 3.0 us in 'c'" in report(trace)


def test_a_slice_left_open_inside_a_finished_one_lost_its_end():
    trace = chrome(dict(ph="X", name="a", ts=0, dur=9), dict(ph="B", name="c", ts=2))
    (row,) = result(trace)["unfinished"]
    assert (row["name"], row["end_was_lost"], row["open_ns"]) == ("c", True, None)
    assert "The end of 'c'" in report(trace)


def test_background_threads_rank_by_cpu():
    trace = processes() + run(0, 90, APP) + run(0, 20, APP + 1, cpu=1) + run(30, 80, APP + 2, cpu=1)
    trace += call(0, 25, APP + 1, "sleepy", call(0, 15, APP + 1, "busy"))
    rows = [(row["name"], row["cpu_ns"], row["top_slice"]) for row in result(trace)["threads"]]
    assert rows == [("RenderThread", 50 * MS, None), ("worker", 20 * MS, "busy")]
    assert len(result(trace, "--top", 1)["threads"]) == 1


def test_contention_counts_once_and_names_the_owner_and_both_methods():
    trace = processes() + contention(10, 40, APP, APP + 1, owner="pool (2)")
    trace += contention(50, 90, APP + 2, APP) + call(5, 40, APP + 1, "load")
    found = result(trace)
    (wait,) = found["contention"]
    assert (wait["ts"], wait["dur_ns"]) == (10 * MS, 30 * MS)
    assert (wait["owner"]["thread"], wait["owner"]["tid"]) == ("pool (2)", APP + 1)
    assert (wait["method"], wait["source"]) == ("a.Cache.get", "Cache.java:21")
    assert (wait["owner_method"], wait["owner_slice"]) == ("a.Cache.fill", "load")
    assert found["busiest_threads"][0]["parts_ns"]["lock"] == 30 * MS


def test_a_lock_that_was_never_granted_is_a_finding():
    trace = processes() + begin(10, APP, contention_name("worker", APP + 1)) + run(1, 5010, OTHER)
    assert "still waiting for a lock when the trace ended 5000.0 ms later" in report(trace)


def test_slow_binder_calls_name_the_server_and_what_held_it_up():
    held_up = contention(12, 38, SYSTEM + 1, SYSTEM + 2, owner="android.anim")
    trace = processes() + call(
        0, 50, APP, "onCreate", binder_call(10, 40, APP, SYSTEM + 1, held_up)
    )
    trace += binder_call(60, 65, APP + 1, SYSTEM + 1)
    (row,) = result(trace)["binder"]
    assert (row["dur_ns"], row["server_dur_ns"], row["caller"]) == (30 * MS, 28 * MS, "onCreate")
    assert row["server"]["process"] == "system_server"
    assert row["server_slice"] == "monitor contention with android.anim"


def test_without_a_timeline_a_long_do_frame_is_jank():
    slow = call(20, 60, APP, "Choreographer#doFrame", call(21, 55, APP, "inflate"))
    found = result(processes(30) + call(0, 16, APP, "Choreographer#doFrame") + slow)
    assert [(row["frames"], row["janky"]) for row in found["frames"]] == [(2, 1)]
    assert [(row["dur_ns"], row["slice"]) for row in found["janky_frames"]] == [
        (40 * MS, "inflate")
    ]
    assert found["findings"][0]["kind"] == "jank"


def test_a_jvm_app_with_four_faults():
    def slice_on(track, start, stop, name, inner=b"", **more):
        opening = track_event(start * MS, track, BEGIN, name, **more)
        return opening + inner + track_event(stop * MS, track, END)

    faults = slice_on(1, 0, 200, "App.init") + slice_on(1, 200, 300, "Main Thread Wait")
    faults += slice_on(1, 300, 380, contention_name("loader", 12))
    trace = packet(sequence=1, track_descriptor=dict(uuid=9, process=dict(pid=10, name="java")))
    trace += thread_track(1, 10, 11, "main", vivace=dict(is_main_thread=1))
    trace += thread_track(2, 10, 12, "loader") + slice_on(1, 0, 400, "App.main", faults)
    trace += slice_on(2, 0, 390, "Loader.spin", categories="jvm.resume")
    findings = result(trace)["findings"]
    assert [row["kind"] for row in findings][:4] == ["method", "object_wait", "thread", "lock"]
    for row, culprit in zip(
        findings, ["App.init", "App.main", "Loader.spin", "loader in a.Cache.fill"], strict=False
    ):
        assert culprit in row["text"]
    assert "Loader.spin (calls are resumes)" in report(trace)


def test_calls_that_overlap_without_nesting_count_their_time_once():
    spans = [(0, 10), (5, 10), (12, 8), (30, 5)]
    events = [
        dict(ph="X", name="a", pid=1, tid=1, ts=ts, dur=dur, tts=0, tdur=dur) for ts, dur in spans
    ]
    found = methods(chrome(*events))["a"]
    times = ["wall_ns", "self_ns", "main_thread_ns", "thread_clock_ns", "self_cpu_ns"]
    assert [found[time] for time in times] == [25_000] * 5
    assert (found["calls"], found["thread_count"], found["longest_ns"]) == (4, 1, 10_000)


def test_the_top_of_many_methods_is_that_of_all():
    events = [dict(ph="X", name=f"m{n}", ts=n * 10**4, dur=n * 7919 % 6007) for n in range(6007)]
    top, everything = (result(chrome(*events), "--threshold=0", f"--top={n}") for n in (5, 0))
    assert top["methods"] == everything["methods"][:5] and top["totals"] == everything["totals"]


def test_a_main_thread_that_hangs_to_the_end_is_the_first_finding():
    events = [
        ("B", "main", 0),
        ("B", "quick", 1),
        ("E", "quick", 16),
        ("B", "hang", 20),
        ("i", "z", 9000),
    ]
    trace = chrome(*(dict(ph=ph, name=name, ts=ms * 1000, pid=1, tid=1) for ph, name, ms in events))
    first = result(trace)["findings"][0]
    assert (first["kind"], first["dur_ns"]) == ("unfinished", 8980 * MS)
    assert "was still in 'hang'" in first["text"]


def test_a_process_whose_recording_ends_early_has_not_hung():
    events = [dict(ph="B", name="stop", ts=0, pid=1, tid=1)]
    events.append(dict(ph="X", name="work", ts=0, dur=9 * 10**6, pid=2, tid=2))
    assert [found["kind"] for found in result(chrome(*events))["findings"]].count("unfinished") == 0


def test_processes_of_one_name_are_told_apart_by_their_pids():
    events = [dict(ph="M", name="process_name", pid=pid, args=dict(name="w")) for pid in (7, 8)]
    events += [dict(ph="X", name="a", ts=0, dur=50_000, pid=pid, tid=pid) for pid in (7, 8)]
    text = report(chrome(*events), "--process", "w")
    assert all(f"main thread of w ({pid})" in text and f"w ({pid}) main" in text for pid in (7, 8))
