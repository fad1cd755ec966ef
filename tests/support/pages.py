"""Traces for the HTML report, and the data that a page holds."""

import json
import re

from scenes import APP, analyze, call, contention, launch, processes, run
from traces import chrome, thread_track, track_event

HOSTILE_NAMES = [
    b"</script><script>window.hacked=1</script>",
    b"<!--<script>",
    b"<img src=x onerror=window.hacked=1>",
    b"\"'`&amp;\\",
    b"two\nlines;x",
    b"stray \xff\xc0 bytes",
    "evil\u202egnp.exe".encode(),
    b'{"data": null}',
    b"__proto__",
]


def write_page(folder, trace, *options):
    path = folder / "report.html"
    analyze(trace, "--html", path, *options)
    return path


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(), re.DOTALL)[1])


def slow_start():
    """A cold start from 10 to 210 ms, and one more call after it."""
    parse = call(30, 70, APP, "Config.parse", call(40, 50, APP, "Json.read"))
    wait = contention(120, 180, APP, APP + 1)
    return (
        processes(33)
        + launch(10, 210)
        + run(5, 120, APP)
        + run(180, 400, APP)
        + run(100, 185, APP + 1, cpu=1)
        + call(20, 90, APP, "bindApplication", parse, call(70, 85, APP, "Db.open"))
        + call(90, 110, APP, "activityStart")
        + call(110, 205, APP, "activityResume", wait)
        + call(105, 182, APP + 1, "Cache.fill")
        + call(300, 330, APP, "Later.work")
    )


def hostile():
    """Each name is that of a thread, and of a slice on it and on the main thread."""
    trace = thread_track(99, 7, 7, "main")
    for at, name in enumerate(HOSTILE_NAMES):
        trace += thread_track(at + 1, 7, at + 8, name)
        for track in at + 1, 99:
            trace += track_event(at * 10**8, track, 1, name)
            trace += track_event(at * 10**8 + 5 * 10**7, track, 2)
    return trace


def flat_trace(names, dur_of):
    """One call of each name, under one caller. Times are microseconds."""
    events, ts = [], 0
    for number, name in enumerate(names):
        events.append(dict(ph="X", name=name, ts=ts, dur=dur_of(number), pid=1, tid=1))
        ts += dur_of(number)
    return chrome(dict(ph="X", name="caller", ts=0, dur=ts + 5, pid=1, tid=1), *events)


def _one_run(steps):
    """The steps follow each other inside App.start, and then it waits for a lock."""
    at, inner = 20, b""
    for name, ms in steps.items():
        inner += call(at, at + ms, APP, name)
        at += ms
    inner += contention(at, at + 4, APP, APP + 1)
    scheduling = run(5, at, APP) + run(at + 4, 900, APP)
    return (
        processes(33) + launch(10, at + 10) + scheduling + call(15, at + 5, APP, "App.start", inner)
    )


def write_runs(folder, culprit="Config.parse"):
    """Seven runs a side, one with a spike; returns the arguments that compare them."""
    for side, steps in [
        ("base", {culprit: 20, "Db.open": 30, "Old.cleanup": 6}),
        ("test", {culprit: 35, "Db.open": 30}),
    ]:
        (folder / side).mkdir()
        for number, noise in enumerate([0, 1, -1, 0, 60, 0, -1]):
            noisy = steps | {culprit: steps[culprit] + noise, "View.draw": 40 + number % 2}
            (folder / side / f"{number}.pftrace").write_bytes(_one_run(noisy))
    return ["--base", folder / "base", "--test", folder / "test"]
