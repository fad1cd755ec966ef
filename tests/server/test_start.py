"""Starting: keys, schemas, several processes, addresses, TLS and the token commands."""

import http.client
import json
import re
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
from field_receiver import make_certificate
from harness import ROOT, SANITIZED, vivace
from packages import package
from tracing_service import PATIENCE

from server import ENVIRONMENT, Process, Server

MIGRATIONS = sorted(path.name for path in (ROOT / "src/server/migrations").iterdir())


def refusal(server, *options, environment=None):
    command = ["server", "run", "--data", server.data, "--listen", "127.0.0.1:0", *options]
    environment = ENVIRONMENT | server.backend.environment | (environment or {})
    return vivace(*command, status=2, env=environment).stderr


def test_tokens_are_shown_once_and_everything_outlives_a_restart(server):
    server.upload(package("a"))
    server.restart()
    assert "vv_" not in server.process.output and server.public_key in server.process.output
    server.upload(package("a"), status=200)


def test_starts_at_the_same_moment_make_one_schema_one_key_and_one_set_of_tokens(tmp_path, backend):
    with Server(tmp_path, backend=backend, starts=False) as server:
        launched = [Process(server, "run").launch() for _ in range(5)]
        outputs = [process.await_ready().output for process in launched]
        assert sum("vv_admin_" in output for output in outputs) == 1
        ((key,),) = server.sql("SELECT public_key FROM keys")
        assert all(key in output for output in outputs)
        assert server.sql("SELECT * FROM migrations ORDER BY 1") == list(enumerate(MIGRATIONS, 1))


def test_a_newer_schema_is_refused(server):
    server.sql(f"INSERT INTO migrations VALUES ({len(MIGRATIONS) + 1}, 'later.sql')")
    assert "run a newer one" in refusal(server, *server.backend.options)


def test_the_first_schema_is_migrated_with_its_rows(tmp_path, backend):
    dialect = "postgres" if backend.options else "sqlite"
    lines = (ROOT / "src/server/migrations" / MIGRATIONS[0]).read_text().splitlines()
    marks = {"-- sqlite", "-- postgres"} - {f"-- {dialect}"}
    script = "\n".join(line for line in lines if not line.endswith(tuple(marks)))
    (tmp_path / "data").mkdir()
    for statement in script.split(";\n"):
        backend.sql(statement)
    backend.sql("CREATE TABLE migrations (version INTEGER PRIMARY KEY, name TEXT NOT NULL)")
    backend.sql(f"INSERT INTO migrations VALUES (1, '{MIGRATIONS[0]}')")
    backend.sql("INSERT INTO tokens VALUES ('old', 'hash', 'read', NULL, NULL, 0, NULL)")
    with Server(tmp_path, backend=backend) as server:
        assert server.get("/v1/tokens", "admin")["tokens"][0]["id"] == "old"
        server.upload(package("a"))
        server.drain()
        assert server.get("/v1/packages")["total"] == 1


def test_a_lost_or_wrong_key_is_never_replaced(server):
    key = server.data / "secret.key"
    key.rename(server.folder / "moved.key")
    assert "copy the key" in refusal(server, *server.backend.options) and not key.exists()
    key.write_text("ab" * 32)
    assert "lacks the key" in refusal(server, *server.backend.options)
    server.restart("--key-file", server.folder / "moved.key")
    server.upload(package("a"))


@pytest.mark.heavy
def test_a_second_machine_needs_the_key_and_the_same_store(tmp_path, shared):
    with Server(tmp_path, "--workers", 0, backend=shared) as server:
        server.upload(package("a"))
        (elsewhere := tmp_path / "elsewhere").mkdir()
        shutil.copy(server.data / "secret.key", elsewhere)
        database = ["--data", elsewhere, *shared.options[:2]]
        assert "is --s3 as on its other servers?" in refusal(server, *database)
        wrong = {"AWS_SECRET_ACCESS_KEY": "wrong"}
        assert "SignatureDoesNotMatch" in refusal(server, *shared.options, environment=wrong)
        Process(server, "work", "--data", elsewhere).start()
        server.drain()
        assert server.get("/v1/packages")["total"] == 1


def test_a_lost_database_is_not_replaced_beside_its_packages(local):
    local.upload(package("a"))
    local.process.stop()
    (local.data / "vivace.sqlite").unlink()
    assert "the store has the packages of another" in refusal(local)
    assert "the store has the packages of another" in refusal(
        local, "--key-file", local.folder / "new.key"
    )
    assert "no server has run" in local.command("work", status=2).stderr


@pytest.mark.heavy
def test_a_database_that_cannot_hold_all_text_is_refused(local, postgres):
    name = postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    assert "must be UTF8, not LATIN1" in refusal(local, "--database", postgres.url(name))


@pytest.mark.heavy
def test_of_several_hosts_the_one_that_takes_writes_is_used(tmp_path, shared):
    from server_backends import Postgres

    with Postgres() as replica:
        replica.sql("postgres", f"CREATE DATABASE {shared.name}")
        replica.sql("postgres", "ALTER ROLE vivace SET default_transaction_read_only = on")
        shared.options[1] = shared.options[1].replace("@", f"@127.0.0.1:{replica.port},")
        with Server(tmp_path, backend=shared) as server:
            server.upload(package("a"))


def test_a_folder_may_be_named_like_a_uri(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Server(tmp_path, data=Path("file:x?mode=memory")) as server:
        server.upload(package("a"))
        assert (server.data / "vivace.sqlite").exists()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--aggregate-days=29", "(29) must be at least --trace-days and --log-days (30)"),
        ("--log-days=401", "(400) must be at least --trace-days and --log-days (401)"),
    ],
)
def test_files_may_not_outlive_their_incident(tmp_path, option, cause):
    with Server(tmp_path, starts=False) as server:
        assert cause in refusal(server, option)
        assert "first start" in server.process.start().output


def test_a_port_that_is_taken_spends_no_first_start(local, tmp_path):
    options = ["--data", tmp_path / "new", "--listen", f"127.0.0.1:{local.process.port}"]
    assert "Address already in use" in refusal(local, *options)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --listen 0.0.0.0:0", "not loopback"),
        ("run --listen [::]:0", "not loopback"),
        ("run --listen localhost", "HOST:PORT"),
        ("run --listen 127.0.0.1:65536", "HOST:PORT"),
        ("run --tls-cert x", "go together"),
        ("run --behind-proxy example.com", "https:// URL"),
        ("run --behind-proxy https://example.com/vivace", "no path"),
        ("run --perfetto-ui javascript:alert(1)", "https:// URL"),
        ("run --database mysql://x", "postgresql://"),
        ("run --trace-days 0", "above 0"),
        ("run --trace-days nan", "above 0"),
        ("run --workers many", "must be a number"),
        ("run extra", "only options"),
        ("work --listen 127.0.0.1:0", "takes no --listen"),
        ("work", "has no database"),
        ("token create", "--scope must be"),
        ("token list", "has no database"),
        ("token revoke", "one ID"),
        ("token", "no such command"),
        ("key add", "has no database"),
        ("key drop", "one public key"),
        ("move --s3 http://127.0.0.1/b", "needs --database and --s3"),
    ],
)
def test_bad_usage_names_its_cause(tmp_path, arguments, cause):
    done = vivace("server", *arguments.split(), "--data", tmp_path / "data", status=2)
    assert cause in done.stderr and not (tmp_path / "data").exists()


def test_with_a_certificate_it_speaks_only_tls(tmp_path):
    pem = make_certificate(tmp_path / "both.pem")
    with Server(tmp_path, "--tls-cert", pem, "--tls-key", pem) as server:
        context = ssl.create_default_context(cafile=pem)
        connection = http.client.HTTPSConnection("127.0.0.1", server.process.port, context=context)
        connection.request("POST", "/login", json.dumps({"token": server.tokens["read"]}))
        assert connection.getresponse().headers["Set-Cookie"].endswith("; Secure")
        with pytest.raises((ConnectionError, http.client.HTTPException)):
            server.call("GET", "/healthz")
        assert "ca_file" not in server.policy
        other = make_certificate(tmp_path / "other.pem")
        assert "and its key" in refusal(server, "--tls-cert", pem, "--tls-key", other)


def test_the_certificate_is_for_the_address_that_the_policy_names(local):
    certificate = local.data / "certificate.pem"
    first = certificate.read_bytes()
    local.restart()
    assert certificate.read_bytes() == first
    local.restart("--listen", "127.0.0.2:0")
    address = re.search(r'"https://([^"]+)"', local.process.output)[1]
    context = ssl.create_default_context(cafile=certificate)
    connection = http.client.HTTPSConnection(address, context=context)
    connection.request("GET", "/healthz")
    assert address.startswith("127.0.0.2:") and connection.getresponse().status == 200


def test_first_tokens_that_cannot_be_shown_are_reported(tmp_path):
    command = [SANITIZED / "vivace", "server", "run", "--data", tmp_path, "--listen", "0"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, timeout=PATIENCE)
    assert done.returncode == 2 and b"cannot show the first tokens" in done.stderr


def test_token_commands(server):
    note = ["--note", "Zoë's laptop"]
    token = server.command("token", "create", "--scope", "read", "--app", "org.a", *note).stdout
    assert server.get("/v1/session", token.strip())["app"] == "org.a"
    (listed,) = json.loads(server.command("token", "list", "--app=org.a", "--format=json").stdout)
    assert listed["id"] in token and (listed["note"], listed["revoked_ms"]) == (note[1], None)
    assert len(server.command("token", "list").stdout.splitlines()) == 5
    server.command("token", "revoke", listed["id"])
    server.get("/v1/session", token.strip(), status=401)
    assert "no token has" in server.command("token", "revoke", "x", status=2).stderr
    actions = [entry["action"] for entry in server.get("/v1/audit", "admin")["entries"]]
    assert actions == ["read", "revoke", "create"]
