"""usage: devices.py sqlite|postgres TRACE

Uploads packages of this trace as devices do, each over a new TLS connection, and prints the figures
as JSON. CPU time and memory are those of the server and its children, without the back end's.
"""

import contextlib
import http.client
import json
import os
import ssl
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import BUILD, SCRATCH, run_once
from packages import hex_id, pack, package_of, seal
from server_backends import Postgres, Seaweed, Shared

from server import Server

PACKAGES, DEVICES, OFFERED_PER_SECOND = 600, 16, 55
WORKERS = ("--workers", 2 * len(os.sched_getaffinity(0)))  # the default
LONGEST_FRAME = """INCLUDE PERFETTO MODULE slices.with_context;
SELECT pid, ts, dur FROM thread_slice WHERE is_main_thread AND depth = 0
ORDER BY name GLOB 'Choreographer#doFrame*' DESC, dur DESC LIMIT 1"""


def family_of(pid: int) -> list[int]:
    with contextlib.suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [pid, *(member for child in children for member in family_of(int(child)))]
    return []


def total_of(root: int, file: str, figure: Callable[[str], float]) -> float:
    total = 0.0
    for pid in family_of(root):
        with contextlib.suppress(OSError):
            total += figure(Path(f"/proc/{pid}/{file}").read_text())
    return total


def cpu_seconds(stat: str) -> float:
    """Its own and its ended children's, in user and system mode."""
    return sum(map(int, stat.rpartition(")")[2].split()[11:15])) / os.sysconf("SC_CLK_TCK")


def resident_mb(statm: str) -> float:
    return int(statm.split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Phase:
    """Restarts the server with these options, and watches it until the block ends."""

    def __init__(self, server: Server, *options: object) -> None:
        server.restart(*options)
        self.pid: int = server.process.child.pid
        self.peak_mb, self.has_ended = 0.0, threading.Event()

    def watch(self) -> None:
        while not self.has_ended.wait(0.05):
            self.peak_mb = max(self.peak_mb, total_of(self.pid, "statm", resident_mb))

    def __enter__(self) -> "Phase":
        threading.Thread(target=self.watch).start()
        self.start = time.perf_counter()
        return self

    def __exit__(self, *failure: object) -> None:
        self.rate = PACKAGES / (time.perf_counter() - self.start)
        self.cpu_ms = total_of(self.pid, "stat", cpu_seconds) * 1000 / PACKAGES
        self.has_ended.set()


def make_bodies(server: Server, trace: Path, batch: str) -> list[bytes]:
    row = run_once([BUILD / "vivace", "query", trace, LONGEST_FRAME]).output.splitlines()[1]
    pid, ts, dur = map(int, row.split(","))
    content = trace.read_bytes()
    packages = (
        package_of((batch, number), content, [(ts, dur)], pid=pid, device_id=hex_id(number))
        for number in range(PACKAGES)
    )
    return [seal(pack(files), server.public_key) for files in packages]


def upload_all(server: Server, bodies: list[bytes], per_second: float) -> list[float]:
    """Returns the milliseconds that each took, sorted."""
    tls, start = ssl.create_default_context(cafile=server.policy["ca_file"]), time.perf_counter()
    headers = {"Authorization": f"Bearer {server.tokens['upload']}"}

    def upload(number: int) -> float:
        time.sleep(max(start + number / per_second - time.perf_counter(), 0))
        sent = time.perf_counter()
        connection = http.client.HTTPSConnection("127.0.0.1", server.process.port, context=tls)
        with contextlib.closing(connection):
            connection.request("POST", "/v1/packages", bodies[number], headers)
            if (answer := connection.getresponse()).status != 201:
                raise SystemExit(f"an upload was refused: {answer.read()!r}")
        return (time.perf_counter() - sent) * 1000

    with ThreadPoolExecutor(DEVICES) as devices:
        return sorted(devices.map(upload, range(len(bodies))))


def count(server: Server, condition: str) -> int:
    return int(server.sql(f"SELECT COUNT(*) FROM packages WHERE {condition}")[0][0])


def await_none(server: Server, condition: str) -> None:
    while count(server, condition):
        time.sleep(0.1)


def database_kb(server: Server) -> float:
    size = "page_count * page_size FROM pragma_page_count, pragma_page_size"
    if server.backend.options:
        size = "pg_database_size(current_database())"
    return float(server.sql(f"SELECT {size}")[0][0]) / 1000


def measure(server: Server, trace: Path) -> dict[str, float]:
    empty_kb = database_kb(server)
    bodies = make_bodies(server, trace, "both")
    with Phase(server, *WORKERS) as both:
        latencies = upload_all(server, bodies, OFFERED_PER_SECOND)
        analysed = count(server, "state = 'analysed'")
    await_none(server, "state = 'queued'")

    server.sql("UPDATE packages SET received_ms = received_ms - 8 * 86400000")
    server.sql("UPDATE sweeps SET last_ms = 0")
    with Phase(server, "--workers", 0) as expiring:
        await_none(server, "has_log = 1")

    bodies = make_bodies(server, trace, "apart")
    with Phase(server, "--workers", 0) as accepting:
        upload_all(server, bodies, float("inf"))
    with Phase(server, *WORKERS) as analysing:
        await_none(server, "state = 'queued'")
    if count(server, "state = 'analysed'") != 2 * PACKAGES:
        raise SystemExit("some packages were set aside")
    return {
        "both at once: accepted a second": both.rate,
        "both at once: analysed a second": both.rate * analysed / PACKAGES,
        "both at once: median upload, ms": latencies[PACKAGES // 2],
        "both at once: 99th percentile, ms": latencies[PACKAGES * 99 // 100],
        "only accepting, a second": accepting.rate,
        "only analysing, a second": analysing.rate,
        "only expiring logs, a second": expiring.rate,
        "CPU to accept one, ms": accepting.cpu_ms,
        "CPU to analyse one, ms": analysing.cpu_ms,
        "CPU to expire one log, ms": expiring.cpu_ms,
        "peak memory, MB": max(each.peak_mb for each in (both, expiring, accepting, analysing)),
        "one package, KB": len(bodies[0]) / 1000,
        "one package's rows, KB": (database_kb(server) - empty_kb) / (2 * PACKAGES),
    }


def main() -> None:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=SCRATCH)))
        back_end = None
        if sys.argv[1] == "postgres":
            back_end = Shared(stack.enter_context(Postgres()), stack.enter_context(Seaweed()))
        server = stack.enter_context(Server(folder, backend=back_end, build=BUILD))
        print(json.dumps(measure(server, Path(sys.argv[2]))))


if __name__ == "__main__":
    main()
