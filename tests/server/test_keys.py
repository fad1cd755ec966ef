"""Rotating the key of the packages at rest, with the server running."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from field_receiver import unseal
from harness import require
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey
from packages import TRACE, hex_id, package
from tracing_service import eventually

from server import Process

NOBODY = 65534


def key_command(server, *arguments, **expected):
    done = server.command("key", *arguments, **expected)
    return done.stdout.strip() or done.stderr


def counts(listing):
    return [line.split() for line in listing.splitlines()[1:]]


def secrets(server):
    return [
        PrivateKey(bytes.fromhex(key)) for key in (server.data / "secret.key").read_text().split()
    ]


def test_a_rotation_leaves_nothing_that_the_old_key_opens(server):
    old = server.public_key
    for number in range(20):
        server.upload(package(number))
    new = key_command(server, "add")
    assert counts(key_command(server, "list")) == [[old, "20", "current"], [new, "0"]]
    with ThreadPoolExecutor() as threads:
        rotation = threads.submit(key_command, server, "rotate")
        sent = 20
        while not rotation.done():
            server.upload(package(sent))
            assert server.call("GET", f"/v1/packages/{hex_id(sent % 20)}/trace").status == 200
            sent += 1
        rotation.result()
    key_command(server, "rotate")  # for an upload that was under way at its end
    server.upload(package(sent))
    server.drain()
    assert counts(key_command(server, "list")) == [[old, "0"], [new, str(sent + 1), "current"]]
    assert server.get("/v1/packages")["total"] == sent + 1
    assert server.get("/v1/session")["public_key"] == new
    assert server.metrics()["vivace_old_key_uploads_total"] >= 1
    old_secret, new_secret = secrets(server)
    for blob in server.blobs().values():
        assert unseal(blob, new_secret)[TRACE] == package(0)[TRACE]
        with pytest.raises(CryptoError):
            unseal(blob, old_secret)

    key_command(server, "drop", old)
    assert secrets(server) == [new_secret]
    server.upload(package("late"), status=409)
    server.restart()
    assert new in server.process.output
    server.public_key = new
    server.upload(package("late"))
    actions = [action for (action,) in server.sql("SELECT action FROM audit")]
    assert (actions.count("rotate"), actions.count("drop")) == (1, 1)


def test_a_key_that_a_package_may_need_is_not_dropped(local):
    local.upload(package("damaged"))
    local.drain()
    (path,) = local.backend.blob_paths()
    local.upload(package("whole"))
    whole, old, new = path.read_bytes(), local.public_key, key_command(local, "add")
    for key in old, new:
        assert "no rotation has replaced" in key_command(local, "drop", key, status=2)
    assert "no such key" in key_command(local, "drop", "ab" * 32, status=2)
    path.write_bytes(whole[:-1])
    assert hex_id("damaged") in key_command(local, "rotate", status=2)
    assert counts(key_command(local, "list")) == [[old, "1"], [new, "1", "current"]]
    assert "sealed to an old key" in key_command(local, "drop", old, status=2)
    path.write_bytes(whole)
    key_command(local, "rotate")
    key_command(local, "drop", old)


def test_a_key_that_a_restored_database_has_never_seen_is_not_dropped(local):
    key_file, database = local.data / "secret.key", local.data / "vivace.sqlite"
    package_id = local.upload(package("a"))
    local.process.stop()
    backup, old_secret = database.read_bytes(), key_file.read_text()
    unseen = key_command(local, "add")
    key_command(local, "rotate")
    key_command(local, "drop", local.public_key)

    database.write_bytes(backup)
    key_file.write_text(key_file.read_text() + old_secret)
    assert "no rotation has replaced" in key_command(local, "drop", unseen, status=2)
    for command in ["add"], ["rotate"], ["drop", unseen], ["drop", local.public_key]:
        key_command(local, *command)
    local.restart()
    local.drain()
    assert local.call("GET", f"/v1/packages/{package_id}/trace").body == package("a")[TRACE]


def test_a_rotation_by_root_leaves_the_packages_to_their_owner(local):
    require(os.geteuid() == 0, "needs root")
    local.upload(package("a"))
    local.process.stop()
    for path in local.data.rglob("*"):
        os.chown(path, NOBODY, NOBODY)
    key_command(local, "add")
    key_command(local, "rotate")
    assert {path.stat().st_uid for path in local.data.rglob("*")} == {NOBODY}


def test_a_worker_that_lacks_the_new_key_sets_nothing_aside(local):
    local.restart("--workers", 0)
    (copy := local.folder / "copy.key").write_text((local.data / "secret.key").read_text())
    worker = Process(local, "work", "--key-file", copy, "--workers", 1).start()
    key_command(local, "add")
    key_command(local, "rotate")
    local.upload(package("a"))
    eventually(lambda: "lacks the key" in worker.log.read_text())
    assert local.sql("SELECT strikes FROM jobs") == [(0,)]
    copy.write_text((local.data / "secret.key").read_text())
    local.drain()
    assert local.get("/v1/packages")["total"] == 1


def test_a_key_file_as_an_editor_saves_it_takes_another_key(local):
    path = local.data / "secret.key"
    path.write_text(f"\ufeff\r\n{path.read_text().strip()}")
    new = key_command(local, "add")
    assert counts(key_command(local, "rotate")) == [[local.public_key, "0"], [new, "0", "current"]]
    key_command(local, "drop", local.public_key)
    assert counts(key_command(local, "list")) == [[new, "0", "current"]]
