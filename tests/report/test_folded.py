"""Folded stacks, and through them the merged call tree."""

import random

import pytest
from scenes import APP, MS, OTHER, analyze, begin, call, methods, processes, run
from traces import chrome, thread_track, track_event

MAIN = "com.example (200);main (200)"


def folded(trace, *options, kind="folded"):
    lines = analyze(trace, "--format", kind, *options).stdout.split("\n")[:-1]
    stacks = {stack: int(ns) for stack, _, ns in (line.rpartition(" ") for line in lines)}
    assert len(stacks) == len(lines)
    return stacks


def calls_only(stacks):
    return {stack.split(";", 2)[2]: ns for stack, ns in stacks.items()}


def whole(name, ts, dur, tid=1, **more):
    return dict(ph="X", name=name, ts=ts, dur=dur, pid=1, tid=tid, **more)


def test_calls_merge_by_path_and_weigh_their_self_time():
    trace = (
        processes()
        + call(10, 50, APP, "a", call(12, 20, APP, "b 1"), call(20, 30, APP, "b 2"))
        + call(60, 65, APP, "b 3")
        + call(10, 17, APP + 1, "a")
        + call(10, 13, OTHER, "c")
    )
    expected = {
        f"{MAIN};a": 22 * MS,
        f"{MAIN};a;b": 18 * MS,
        f"{MAIN};b": 5 * MS,
        "com.example (200);worker (201);a": 7 * MS,
    }
    assert folded(trace, "--process", "com.example") == expected
    assert folded(trace) == expected | {"com.other (300);main (300);c": 3 * MS}
    assert folded(trace, "--exact-names")[f"{MAIN};a;b_2"] == 10 * MS


def test_cpu_time_comes_from_scheduling():
    scheduling = run(5, 14, APP) + run(25, 60, APP)
    trace = processes() + scheduling + call(10, 50, APP, "a", call(12, 30, APP, "b"))
    assert calls_only(folded(trace, kind="folded-cpu")) == {"a": 22 * MS, "a;b": 7 * MS}


def test_cpu_time_comes_from_the_thread_clock_without_scheduling():
    trace = chrome(whole("a", 0, 10, tts=0, tdur=7), whole("b", 1, 5, tts=1, tdur=2))
    assert calls_only(folded(trace, kind="folded-cpu")) == {"a": 5000, "a;b": 2000}
    assert not analyze(trace, "--format", "folded-cpu").stderr


def test_unknown_cpu_time_is_not_zero():
    done = analyze(chrome(whole("a", 0, 10)), "--format", "folded-cpu", status=3)
    assert not done.stdout and "scheduling data" in done.stderr
    partly = chrome(whole("a", 0, 10, tts=0, tdur=7), whole("b", 20, 5))
    assert "CPU time of some slices" in analyze(partly, "--format", "folded-cpu").stderr


def test_an_unfinished_slice_holds_its_children_and_has_no_time_of_its_own():
    trace = processes() + begin(10, APP, "open") + call(12, 20, APP, "b") + call(90, 99, OTHER, "c")
    assert calls_only(folded(trace)) == {"open;b": 8 * MS, "c": 9 * MS}


def test_other_tracks_count_only_if_no_thread_has_slices():
    fetch = [dict(ph=ph, name="fetch", cat="c", id=1, ts=ts, pid=1) for ph, ts in ["b1", "e9"]]
    assert calls_only(folded(chrome(*fetch))) == {"fetch": 8000}
    assert calls_only(folded(chrome(*fetch, whole("a", 0, 3)))) == {"a": 3000}


@pytest.mark.parametrize(
    "name, frame",
    [
        (b"a;b", r"a\x3bb"),
        (b"a 5\nb;c 7", r"a 5\x0ab\x3bc_7"),
        (b"version 1.5", "version_1.5"),
        (b"# note", r"\x23 note"),
        (b"\xff\x00\x1b[2J", r"\xff\x00\x1b[2J"),
        ("a\u202eb".encode(), r"a\u202eb"),
        (b"</script>\"'", "</script>\"'"),
    ],
)
def test_a_name_stays_one_frame(name, frame):
    trace = thread_track(1, 7, 8, name) + track_event(10, 1, 1, name) + track_event(30, 1, 2)
    [(stack, ns)] = folded(trace).items()
    assert (stack.split(";")[2:], ns) == ([frame], 20)


def test_self_times_agree_with_the_table_of_methods():
    rng = random.Random(6)

    def nested(start, stop, tid, depth):
        cuts = sorted(rng.sample(range(start, stop), min(4, stop - start) // 2 * 2))
        for ts, until in zip(cuts[::2], cuts[1::2], strict=True):
            yield whole(rng.choice("abcde"), ts, until - ts, tid)
            if depth:
                yield from nested(ts, until, tid, depth - 1)

    trace = chrome(*(event for tid in range(1, 9) for event in nested(0, 10**7, tid, 6)))
    by_leaf = dict.fromkeys("abcde", 0)
    for stack, ns in folded(trace).items():
        by_leaf[stack[-1]] += ns
    assert by_leaf == {name: row["self_ns"] for name, row in methods(trace).items()}
