"""The queue, the workers and their children."""

import contextlib
import os
import random
import signal
import time
from pathlib import Path

from harness import RELEASE
from packages import APP, TRACE, package
from traces import BEGIN, END, track_event
from tracing_service import PATIENCE, eventually

from server import Process, Server, descriptors_of


def states(server):
    return {row[0]: row[1:] for row in server.sql("SELECT id, state, reason FROM packages")}


def heavy_package(name):
    files = package(name)
    pair = track_event(1, 2, BEGIN, "Work") + track_event(1, 2, END)
    noise = track_event(1, 2, BEGIN, random.Random(1).randbytes(100_000).hex())  # or it is a bomb
    return files | {TRACE: files[TRACE] + pair * 400_000 + noise}


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_workers_in_other_processes_judge_each_package_once(server):
    server.restart("--workers", 0)
    ids = [server.upload(package(number)) for number in range(30)]
    assert server.metrics()["vivace_queued_packages"] == 30
    for worker in [Process(server, "work").launch() for _ in range(2)]:
        worker.await_ready()
    server.drain()
    assert states(server) == dict.fromkeys(ids, ("analysed", None))
    assert server.get("/v1/packages")["total"] == 30


def test_a_package_counts_once_though_its_lease_runs_out_under_every_worker(server):
    server.restart("--workers", 4, "--lease-seconds", 0.001)
    (nursery,) = children_of(server.process.child.pid)
    os.kill(nursery, signal.SIGSTOP)
    try:
        server.upload(package("held up"))
        eventually(lambda: server.sql("SELECT * FROM jobs WHERE claims >= 4"))
    finally:
        os.kill(nursery, signal.SIGCONT)
    for number in range(19):
        server.upload(package(number))
    server.drain()
    eventually(lambda: server.metrics()['vivace_jobs_total{end="analysed"}'] == 20)
    eventually(lambda: server.metrics()["vivace_judge_seconds_count{}"] >= 23)
    assert server.get("/v1/packages")["total"] == 20


def test_a_job_waits_for_the_lease_of_a_worker_that_died(server):
    server.restart("--workers", 0)
    taken, free = server.upload(package("taken")), server.upload(package("free"))
    first = "package = (SELECT MIN(package) FROM jobs)"
    server.sql(f"UPDATE jobs SET due_ms = due_ms + 3600000, claims = 50 WHERE {first}")
    server.restart()
    eventually(lambda: states(server)[free][0] == "analysed")
    assert states(server)[taken][0] == "queued"
    server.sql("UPDATE jobs SET due_ms = due_ms - 3600000")
    server.drain()
    assert states(server)[taken] == ("analysed", None)


def test_a_trace_that_is_none_is_kept_aside_with_its_reason(server):
    bad = server.upload(package("bad") | {TRACE: b"\x00\x01 this is no trace"})
    good = server.upload(package("good"))
    server.drain()
    assert states(server)[good] == ("analysed", None)
    assert states(server)[bad][0] == "set_aside" and "trace" in states(server)[bad][1]
    assert len(server.blobs()) == 2 and server.metrics()["vivace_set_aside_packages"] == 1


def test_one_past_the_time_limit_is_set_aside_and_can_be_tried_again(server):
    server.restart("--judge-seconds", 0.001)
    heavy = server.upload(heavy_package("heavy"))
    server.drain()
    reason = "the analysis needs more than 0.001 s of CPU time (--judge-seconds)"
    assert states(server) == {heavy: ("set_aside", reason)}
    server.restart()
    retry = f"/v1/packages/{heavy}/retry"
    assert server.call("POST", retry, server.new_token("admin", "org.other")).status == 404
    assert server.call("POST", retry, "admin").status == 200
    server.drain()
    assert states(server) == {heavy: ("analysed", None)}
    assert server.call("POST", retry, "admin").status == 409


def test_one_past_the_memory_limit_is_set_aside(tmp_path):
    with Server(tmp_path, "--judge-mb", 12, build=RELEASE) as server:
        heavy = server.upload(heavy_package("heavy"))
        server.drain()
        reason = "the analysis needs more than 12 MiB of memory (--judge-mb)"
        assert states(server) == {heavy: ("set_aside", reason)}


def test_one_that_crashes_every_child_is_set_aside_in_the_end(local):
    (nursery,) = children_of(local.process.child.pid)
    # It keeps each child busy for long enough to be found.
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 FROM slice UNION ALL SELECT i FROM n)"
    analysis = {"summary_sql": f"{endless} SELECT COUNT(*) FROM n"}
    local.new_token("upload", APP)
    assert local.call("PUT", f"/v1/analysis?app={APP}", "admin", analysis).status == 200
    doomed = local.upload(package("doomed"))
    while local.sql("SELECT * FROM jobs"):
        for child in children_of(nursery):
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
        time.sleep(0.02)
    assert states(local) == {doomed: ("set_aside", "the analysis crashed, hung or was killed")}
    assert local.metrics()['vivace_jobs_total{end="postponed"}'] == 3


def test_an_apps_sql_can_sort_more_than_sqlite_caches(local):
    rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)"
    sql = f"{rows} SELECT COUNT(DISTINCT printf('%4000d', i)) AS count FROM n"
    local.new_token("upload", APP)
    assert local.call("PUT", f"/v1/analysis?app={APP}", "admin", {"summary_sql": sql}).status == 200
    package_id = local.upload(package("a"))
    local.drain()
    assert local.get(f"/v1/packages/{package_id}")["detail"]["summary"]["rows"] == [[2000]]


def test_a_child_holds_no_file_of_the_servers(local):
    (nursery,) = children_of(local.process.child.pid)
    eventually(lambda: len(descriptors_of(nursery)) == 4)
    assert not any(str(local.data) in path for path in descriptors_of(nursery))


def test_a_server_that_can_no_longer_judge_stops(local):
    os.kill(*children_of(local.process.child.pid), signal.SIGKILL)
    assert local.process.child.wait(PATIENCE) == 2
    assert "starts analyses was killed" in local.process.log.read_text()


def test_an_outage_of_the_store_is_no_strike_against_a_package(local):
    local.restart("--workers", 0)
    package_id = local.upload(package("a"))
    local.sql("UPDATE jobs SET due_ms = due_ms + 3600000")
    local.restart()
    (local.data / "blobs").rename(local.folder / "away")
    local.sql("UPDATE jobs SET due_ms = 0")
    eventually(lambda: local.metrics()['vivace_jobs_total{end="postponed"}'] >= 4)
    (local.folder / "away").rename(local.data / "blobs")
    local.drain()
    assert states(local) == {package_id: ("analysed", None)}


def test_a_blob_that_stays_missing_is_set_aside(local):
    local.restart("--workers", 0)
    package_id = local.upload(package("a"))
    local.backend.blob_paths()[0].unlink()
    local.sql("UPDATE jobs SET claims = 20, strikes = 3")
    local.restart()
    local.drain()
    assert "No such file" in states(local)[package_id][1]


def test_a_damaged_blob_is_set_aside(local):
    local.restart("--workers", 0)
    package_id = local.upload(package("a"))
    (blob,) = local.backend.blob_paths()
    blob.write_bytes(blob.read_bytes()[:-9])
    local.restart()
    local.drain()
    assert states(local)[package_id][0] == "set_aside" and "seal" in states(local)[package_id][1]
