"""POST /v1/packages: what is stored, and what is refused."""

import json
import random
import socket
import tarfile
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest
from field_device import Device
from nacl.public import PrivateKey
from packages import APP, PIECE, TRACE, hex_id, member, pack, package, seal
from tracing_service import PATIENCE, eventually

from server import Server, contents_of, descriptors_of

ID = hex_id("a")


def test_a_package_is_stored_once_though_each_try_is_sealed_anew(server):
    server.upload(package("a"))
    server.upload(package("a"), status=200)
    server.drain()
    server.upload(package("a"), status=200)
    assert server.sql("SELECT id, app, state FROM packages") == [(ID, APP, "analysed")]
    assert len(server.blobs()) == 1


def test_tries_at_the_same_moment_store_it_once(server):
    bodies = [seal(pack(package("a")), server.public_key) for _ in range(12)]
    with ThreadPoolExecutor(len(bodies)) as threads:
        answers = threads.map(lambda body: server.post(body, ID), bodies)
    assert sorted(answer.status for answer in answers) == [200] * 11 + [201]
    assert len(server.blobs()) == 1 and server.sql("SELECT * FROM loose_blobs") == []


def test_the_real_uploader_works_with_what_the_server_printed(server):
    with Device() as device:
        (device.folder / "token").write_text(server.tokens["upload"] + "\n")
        device.configure(server=server.policy)
        ids = device.capture(2)
        assert [outcome for outcome, _ in device.upload()] == ["sent"] * 2
        assert not device.packages()
    server.drain()
    assert dict(server.sql("SELECT id, state FROM packages")) == dict.fromkeys(ids, "analysed")


def test_a_device_keeps_a_package_that_it_sealed_to_the_wrong_key(local):
    with Device() as device:
        (device.folder / "token").write_text(local.tokens["upload"])
        other_key = bytes(PrivateKey.generate().public_key).hex()
        device.configure(server=local.policy | {"public_key": other_key})
        device.capture()
        ((outcome, reason),) = device.upload(status=1)
        assert outcome == "failed" and f"must be {local.public_key}" in reason
        assert len(device.packages()) == 1


def test_nothing_at_rest_can_be_read_without_the_key(server):
    # Random bytes go through zstd unchanged, so only encryption can hide them.
    noise = random.Random(1).randbytes(300_000)
    files = package("a") | {TRACE: noise}
    assert noise[1000:1064] in pack(files)
    server.upload(files)
    server.drain()
    for content in [*contents_of(server.data.rglob("*")).values(), *server.blobs().values()]:
        assert noise[1000:1064] not in content
        assert not any(token.encode() in content for token in server.tokens.values())
    assert not any(path.stat().st_mode & 0o077 for path in [server.data, *server.data.rglob("*")])


def test_bad_packages_are_refused_with_their_cause_and_leave_nothing(local):
    def sealed(files, *more):
        return seal(b"".join(more) + pack(files), local.public_key)

    good = sealed(package("a") | {TRACE: random.Random(1).randbytes(3 * PIECE)})
    cases = [
        (b"", 400, "VVSEAL1"),
        (pack(package("a")), 400, "VVSEAL1"),
        (good[:-1], 400, "cut short"),
        (good[: 112 + PIECE + 17], 400, "cut short"),
        (good + b"x", 400, "damaged"),
        (good[:500] + bytes([good[500] ^ 1]) + good[501:], 400, "damaged"),
        (seal(b"no archive", local.public_key), 422, "zstd"),
        (sealed(package("a"), member("../../escaped", b"x")), 422, "../../escaped"),
        (sealed(package("a"), member("/absolute", b"x")), 422, "/absolute"),
        (sealed({}, member(TRACE, b"", tarfile.SYMTYPE)), 422, TRACE),
        (sealed(package("a") | {TRACE: bytes(129 << 20)}), 413, "bytes"),
        (sealed(package("b")), 422, "Idempotency-Key"),
    ]
    for body, status, cause in cases:
        answer = local.post(body, ID)
        assert (answer.status, answer.json["package_id"]) == (status, ID), answer.body
        assert cause in answer.json["error"]
    assert not local.blobs() and not list(local.data.glob("scratch/*"))
    local.upload(package("a"))


def test_a_token_uploads_only_its_own_apps_packages(local):
    local.upload(package("a"), local.new_token("upload", "org.other"), status=403)
    local.upload(package("a"), local.new_token("upload", APP))


@pytest.mark.parametrize("change", [{"package_name": "org.other"}, {"device_id": hex_id("other")}])
def test_an_id_that_another_package_has_is_not_acknowledged(local, change):
    local.upload(package("a"))
    local.upload(package("a", **change), status=409)


def begin_upload(server, *headers):
    connection = socket.create_connection(("127.0.0.1", server.process.port), PATIENCE)
    lines = ["POST /v1/packages HTTP/1.1", "Host: localhost", f"Idempotency-Key: {ID}", *headers]
    lines += [f"Authorization: Bearer {server.tokens['upload']}", "", ""]
    connection.sendall("\r\n".join(lines).encode())
    return connection


@pytest.mark.parametrize(
    ("header", "status", "cause"),
    [
        (f"Content-Length: {(32 << 20) + 1}", 413, "the size limit is 33554432"),
        (f"Content-Length: {2**63}", 413, "the size limit is 33554432"),
        ("Transfer-Encoding: chunked", 411, "Content-Length"),
    ],
)
def test_a_body_past_the_limit_is_refused_before_it_is_sent(local, header, status, cause):
    with begin_upload(local, header) as connection:
        head, _, body = connection.makefile().read().partition("\n\n")
    assert head.startswith(f"HTTP/1.1 {status}") and cause in json.loads(body)["error"]


def test_stalled_uploads_hold_up_no_other_and_leave_nothing(local):
    def bodies():
        scratch = f"{local.data.resolve()}/scratch/"
        return sum(path.startswith(scratch) for path in descriptors_of(local.process.child.pid))

    stalled = [begin_upload(local, "Content-Length: 1000000") for _ in range(40)]
    for connection in stalled:
        connection.sendall(bytes(1000))
    eventually(lambda: bodies() == 40)
    local.upload(package("a"))
    for connection in stalled:
        connection.close()
    eventually(lambda: bodies() == 0)
    assert len(local.blobs()) == 1


def test_a_token_that_is_revoked_during_an_upload_stores_nothing(local):
    body = seal(pack(package("a")), local.public_key)
    with begin_upload(local, f"Content-Length: {len(body)}", "Expect: 100-continue") as connection:
        answers = connection.makefile()
        assert (answers.readline(), answers.readline()) == ("HTTP/1.1 100 Continue\n", "\n")
        local.command("token", "revoke", local.tokens["upload"].split("_")[2])
        connection.sendall(body)
        assert answers.readline().startswith("HTTP/1.1 401")


def test_each_token_has_its_own_rate_limit(tmp_path):
    with Server(tmp_path, "--upload-rate", 1) as server:
        refusal = eventually(lambda: (answer := server.post(b"", ID)).status == 429 and answer)
        assert refusal.headers["Retry-After"] == "1" and "1 a second" in refusal.json["error"]
        server.upload(package("a"), server.new_token("upload"))
        eventually(lambda: server.post(b"", ID).status == 400)


def test_one_address_cannot_use_up_its_tokens_rate(tmp_path):
    options = ["--behind-proxy", "https://traces.example", "--address-rate", 1, "--upload-rate", 5]
    with Server(tmp_path, *options) as server:

        def post_from(address):
            return server.call("POST", "/v1/packages", "upload", b"", {"X-Forwarded-For": address})

        flood = []
        eventually(lambda: flood.append(post_from("192.0.2.1")) or flood[-1].status == 429)
        flood += [post_from("192.0.2.1") for _ in range(50)]
        assert all("the address is" in each.json["error"] for each in flood if each.status == 429)
        assert post_from("192.0.2.2").status == 400


def test_a_device_has_a_daily_quota(server):
    server.restart("--device-quota", 2)
    first = server.upload(package("first"))
    server.upload(package("second"))
    hours_ago = (
        f"UPDATE packages SET received_ms = received_ms - 3600000 * {{}} WHERE id = '{first}'"
    )
    server.sql(hours_ago.format(20))
    refusal = server.post(seal(pack(package("a")), server.public_key), ID)
    assert refusal.status == 429 and "2 packages a day" in refusal.json["error"]
    assert 3 * 3600 < int(refusal.headers["Retry-After"]) <= 4 * 3600 + 1
    server.upload(package("second"), status=200)
    server.upload(package("another's", device_id=hex_id("other")))
    server.sql(hours_ago.format(4.1))
    server.upload(package("a"))
    assert len(server.blobs()) == 4


def test_downloads_that_nobody_reads_take_bounded_memory(local):
    local.upload(package("a") | {TRACE: random.Random(1).randbytes(30 << 20)})
    path, headers = f"/v1/packages/{ID}/trace", {"Authorization": f"Bearer {local.tokens['read']}"}
    readers = [HTTPConnection("127.0.0.1", local.process.port, PATIENCE) for _ in range(6)]
    answers = []
    for reader in readers:
        reader.request("GET", path, None, headers)
        answers.append(reader.getresponse())
    assert [answer.status for answer in answers] == [200] * 5 + [429]
    local.get("/v1/session")
    for each in answers + readers:
        each.close()
    eventually(lambda: local.call("GET", path).status == 200)


def test_uploads_leave_room_for_the_database(tmp_path):
    with Server(tmp_path, "--min-free-mb", 1 << 30) as server:
        server.upload(package("a"), status=507)
        server.get("/v1/audit", "admin")
