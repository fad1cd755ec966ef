"""The analyze command's options, errors and output."""

import json
import re

import pytest
from harness import vivace
from scenes import APP, OTHER, analyze, call, processes, report, result
from traces import BEGIN, END, chrome, marker, packet, switch, thread_track, track_event

TWO_APPS = processes() + call(0, 20, APP, "ours") + call(0, 30, OTHER, "theirs")


@pytest.mark.parametrize("process", ["com.example", APP])
def test_a_process_by_name_or_pid(process):
    rows = result(TWO_APPS, "--process", process)["methods"]
    assert [(row["process"], row["name"]) for row in rows] == [("com.example", "ours")]


@pytest.mark.parametrize("typed", ["com.exmaple", "EXAMPLE"])
def test_an_unknown_process_lists_the_nearest(typed):
    done = analyze(TWO_APPS, "--process", typed, status=2)
    assert f"no process '{typed}' in the trace; the nearest are com.example, " in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--threshold", "10"], "needs one of the units"),
        (["--threshold", "-1ms"], "not a duration"),
        (["--top", "-1"], "not a count"),
        (["--top"], "needs a value"),
        (["--format", "xml"], "not text, json, folded or folded-cpu"),
        (["--colour"], "unknown option"),
        (["second.pftrace"], "takes one trace"),
    ],
)
def test_bad_usage(options, complaint):
    assert complaint in analyze(TWO_APPS, *options, status=2).stderr


def test_help():
    assert "--threshold" in vivace("analyze", "--help").stdout


def test_top_zero_means_all():
    trace = b"".join(call(20 * i, 20 * i + 10, APP, f"m{i}") for i in range(70))
    assert len(result(trace)["methods"]) == 50
    assert len(result(trace, "--top", 0)["methods"]) == result(trace)["totals"]["methods"] == 70
    assert "(top 10 of 70)" in report(trace)


def test_a_cut_off_trace_says_so():
    done = analyze((TWO_APPS + call(50, 90, APP, "late"))[:-5], "--format", "json")
    found = json.loads(done.stdout)
    assert found["has_loss"] and found["health"][0]["kind"] == "cut_off"
    assert "truncated" in done.stderr


def test_a_trace_with_no_slices():
    found = result(processes())
    assert [found[key] for key in ["methods", "threads", "contention", "startups"]] == [[]] * 4
    assert "Nothing stands out" in report(processes())


def test_names_stay_text():
    name = b'a\x1b[2J\r\n\t\x00"\\{name}%s\xff\xc2\x9b\xe4\xb8\xad'
    trace = packet(sequence=1, track_descriptor=dict(uuid=9, process=dict(pid=1, name=name)))
    trace += (
        thread_track(1, 1, 2, name) + track_event(0, 1, BEGIN, name) + track_event(10**8, 1, END)
    )
    trace += track_event(10**8, 1, BEGIN, name)
    text = analyze(trace).stdout + analyze(trace, "--process", "\x1b", status=2).stderr
    assert text.replace("\n", "").isprintable()
    assert r'a\x1b[2J\x0d\x0a\x09\x00"\{name}%s\xff\x9b中' in text
    assert result(trace)["methods"][0]["name"] == name.decode(errors="replace")


def test_columns_align_around_wide_and_long_names():
    names = ["短い", "plain", "x" * 500]
    events = [dict(ph="X", name="work", ts=0, dur=20000, tid=2 + i) for i in range(3)]
    events += [
        dict(ph="M", name="thread_name", tid=2 + i, args=dict(name=name))
        for i, name in enumerate(names)
    ]
    table = analyze(chrome(*events)).stdout.split("Background threads")[1].split("\n\n")[0]
    rows = [re.sub("[短い]", "..", row) for row in table.splitlines()[2:]]
    assert len(rows) == 3 and len({row.index("work") for row in rows}) == 1
    assert max(map(len, rows)) < 100


def test_ties_are_ordered_by_name_on_every_run():
    names = [f"m{i * 7919 % 20000}" for i in range(20000)]
    trace = chrome(
        *(dict(ph="X", name=name, ts=i * 20000, dur=10000) for i, name in enumerate(names))
    )
    assert [row["name"] for row in result(trace)["methods"]] == sorted(names)[:50]
    assert analyze(trace).stdout == analyze(trace).stdout


def test_durations_near_the_limit_do_not_overflow():
    longest = dict(ph="X", name="long", ts=-4e15, dur=4.5e15)
    trace = chrome(*({**longest, "tid": tid} for tid in range(1, 5)))
    assert result(trace)["methods"][0]["wall_ns"] == 2**63 - 1
    assert "long" in report(trace)


def test_a_recorded_program_is_the_subject_and_not_what_ran_beside_it():
    listed = [dict(pid=10, cmdline="./out/app"), dict(pid=20, cmdline="/bin/compiler")]
    tree = dict(processes=listed, threads=dict(tid=21, tgid=20, name="busy"))
    trace = packet(timestamp=0, process_tree=tree) + marker(1, 10, "B|10|work")
    trace += switch(1, 0, 21) + switch(10**8, 21, 0) + marker(10**8, 10, "E|10")
    assert "compiler" not in analyze(trace).stdout
    assert "thread busy of /bin/compiler" in analyze(trace, "--all").stdout
    assert [row["name"] for row in result(trace, "--process", "app")["methods"]] == ["work"]
