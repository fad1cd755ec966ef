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
