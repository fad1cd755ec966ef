"""Sets of runs for comparisons. A run is a list of calls, each (name, self ms, callee...)."""

import json
import random

from harness import vivace
from traces import chrome

MS = 1_000_000
STATUS = {"no_regression": 0, "regression": 1, "no_evidence": 3}


def trace_of(calls, rng=None, noise=0.02, scale=1, process=None, worker=()):
    """Chrome JSON. A call's self time may be a pair, of its time on and off the CPU."""
    events = []

    def add(start, tid, name, own, *callees):
        factor = 1000 * scale * (rng.gauss(1, noise) if rng else 1)
        on, off = (round(part * factor) for part in (own if isinstance(own, tuple) else (own, 0)))
        event = dict(ph="X", tid=tid, name=name, ts=start)
        events.append(event)
        end, cpu = start + on + off, on
        for callee in callees:
            end, used = add(end, tid, *callee)
            cpu += used
        event["dur"] = end - start
        if isinstance(own, tuple):
            event.update(tts=start, tdur=cpu)
        return end, cpu

    for tid, roots in (1, calls), (2, worker):
        end = 0
        for root in roots:
            end, _ = add(end, tid, *root)
    names = [dict(ph="M", name="process_name", args=dict(name=process))] if process else []
    return chrome(*names, *events)


def write(folder, traces):
    folder.mkdir(parents=True, exist_ok=True)
    first = len(list(folder.iterdir()))
    for number, trace in enumerate(traces, first):
        data = trace.encode() if isinstance(trace, str) else trace
        (folder / f"{number}.trace").write_bytes(data)


def write_runs(folder, calls, count=10, **options):
    rng = random.Random(folder.name)
    write(folder, [trace_of(calls, rng, **options) for _ in range(count)])


def write_sides(folder, base, test, **options):
    write_runs(folder / "base", base, **options)
    write_runs(folder / "test", test, **options)


def compare(folder, *options, status):
    sides = ["--base", folder / "base", "--test", folder / "test"]
    return vivace("compare", *sides, *options, status=status)


def result(folder, verdict, *options):
    found = json.loads(compare(folder, "--format", "json", *options, status=STATUS[verdict]).stdout)
    assert found["verdict"] == verdict
    return found


def names(rows):
    return [row["name"] for row in rows]


def app(*more, **changed):
    """A dozen methods, with any of their times changed."""
    times = dict(parse=20, draw=30, **{f"step{n}": 4 + n for n in range(8)}) | changed
    steps = [(name, time) for name, time in times.items() if name != "parse"]
    return [("main", 5, ("load", 3, ("parse", times["parse"])), *steps, *more)]
