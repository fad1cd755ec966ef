"""The server as other clients meet it: web pages, curl, and those that go away."""

import http.client
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from harness import RELEASE, SANITIZED
from traces import message

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
NAMES = message("", f1="SELECT group_concat(name) FROM slice")
ALL_NAMES = "draw,décode,draw".encode()


def connect(address):
    return closing(http.client.HTTPConnection(address, timeout=60))


def call(address, method, path, body=None, **headers):
    with connect(address) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, named)
        response = connection.getresponse()
        response.body = response.read()
        return response


@pytest.mark.parametrize(
    "headers",
    [
        dict(Origin="https://example.com"),
        dict(Origin="https://allowed.example.com"),
        dict(Origin="null"),
        dict(Sec_Fetch_Site="cross-site"),
        dict(Host="example.com"),
        dict(Host="localhost.example.com:9001"),
        dict(Host="example.com", Origin="https://allowed.example"),
    ],
)
def test_web_pages_are_refused(serve, trace, headers):
    address = serve(trace, "--http-additional-cors-origins", "https://allowed.example")
    for path in ("/query", "/parse", "/status"):
        response = call(address, "POST", path, NAMES, **headers)
        assert response.status == 403
        assert response.getheader("Access-Control-Allow-Origin") is None
    assert ALL_NAMES in call(address, "POST", "/query", NAMES).body


def test_listed_origins_and_forwarded_ports(serve, trace):
    address = serve(trace, "--http-additional-cors-origins", "http://a.example, https://b.example/")
    for method in ("OPTIONS", "POST"):
        response = call(address, method, "/query", NAMES, Origin="https://b.example")
        assert response.getheader("Access-Control-Allow-Origin") == "https://b.example"
    assert ALL_NAMES in response.body
    for host in ("localhost:1", "LOCALHOST", "[::1]:80"):
        assert call(address, "GET", "/status", Host=host).status == 200


def test_listens_only_on_loopback(serve):
    port = int(serve().split(":")[1])
    # A server that listened on every address would hold this one too.
    socket.create_server(("127.0.0.2", port)).close()
    for program in SANITIZED / "vivace", RELEASE / "vivace-tp":
        second = subprocess.run([program, "-D", "--http-port", str(port)], capture_output=True)
        assert second.returncode == 2 and b"Address already in use" in second.stderr


def test_bad_requests(serve, trace):
    address = serve(trace)
    assert call(address, "GET", "/websocket").status == 404
    assert call(address, "GET", "/parse").status == 405
    assert b"not a QueryArgs" in call(address, "POST", "/query", b"SELECT 1").body
    assert b"limit of 64 MB" in call(address, "POST", "/query", bytes(65 << 20)).body
    assert ALL_NAMES in call(address, "POST", "/query", NAMES).body


def test_a_trace_can_be_queried_once_it_has_ended(serve, trace):
    address = serve()
    assert call(address, "POST", "/parse", trace.read_bytes()).body == b""
    assert b"not whole" in call(address, "POST", "/query", NAMES).body
    call(address, "GET", "/notify_eof")
    assert ALL_NAMES in call(address, "POST", "/query", NAMES).body


def test_restoring_forgets_tables(serve, trace):
    address, create = serve(trace), message("", f1="CREATE TABLE mine(x)")
    call(address, "POST", "/query", create)
    assert b"already exists" in call(address, "POST", "/query", create).body
    call(address, "GET", "/restore_initial_tables")
    assert b"already exists" not in call(address, "POST", "/query", create).body


@pytest.mark.parametrize("select", ["count(*) FROM n", "i FROM n", "i FROM n WHERE i < 100000"])
def test_query_stops_when_its_client_goes(serve, trace, select):
    address = serve(trace)
    with connect(address) as connection:
        connection.request("POST", "/query", message("", f1=f"{ENDLESS} SELECT {select}"))
        if "count" not in select:
            assert connection.getresponse().read(1000)  # so the rows are streamed
        assert call(address, "GET", "/status").status == 200
    assert ALL_NAMES in call(address, "POST", "/query", NAMES).body


def test_half_a_piece_is_no_trace(serve, trace):
    address = serve()
    with socket.create_connection(address.split(":")) as client:
        head = "POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n"
        client.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in client.recv(100)
        client.sendall(trace.read_bytes())
    assert b"sender left" in call(address, "POST", "/query", NAMES).body


def test_server_ends_during_a_query(request):
    connection = None
    request.addfinalizer(lambda: connection.close())  # after the server has ended
    connection = http.client.HTTPConnection(request.getfixturevalue("serve")())
    connection.request("POST", "/query", message("", f1=f"{ENDLESS} SELECT i FROM n LIMIT -1"))
    assert connection.getresponse().read(1000)


def test_clients_take_turns(serve, trace):
    address = serve(trace)

    def work(number):
        if number % 5:
            return ALL_NAMES in call(address, "POST", "/query", NAMES).body
        return call(address, "GET", "/restore_initial_tables").status == 200

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(100)))
