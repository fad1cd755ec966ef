"""Writes a trace of a busy phone, with something in it for every module that is timed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from traces import packet  # type: ignore[import-not-found]

APPS, CPUS, SERVER = 8, 8, 900
FRAME_NS, FRAMES_PER_LAUNCH = 16_000_000, 50

Event = tuple[int, int, dict[str, Any]]  # the time, the thread and the payload


def pid_of(app: int) -> int:
    return 1000 + 10 * app


def mark(ts: int, tid: int, letter: str, text: str = "") -> Event:
    return ts, tid, {"print": {"buf": f"{letter}|{tid // 10 * 10}|{text}"}}


def span(tid: int, name: str, start: int, end: int) -> list[Event]:
    return [mark(start, tid, "B", name), mark(end, tid, "E")]


def run(tid: int, start: int, end: int) -> list[Event]:
    came = {"prev_pid": 0, "prev_state": 0, "next_pid": tid}
    left = {"prev_pid": tid, "prev_state": 1, "next_pid": 0}
    return [(start, 0, {"sched_switch": came}), (end, tid, {"sched_switch": left})]


def frame_events(vsync: int, ts: int, pid: int) -> Iterator[Event]:
    step = FRAME_NS // 16
    yield from run(pid, ts + 1, ts + 3 * step) + run(pid, ts + 4 * step, ts + 6 * step)
    yield from span(pid, f"Choreographer#doFrame {vsync}", ts + step, ts + 5 * step)
    for at in range(1, 5):
        yield from span(
            pid, "inflate" if at == 2 else "draw", ts + at * step + 9, ts + at * step + 99
        )
    yield from run(pid + 1, ts + 7 * step, ts + 11 * step)
    yield from span(pid + 1, f"DrawFrames {vsync}", ts + 8 * step, ts + 10 * step)
    yield mark(ts + 2, pid, "C", f"Heap size (KB)|{4000 + vsync % 10 * 300}")
    yield ts + 3, pid, {"f313": {"f1": vsync % 2, "f2": 4096 * (vsync % 997)}}
    for at in range(4):
        power = {"state": 300_000 * (1 + (vsync + at) % 5), "cpu_id": pid // 10 % CPUS}
        yield ts + 4 * at * step + 5, 0, {"cpu_frequency": power}
    if vsync % 10 == 0:
        yield from run(pid + 2, ts + 12 * step, ts + 15 * step)
        yield from span(
            pid + 2, "Background young concurrent copying GC", ts + 13 * step, ts + 14 * step
        )


def launch_events(number: int, ts: int, app: int) -> Iterator[Event]:
    pid, end = pid_of(app), ts + FRAME_NS * FRAMES_PER_LAUNCH // 2
    yield mark(ts, SERVER, "S", f"launchingActivity#{number}|0")
    yield mark(end, SERVER, "F", f"launchingActivity#{number}|0")
    yield mark(end + 1, SERVER, "I", f"launchingActivity#{number}:completed:com.app{app}")
    yield from span(pid, "activityResume", ts + 10, ts + 20)
    yield from span(pid, "reportFullyDrawn() for Main", end + 10, end + 20)
    yield end + 30, SERVER, {"f326": {"f2": number % 10 * 100, "f3": pid}}
    if number % 20 == 0:
        yield mark(end + 40, SERVER, "C", f"ErrorId:com.app{app} {pid}#{number}|1")
        yield mark(end + 50, SERVER, "C", f"Subject(for ErrorId {number}):executing service a/.B|1")


def timeline(vsync: int, ts: int, pid: int) -> Iterator[bytes]:
    for cookie, kind in enumerate(["expected_surface", "actual_surface"], 2 * vsync):
        frame = {
            "cookie": cookie,
            "token": vsync,
            "display_frame_token": vsync,
            "pid": pid,
            "layer_name": "main#1",
        }
        yield packet(timestamp=ts, frame_timeline={kind: frame})
        yield packet(timestamp=ts + FRAME_NS - 1, frame_timeline={"end": {"cookie": cookie}})


def write(path: Path, launches: int) -> None:
    processes = [{"pid": pid_of(app), "ppid": 1, "cmdline": f"com.app{app}"} for app in range(APPS)]
    processes.append({"pid": SERVER, "ppid": 1, "cmdline": "system_server"})
    with path.open("wb") as file:
        file.write(packet(timestamp=1, process_tree={"processes": processes}))
        for number in range(1, launches + 1):
            app, first = number % APPS, number * FRAMES_PER_LAUNCH
            events = list(launch_events(number, first * FRAME_NS - 100, app))
            for vsync in range(first, first + FRAMES_PER_LAUNCH):
                events += frame_events(vsync, vsync * FRAME_NS, pid_of(app))
                file.writelines(timeline(vsync, vsync * FRAME_NS, pid_of(app)))
            events.sort(key=lambda event: event[0])
            bundle = [{"timestamp": ts, "pid": tid, **payload} for ts, tid, payload in events]
            file.write(packet(ftrace_events={"cpu": app, "event": bundle}))
