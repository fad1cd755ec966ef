"""How long the dashboard's questions take at a million incidents, on each back end."""

import contextlib
import importlib
import math
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from measure import BUILD, ROOT, SCRATCH, Options, print_header, print_row, verdict

sys.path.append(str(ROOT / "tests/support"))
harness, backends = map(importlib.import_module, ["server", "server_backends"])
packages, traces = map(importlib.import_module, ["packages", "traces"])

INCIDENTS, DAYS, VERSIONS, DAY_MS = 1_000_000, 90, 40, 86_400_000
TARGET_MS = 100
NEWEST, PREVIOUS = f"8.{VERSIONS - 1}.0", f"8.{VERSIONS - 2}.0"
# How many values each label has. The nth is 1/n as common as the first.
VALUES = {"preset": 3, "trigger": 6, "page": 200, "scenario": 50, "device": 5000, "cause": 10_000}
PACKAGE_COLUMNS = "number, id, app, device_id, received_ms, bytes, state"
INCIDENT_COLUMNS = """package, app, change, received_ms, app_version, preset, trigger_name, page,
    scenario, device, cause, is_strong, duration_ns, window_ns, metrics"""
STRONG, DURATION = 11, 12  # places among those

Row = tuple[Any, ...]


def value(label: str, rank: int) -> str:
    return f"running:in com.example.Class{rank}.work" if label == "cause" else f"{label} {rank}"


def make_incidents() -> list[Row]:
    """They arrive evenly, mostly from the latest few versions. One in ten is weak."""
    chance, now_ms, rows = random.Random(1), int(time.time() * 1000), []
    labels = [
        chance.choices(
            [value(label, rank) for rank in range(count)],
            [1 / (rank + 1) for rank in range(count)],
            k=INCIDENTS,
        )
        for label, count in VALUES.items()
    ]
    for number, own in enumerate(zip(*labels, strict=True), 1):
        share = (number - 1) / INCIDENTS
        version = max(int(share * VERSIONS) - int(chance.expovariate(0.5)), 0)
        received_ms = now_ms - int((1 - share) * DAYS * DAY_MS)
        duration_ns = int(chance.lognormvariate(17.5, 0.7))
        metrics = f"decode_ms={duration_ns / 3e6} slow_frames={3 + number % 9}"
        head = (number, packages.APP, number, received_ms, f"8.{version}.0")
        rows.append((*head, *own, int(chance.random() > 0.1), duration_ns, 10**10, metrics))
    return rows


def package_rows(incidents: list[Row]) -> Iterator[Row]:
    for number, app, _, received_ms, *_ in incidents:
        yield number, f"{number:032x}", app, f"{number // 3:032x}", received_ms, 400_000, "analysed"


def load_sqlite(server: Any, incidents: list[Row]) -> None:
    with contextlib.closing(sqlite3.connect(server.data / "vivace.sqlite")) as db, db:
        for table, columns, rows in [
            ("packages", PACKAGE_COLUMNS, package_rows(incidents)),
            ("incidents", INCIDENT_COLUMNS, iter(incidents)),
        ]:
            places = ", ".join("?" for _ in columns.split(","))
            db.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places})", rows)


def load_postgres(server: Any, incidents: list[Row]) -> None:
    with backends.psycopg.connect(server.backend.options[1]) as db:
        db.execute("SET session_replication_role = replica")  # spares a million checks of a key
        for table, columns, rows in [
            ("packages", PACKAGE_COLUMNS, package_rows(incidents)),
            ("incidents", INCIDENT_COLUMNS, iter(incidents)),
        ]:
            with db.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        db.execute(f"ALTER TABLE packages ALTER number RESTART {INCIDENTS + 1}")
    server.sql("ANALYZE")


def upload_latest(server: Any) -> str:
    """Real packages for the comparison, with more methods than a saved run keeps."""
    chance, (trace, frames) = random.Random(2), packages.janky_trace()
    for number in range(60):
        own, now = trace + traces.thread_track(3, packages.PID, packages.PID + 1), packages.START
        for method in range(300):
            own += traces.track_event(now, 3, traces.BEGIN, f"com.example.Class{method}.work")
            now += chance.randrange(300_000, 330_000)
            own += traces.track_event(now, 3, traces.END)
        labels = {"trace_preset": value("preset", 0), "trigger": value("trigger", 0)}
        version = NEWEST if number % 2 else PREVIOUS
        files = packages.package_of(number, own, frames, app_version=version, **labels)
        package_id: str = server.upload(files)
    server.drain()
    server.sql(f"UPDATE incidents SET window_ns = {10**10} WHERE package > {INCIDENTS}")
    return package_id


def questions(package_id: str) -> dict[str, list[str]]:
    """Each is asked with no filter, a broad one, a narrow one and one that nothing passes."""
    month = {"from": int(time.time()) - 30 * DAY_MS // 1000}
    narrow = {"page": value("page", 3), "device": value("device", 10), **month}
    filters = [{}, {"trigger": value("trigger", 0), **month}, narrow, narrow | {"cause": "none"}]

    def filtered(*paths: str) -> list[str]:
        return [f"{path}&{urlencode(each)}".rstrip("&") for path in paths for each in filters]

    return {
        "a page of packages": filtered("packages?limit=50", "packages?evidence=weak&cursor=5000"),
        "one device's packages": [f"packages?device_id={1234:032x}"],
        "labels": filtered(f"labels?app={packages.APP}"),
        "percentiles": filtered(
            *(f"percentiles?by={label}" for label in ["app_version", *VALUES]),
            "percentiles?metric=slow_frames",
        ),
        "causes": filtered("causes?limit=50", f"causes?only_new=true&app_version={NEWEST}"),
        "trends": filtered("trends?by=app_version", "trends?interval=hour&by=cause"),
        "version against version": filtered(
            f"compare?base={PREVIOUS}&test={NEWEST}",
            f"compare?base={PREVIOUS}&test={NEWEST}&format=html",
        ),
        "one incident, and its report": [f"packages/{package_id}", f"packages/{package_id}/report"],
    }


def time_ms(server: Any, path: str) -> float:
    start = time.perf_counter()
    answer = server.call("GET", f"/v1/{path}")
    if answer.status != 200:
        raise SystemExit(f"{path}: {answer.body}")
    return (time.perf_counter() - start) * 1000


def is_exact(server: Any, incidents: list[Row]) -> bool:
    durations = sorted(row[DURATION] for row in incidents if row[STRONG])
    found = server.get("/v1/percentiles")["all"]
    return found["count"] == len(durations) and all(
        found[f"p{percent}"] == durations[math.ceil(len(durations) * percent / 100) - 1]
        for percent in (50, 90, 95, 99)
    )


def resident_mb(server: Any) -> float:
    pages = Path(f"/proc/{server.process.child.pid}/statm").read_text().split()[1]
    return int(pages) * 4096 / 1e6


def measure(server: Any, incidents: list[Row], runs: int) -> dict[str, float]:
    server.process.stop()
    (load_postgres if server.backend.options else load_sqlite)(server, incidents)
    server.sql(f"INSERT INTO fleets (app, changes) VALUES ('{packages.APP}', {INCIDENTS})")
    server.process.start()
    figures = {"the first answer after a start, s": time_ms(server, "labels") / 1000}
    if not is_exact(server, incidents):
        raise SystemExit("the percentiles are wrong")
    for name, paths in questions(upload_latest(server)).items():
        medians = [statistics.median(time_ms(server, path) for _ in range(runs)) for path in paths]
        figures[f"{name}, ms"] = max(medians)
    return figures | {"the server's memory, MB": resident_mb(server)}


def measure_on(name: str, incidents: list[Row], runs: int) -> dict[str, float]:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=SCRATCH)))
        backend = None
        if name == "PostgreSQL":
            parts = map(stack.enter_context, [backends.Postgres(), backends.Seaweed()])
            backend = backends.Shared(*parts)
        server = harness.Server(folder, backend=backend, build=BUILD)
        return measure(stack.enter_context(server), incidents, runs)


def run(options: Options) -> bool:
    names = [name for name in ("SQLite", "PostgreSQL") if options.only in f"queries on {name}"]
    if not names:
        return True
    incidents = make_incidents()
    results = [measure_on(name, incidents, options.runs) for name in names]
    print_header(f"The slowest at {INCIDENTS:,} incidents", *names, f"Target: {TARGET_MS} ms")
    missed = False
    for row in results[0]:
        figures = [result[row] for result in results]
        is_met = max(figures) <= TARGET_MS or not row.endswith("ms")
        print_row(row, *(f"{each:.1f}" for each in figures), verdict(is_met) * row.endswith("ms"))
        missed |= not is_met
    return not missed
