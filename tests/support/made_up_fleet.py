"""Three weeks of an app's incidents, in which version 8.13.0 brings a wait for a lock."""

import random
import time
from dataclasses import dataclass

from packages import MS, hex_id, package_of
from scenes import APP, SYSTEM, binder_call, call, contention, processes, run

DAY_S, DAYS = 86400, 21
DEVICES = {"Acme One": 1.0, "Acme One Pro": 0.8, "Acme Lite": 1.7, "Bolt 5": 1.2}  # slowness


def working(name):
    return lambda start, stop: run(start - 1, stop + 1, APP) + call(start, stop, APP, name)


def waiting(wait):
    def scene(start, stop):
        around = run(start - 1, start + 1, APP) + run(stop - 1, stop + 1, APP)
        return around + wait(start, stop)

    return scene


def for_the_lock(start, stop):
    owner = run(start, stop, APP + 1, cpu=1) + call(start, stop, APP + 1, "Cache.fill")
    return owner + call(
        start, stop, APP, "Cache.get", contention(start + 1, stop - 1, APP, APP + 1)
    )


def for_the_system(start, stop):
    inside = call(start + 2, stop - 2, SYSTEM + 1, "AIDL::java::IPackageManager::getInfo::server")
    return call(
        start, stop, APP, "Share.prepare", binder_call(start, stop, APP, SYSTEM + 1, inside)
    )


# Each has its scene, its page, its usual milliseconds and its weight.
PROBLEMS = {
    "decode": (working("Image.decode"), "Feed", 38, 9),
    "inflate": (working("Layout.inflate"), "Profile", 30, 5),
    "parse": (working("Json.parse"), "Search", 52, 2),
    "binder": (waiting(for_the_system), "Feed", 45, 3),
    "lock": (waiting(for_the_lock), "Feed", 90, 9),
}


@dataclass
class Incident:
    number: int
    received_s: int
    problem: str
    version: str
    device: str
    ms: int
    is_weak: bool

    def package(self):
        scene, page, *_ = PROBLEMS[self.problem]
        start, stop = 1000, 1000 + self.ms
        trace = processes() + call(start - 1, stop + 1, APP, "Frame", scene(start, stop))
        trace += run(stop + 20, stop + 21, APP) + call(stop + 20, stop + 21, APP, "Frame")
        return package_of(
            self.number,
            trace + (b"\x0a\x7f\x40" if self.is_weak else b""),
            [((start - 1) * MS, (self.ms + 2) * MS)],
            app_version=self.version,
            page=page,
            device_model=self.device,
            device_id=hex_id(self.number % 40),
        )


def incidents(count=300):
    """The oldest first. They end at midnight, so each day has the same ones at any hour."""
    rng, end = random.Random(1), int(time.time()) // DAY_S * DAY_S
    for number in range(count):
        day = DAYS * ((number + rng.random()) / count) ** 0.85
        adopted = day - rng.expovariate(1 / 2)
        version = "8.13.0" if adopted > 14 else "8.12.0" if adopted > 5 else "8.11.2"
        names = [name for name in PROBLEMS if name != "lock" or version == "8.13.0"]
        [problem] = rng.choices(names, [PROBLEMS[name][3] for name in names])
        device = rng.choice(list(DEVICES))
        ms = max(round(PROBLEMS[problem][2] * DEVICES[device] * rng.lognormvariate(0, 0.2)), 18)
        received_s = end - round((DAYS - day) * DAY_S)
        yield Incident(number, received_s, problem, version, device, ms, rng.random() < 0.07)


def upload_backdated(server, fleet):
    server.restart("--workers", 0)
    times = "".join(
        f" WHEN '{server.upload(each.package())}' THEN {each.received_s * 1000}" for each in fleet
    )
    server.sql(f"UPDATE packages SET received_ms = CASE id{times} END")
    server.restart()
    server.drain()
