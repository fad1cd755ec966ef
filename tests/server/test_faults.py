"""Kills, full disks and restarts under load."""

import contextlib
import http.client
import itertools
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import require
from packages import APP, TRACE, hex_id, pack, package, seal
from tracing_service import eventually

from server import Process, Server

KILLS = 100
HASTY = ("--workers", 1, "--lease-seconds", 1, "--sweep-seconds", 0.2, "--min-free-mb", 0)
DEVICES = 4


def package_number(number):
    return package(number, slow_ms=20 + number / 100)


def await_rise(counter, count):
    """Patience is for each step, since a store that is in trouble answers slowly."""
    start = counter()
    for step in range(count):
        eventually(lambda step=step: counter() > start + step)


class Load(contextlib.AbstractContextManager):
    """Devices that upload without pause. As real ones do, each tries a package until it is
    acknowledged and never after, so nothing can make up for one that the server then loses."""

    def __init__(self, server, ports):
        self.server, self.ports = server, ports
        self.numbers, self.acknowledged, self.created, self.failures = itertools.count(), [], [], 0
        self.has_ended, self.is_abandoned = threading.Event(), False
        self.threads = ThreadPoolExecutor(DEVICES)
        self.devices = [self.threads.submit(self.upload_all) for _ in range(DEVICES)]

    def upload_all(self):
        while not self.has_ended.is_set():
            number = next(self.numbers)
            chance = random.Random(number)
            while not self.is_abandoned and not self.try_upload(number, chance.choice(self.ports)):
                self.failures += 1
                time.sleep(0.05)

    def try_upload(self, number, port):
        body = seal(pack(package_number(number)), self.server.public_key)
        try:
            answer = self.server.post(body, hex_id(number), port=port)
        except (OSError, http.client.HTTPException):
            return False
        assert answer.status in (200, 201, 503, 507), answer.body
        self.created += [number] * (answer.status == 201)
        self.acknowledged += [number] * (answer.status < 300)
        return answer.status < 300

    def await_progress(self, count=10):
        await_rise(lambda: len(self.acknowledged), count)

    def await_failures(self):
        await_rise(lambda: self.failures, 2 * DEVICES)

    def __exit__(self, failure, *details):
        self.is_abandoned = failure is not None
        self.has_ended.set()
        for device in self.devices:
            device.result()


def assert_each_counts_once(server, load):
    while waiting := server.sql("SELECT COUNT(*) FROM jobs")[0][0]:
        eventually(lambda: server.sql("SELECT COUNT(*) FROM jobs")[0][0] < waiting)
    expected = sorted((hex_id(number), "analysed") for number in load.acknowledged)
    assert sorted(server.sql("SELECT id, state FROM packages")) == expected
    assert len(set(load.created)) == len(load.created)
    assert server.get("/v1/packages", app=APP)["total"] == len(expected)
    (cause,) = server.get("/v1/causes", app=APP)["causes"]
    assert cause["count"] == len(expected)
    for number in load.acknowledged:
        trace = server.call("GET", f"/v1/packages/{hex_id(number)}/files/{TRACE}").body
        assert trace == package_number(number)[TRACE]

    server.sql("UPDATE loose_blobs SET due_ms = 0")
    eventually(lambda: not server.sql("SELECT * FROM loose_blobs"))
    assert set(server.blobs()) == {name for (name,) in server.sql("SELECT blob FROM packages")}
    assert not [*server.data.glob("scratch/*"), *server.data.glob("blobs/*/*.draft")]
    print(f"{len(expected)} packages, {load.failures} failed tries")


@pytest.mark.heavy
def test_kills_of_servers_and_workers(tmp_path, backend):
    chance = random.Random(8)
    with Server(tmp_path, *HASTY, backend=backend) as server:
        servers = [server.process, Process(server, "run", *HASTY).start()]
        workers = [Process(server, "work", *HASTY[:-2]).start() for _ in range(2)]
        with Load(server, [each.port for each in servers]) as load:
            for kill in range(1, KILLS + 1):
                load.await_progress(chance.randint(1, 10))
                # Now and then all at once, which for SQLite is a restart of the database.
                victims = [chance.choice(servers + workers)] if kill % 10 else servers + workers
                for victim in victims:
                    victim.kill()
                for victim in [victim.launch() for victim in victims]:
                    victim.await_ready()
        assert load.failures
        assert_each_counts_once(server, load)


@pytest.mark.heavy
def test_restarts_of_postgresql_and_of_the_store(tmp_path, shared):
    with Server(tmp_path, *HASTY, backend=shared) as server:
        with Load(server, [server.process.port]) as load:
            for mode in ["immediate", "fast", "immediate"]:
                load.await_progress()
                shared.postgres.stop(mode)
                try:
                    load.await_failures()
                    server.get("/healthz", None, status=503)
                finally:
                    shared.postgres.start()
            load.await_progress()
            shared.seaweed.stop()
            try:
                load.await_failures()
            finally:
                shared.seaweed.start()
            load.await_progress()
        assert_each_counts_once(server, load)


@pytest.mark.heavy
def test_the_first_call_after_a_restart_of_postgresql_succeeds(tmp_path, shared):
    with Server(tmp_path, "--workers", 0, backend=shared) as server:
        server.upload(package("before"))
        shared.postgres.stop("fast")
        shared.postgres.start()
        server.upload(package("after"))


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory(prefix="vivace-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=200m,mode=755", "tmpfs", folder]
        require(subprocess.run(mount, capture_output=True).returncode == 0, "needs root to mount")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextlib.contextmanager
def filled(disk, room):
    """What is left is then used up in the middle of some write."""
    with tempfile.TemporaryFile(dir=disk, buffering=0) as filler:
        with contextlib.suppress(OSError):
            while True:
                filler.write(bytes(1 << 20))
        filler.truncate(filler.tell() - room)
        yield


def assert_survives_a_full_disk(server, disk, rooms, revive=lambda: None):
    with Load(server, [server.process.port]) as load:
        for room in rooms:
            load.await_progress()
            with filled(disk, room):
                load.await_failures()
            revive()
        load.await_progress()
    assert_each_counts_once(server, load)


def test_a_full_disk_under_sqlite_and_a_folder(tmp_path, small_disk):
    with Server(tmp_path, *HASTY, data=small_disk / "data") as server:
        assert_survives_a_full_disk(server, small_disk, [0, 20_000, 100_000])
        assert server.sql("PRAGMA integrity_check") == [("ok",)]


@pytest.mark.heavy
@pytest.mark.parametrize("part", ["postgres", "seaweed"])
def test_a_full_disk_under_a_shared_part(tmp_path, small_disk, request, part):
    from server_backends import Postgres, Seaweed, Shared

    with {"postgres": Postgres, "seaweed": Seaweed}[part](small_disk) as cramped:
        parts = [
            cramped if name == part else request.getfixturevalue(name)
            for name in ("postgres", "seaweed")
        ]

        # Either may have given up for good, as an operator would find it.
        def restart():
            cramped.stop()
            cramped.start()

        with Server(tmp_path, *HASTY, backend=Shared(*parts)) as server:
            assert_survives_a_full_disk(server, small_disk, [20_000], restart)
