"""Moving a server's data from SQLite and a folder to PostgreSQL and S3."""

import pytest
from harness import vivace
from packages import APP, TRACE, hex_id, package
from server_api import ask, set_analysis

from server import ENVIRONMENT, Server

pytestmark = pytest.mark.heavy

AWKWARD_SQL = "SELECT 1 AS one,\t'\\N \\\\ é' AS words /*\r\n\\.\n*/"


def move(server, target, status=0, **environment):
    environment = ENVIRONMENT | target.environment | environment
    options = ["--data", server.data, *target.options]
    return vivace("server", "move", *options, status=status, env=environment).stderr


def all_rows(backend, tables):
    return {table: sorted(backend.sql(f"SELECT * FROM {table}"), key=repr) for table in tables}


def test_everything_arrives_and_the_server_goes_on(local, shared):
    local.new_token("upload", APP)
    set_analysis(local, APP, summary_sql=AWKWARD_SQL)
    for number in range(6):
        local.upload(package(number, app_version=str(number % 2), page=None if number else "a\\b"))
    local.upload(package("bad") | {TRACE: b"words"})
    local.drain()
    local.restart("--workers", 0, "--trace-days", 90)
    waiting = local.upload(package("waiting"))
    local.upload(package("deleted", device_id=hex_id("gone")))
    local.call("DELETE", f"/v1/devices/{hex_id('gone')}", "admin")
    comparison = ask(local, "compare", base="0", test="1")
    local.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200) "
        "INSERT INTO audit (at_ms, action, target) SELECT 9e12, 'read', i FROM n"
    )
    assert "stop the servers" in move(local, shared, status=2)
    local.process.stop()
    assert "SignatureDoesNotMatch" in move(local, shared, status=2, AWS_SECRET_ACCESS_KEY="wrong")

    own = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    tables = [name for (name,) in local.sql(own)]
    rows = all_rows(local, tables)
    move(local, shared)
    assert all_rows(shared, tables) == rows and shared.blobs() == local.blobs()
    for command in ["work"], ["token", "list"]:
        assert "has been moved" in local.command(*command, status=2).stderr
    local.sql("DELETE FROM settings WHERE name = 'moved'")  # as if it had died before its last step
    assert "an earlier move has filled" in move(local, shared, status=2)

    local.backend = shared
    local.restart()
    local.upload(package("later"))
    assert shared.sql("SELECT MAX(number) FROM packages") == [(10,)]
    local.drain()
    assert ask(local, "packages")["total"] == 8
    assert ask(local, "compare", base="0", test="1") == comparison
    assert local.call("GET", f"/v1/packages/{waiting}/trace").body == package("waiting")[TRACE]


def test_a_database_that_is_in_use_is_left_alone(local, shared, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("other"), backend=shared) as other:
        other.upload(package("theirs"))
    local.upload(package("ours"))
    local.process.stop()
    assert "in use already" in move(local, shared, status=2)
    assert len(shared.blobs()) == 1
    local.restart()
    local.upload(package("ours"), status=200)
