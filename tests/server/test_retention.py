"""TTLs, and the deletion of a device's data."""

import contextlib
import hashlib
import sqlite3
import struct
import time

import pytest
from field_receiver import unseal
from nacl.public import PrivateKey
from packages import TRACE, hex_id, package
from tracing_service import PATIENCE, eventually

from server import contents_of

LOG, DAY_MS = "log_excerpt.txt", 24 * 3600 * 1000
AGGREGATE_TTL = 2
OFTEN = ("--sweep-seconds", 0.05)


def stored(server):
    """The files of each blob, as the holder of the key can read them."""
    key = PrivateKey(bytes.fromhex((server.data / "secret.key").read_text()))
    return [unseal(blob, key) for blob in server.blobs().values()]


def age(server, days):
    server.sql(f"UPDATE packages SET received_ms = received_ms - {days * DAY_MS}")


def await_sweep(server, flags):
    eventually(
        lambda: server.sql("SELECT has_trace, has_log FROM packages ORDER BY number") == flags
    )
    eventually(lambda: not server.sql("SELECT * FROM loose_blobs"))


def is_on_disk(server, text):
    """SQLite moves pages from its log into its file at any time, so the log is read first."""
    paths = sorted(server.data.rglob("*"), key=lambda path: not path.name.endswith("-wal"))
    return any(text.encode() in content for content in contents_of(paths).values())


def test_the_log_then_the_trace_then_the_index_expire(server):
    server.restart(*OFTEN)
    files = package("a")
    package_id = server.upload(files)
    server.drain()
    assert stored(server) == [files]

    names = list(server.blobs())
    age(server, 8)
    await_sweep(server, [(1, 0)])
    assert list(server.blobs()) == names, "a backup of the database would not find it"
    assert stored(server) == [files | {LOG: b""}]
    assert server.call("GET", f"/v1/packages/{package_id}/files/{TRACE}").body == files[TRACE]

    age(server, 23)
    await_sweep(server, [(0, 0)])
    assert stored(server) == [] and server.get("/v1/packages")["total"] == 1
    server.upload(files, status=200)

    age(server, 370)
    await_sweep(server, [])
    entries = server.get("/v1/audit", "admin")["entries"]
    expired = [entry["target"] for entry in entries if entry["action"] == "expire"]
    assert expired == ["index rows of 1 packages", f"files of {package_id}", f"log of {package_id}"]


def test_a_trace_can_expire_before_its_log(server):
    server.restart(*OFTEN, "--trace-days", 1)
    server.upload(package("a"))
    server.drain()
    age(server, 2)
    await_sweep(server, [(0, 1)])
    assert stored(server) == [package("a") | {TRACE: b""}]


def test_a_package_with_no_log_lines_is_not_written_again(local):
    local.restart(*OFTEN)
    local.upload(package("a") | {LOG: b"# schema_version 1\n"})
    before = local.blobs()
    age(local, 8)
    await_sweep(local, [(1, 0)])
    assert local.blobs() == before


def test_a_start_without_the_options_keeps_the_ttls(server):
    server.restart("--trace-days", 90)
    server.upload(package("a"))
    server.drain()
    age(server, 60)
    server.restart(*OFTEN)
    await_sweep(server, [(1, 0)])
    assert stored(server)[0][TRACE] == package("a")[TRACE]


def test_a_blob_that_cannot_be_read_holds_up_no_other(local):
    local.upload(package("lost"))
    local.drain()
    local.backend.blob_paths()[0].write_bytes(b"damaged")
    local.upload(package("whole"))
    age(local, 8)
    local.restart(*OFTEN)
    await_sweep(local, [(1, 1), (1, 0)])
    assert f"cannot expire the files of package {hex_id('lost')}" in local.process.log.read_text()


def test_a_package_that_expires_in_the_queue_is_set_aside(local):
    local.restart(*OFTEN, "--workers", 0)
    local.upload(package("a"))
    age(local, 31)
    await_sweep(local, [(0, 0)])
    local.restart()
    local.drain()
    assert local.sql("SELECT reason FROM packages") == [("its trace expired before it was judged",)]


def test_the_blob_of_an_upload_that_died_is_swept_but_not_of_one_under_way(local):
    for name, due_ms in [("a" * 32, 0), ("b" * 32, int(time.time() * 1000) + DAY_MS)]:
        local.backend.plant(name, b"half")
        local.sql(f"INSERT INTO loose_blobs VALUES ('{name}', {due_ms}, 0)")
    local.restart(*OFTEN)
    eventually(lambda: local.sql("SELECT name FROM loose_blobs") == [("b" * 32,)])
    assert list(local.blobs()) == ["b" * 32]


def search_shelf_of(server, name):
    """Returns once a sweep has looked through it."""
    shelf = int(name[:2], 16)
    server.process.stop()
    server.sql(f"UPDATE sweeps SET last_ms = 0, shelf = {(shelf - 1) % 256}")
    server.restart()
    eventually(lambda: server.sql("SELECT shelf FROM sweeps") == [(shelf,)])
    server.process.stop()


def test_a_package_that_a_restored_database_lacks_goes_no_sooner_than_a_trace(server):
    server.upload(package("known"))
    ((known, content),) = server.blobs().items()
    stray, foreign = known[:2] + "0" * 30, known[:2] + "1" * 30
    before_ms = int(time.time() * 1000)
    server.backend.plant(stray, content)
    server.backend.plant(foreign, b"some other program's")
    search_shelf_of(server, known)
    ((name, due_ms),) = server.sql("SELECT name, due_ms FROM loose_blobs")
    assert name == stray and due_ms >= before_ms + 30 * DAY_MS and len(server.blobs()) == 3
    assert "1 packages in the store; they go in 30 days" in server.process.log.read_text()

    server.sql("UPDATE loose_blobs SET due_ms = 0")
    server.restart(*OFTEN)
    eventually(lambda: not server.sql("SELECT * FROM loose_blobs"))
    assert set(server.blobs()) == {known, foreign}


def test_no_stray_is_taken_from_a_store_that_has_changed_hands(local):
    local.restart(*OFTEN)
    local.backend.plant("00-vivace-database", hex_id("another").encode())
    eventually(lambda: "cannot sweep: the store has" in local.process.log.read_text())


def test_what_has_expired_is_gone_from_sqlites_files(local):
    ttls = [
        word for kind in ("trace", "log", "aggregate", "audit") for word in (f"--{kind}-days", 1e-5)
    ]
    package_id = local.upload(package("a", page="AnUnusualPage", work="AnUnusualSlice"))
    local.drain()
    marks = [package_id, hex_id("device"), "AnUnusualPage", "AnUnusualSlice"]
    assert all(is_on_disk(local, mark) for mark in marks)
    local.restart(*OFTEN, *ttls)
    eventually(lambda: not any(is_on_disk(local, mark) for mark in marks))
    assert not local.blobs()


def test_deleting_a_device_takes_all_of_its_packages_and_no_other(server):
    mine, theirs = hex_id("mine"), hex_id("theirs")
    server.upload(package("analysed", device_id=mine))
    server.upload(package("set aside", device_id=mine) | {TRACE: b"\x00\x01"})
    other_app = server.upload(package("other app", device_id=mine, package_name="org.other"))
    kept = server.upload(package("kept", device_id=theirs))
    server.drain()
    server.restart("--workers", 0)
    server.upload(package("queued", device_id=mine))

    admin = server.new_token("admin", "com.example.app")
    assert server.call("DELETE", f"/v1/devices/{mine}", admin).json == {"deleted_packages": 3}
    assert set(server.sql("SELECT id FROM packages")) == {(kept,), (other_app,)}
    assert len(server.blobs()) == 2 and not server.sql("SELECT * FROM jobs")
    assert server.get("/v1/packages", app="com.example.app")["total"] == 1
    assert server.call("DELETE", f"/v1/devices/{mine}", "admin").json == {"deleted_packages": 1}
    assert server.call("DELETE", f"/v1/devices/{mine}", "admin").json == {"deleted_packages": 0}

    digest = hashlib.sha256(mine.encode()).hexdigest()[:16]
    entries = server.get("/v1/audit", "admin")["entries"]
    assert entries[1]["target"] == f"DELETE /v1/devices/sha256:{digest}"
    counts = {each["app"]: each["target"] for each in entries if " of device " in each["target"]}
    assert counts == {
        "com.example.app": f"3 packages of device sha256:{digest}",
        "org.other": f"1 packages of device sha256:{digest}",
    }


def test_a_reader_of_sqlites_file_holds_up_no_upload(local):
    local.restart(*OFTEN)
    with contextlib.closing(sqlite3.connect(local.data / "vivace.sqlite", PATIENCE)) as reader:
        reader.executescript("BEGIN; SELECT * FROM packages")
        local.upload(package("a"))
        eventually(lambda: "keeps SQLite's log" in local.process.log.read_text())
        local.upload(package("b"))


@pytest.mark.parametrize("app", ["", "com.exmaple.app"])
def test_a_deletion_in_an_unknown_app_is_refused(server, app):
    server.upload(package("a"))
    assert server.call("DELETE", f"/v1/devices/{hex_id('device')}?app={app}", "admin").status == 404


def test_a_device_can_be_deleted_after_its_incidents_have_expired(local):
    local.upload(package("a"))
    local.drain()
    age(local, 2)
    local.restart(*OFTEN)
    local.sql(f"UPDATE ttls SET ms = {DAY_MS} WHERE kind = {AGGREGATE_TTL}")
    eventually(lambda: not local.sql("SELECT * FROM incidents"))
    deleted = local.call("DELETE", f"/v1/devices/{hex_id('device')}", "admin")
    assert deleted.json == {"deleted_packages": 1} and not local.blobs()


def unused_middles(database):
    """Of its b-tree pages, where rebalancing leaves old copies of rows."""
    content, header_sizes = database.read_bytes(), {2: 12, 5: 12, 10: 8, 13: 8}
    for page in (content[at : at + 4096] for at in range(4096, len(content), 4096)):
        if page[0] in header_sizes:
            cells, content_start = struct.unpack_from(">HH", page, 3)
            yield page[header_sizes[page[0]] + 2 * cells : content_start]


def test_a_deleted_device_leaves_no_byte_among_the_rows_of_others(local):
    devices = [hex_id(("device", number)) for number in range(5)]
    for number in range(200):
        local.upload(package(number, device_id=devices[number % 5]))
    local.drain()
    local.get("/v1/packages", device_id=devices[0])
    for index, device in enumerate(devices):
        assert is_on_disk(local, device)
        assert local.call("DELETE", f"/v1/devices/{device}", "admin").json["deleted_packages"] == 40
        assert not is_on_disk(local, device) and not is_on_disk(local, hex_id(index))
        assert set(b"".join(unused_middles(local.data / "vivace.sqlite"))) == {0}
        assert local.sql("PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("path", [hex_id("device").upper(), "abc", hex_id("device") + "?ap=x"])
def test_a_mistyped_deletion_is_refused(local, path):
    local.upload(package("a"))
    assert local.call("DELETE", f"/v1/devices/{path}", "admin").status == 400
    assert len(local.blobs()) == 1
