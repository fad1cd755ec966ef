"""What Amazon's S3 does and SeaweedFS does not, played by a stand-in on loopback."""

import http.server
import threading
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import pytest
from packages import package
from tracing_service import eventually

from server import Local, Server

PAGE = 2
TOKEN = "a/session+token="


class Handler(http.server.BaseHTTPRequestHandler):
    """The host names the bucket. Every request must sign the session's token."""

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def refuse(self, status, code):
        self.answer(status, f"<Error><Code>{code}</Code></Error>".encode())

    def list_objects(self, query):
        wanted = dict(parse_qsl(query))
        if query != urlencode(sorted(wanted.items()), quote_via=quote):
            return self.refuse(403, "SignatureDoesNotMatch")
        keys = sorted(key for key in list(self.server.objects) if key.startswith(wanted["prefix"]))
        start = int(wanted.get("continuation-token", "0").strip("+/="))
        parts = [f"<Contents><Key>{key}</Key></Contents>" for key in keys[start : start + PAGE]]
        if start + PAGE < len(keys):
            parts.append(f"<NextContinuationToken>+/{start + PAGE}=</NextContinuationToken>")
        self.answer(200, f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode())

    def do_GET(self):
        url, objects = urlsplit(self.path), self.server.objects
        key, body = url.path[1:], self.rfile.read(int(self.headers["Content-Length"] or 0))
        is_signed = "x-amz-security-token" in self.headers["Authorization"]
        if not is_signed or self.headers["x-amz-security-token"] != TOKEN:
            self.refuse(403, "InvalidAccessKeyId")
        elif self.command == "PUT" and self.server.refusals:
            self.refuse(*self.server.refusals.pop())
        elif self.command == "PUT":
            objects[key] = body
            self.answer(200)
        elif not key:
            self.list_objects(url.query)
        elif key in objects:
            self.answer(200, objects[key])
        else:
            self.refuse(404, "NoSuchKey")

    do_PUT = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def bucket():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as store:
        store.objects, store.refusals = {}, []
        threading.Thread(target=store.serve_forever, daemon=True).start()
        yield store
        store.shutdown()


@pytest.fixture
def server(tmp_path, bucket):
    backend = Local(tmp_path / "data")
    backend.options = ["--s3", f"http://127.0.0.1:{bucket.server_port}/field/packages/"]
    backend.environment = dict(
        AWS_ACCESS_KEY_ID="id", AWS_SECRET_ACCESS_KEY="secret", AWS_SESSION_TOKEN=TOKEN
    )
    with Server(tmp_path, backend=backend) as running:
        yield running


def test_what_amazon_asks_clients_to_try_again_is_tried_again(server, bucket):
    bucket.refusals = [(503, "SlowDown"), (400, "RequestTimeout"), (409, "OperationAborted")]
    server.upload(package("a"))
    bucket.refusals = [(500, "InternalError"), (429, "TooManyRequests")]
    server.upload(package("b"))
    bucket.refusals = [(400, "ExpiredToken")]
    server.upload(package("c"), status=503)
    assert "HTTP 400 ExpiredToken" in server.process.log.read_text()


def test_a_listing_is_followed_through_its_pages(server, bucket):
    server.process.stop()
    strays = {f"07{number:030}" for number in range(2 * PAGE + 1)}
    bucket.objects |= {f"field/packages/{name}": b"VVSEAL1\n" for name in strays}
    bucket.objects[f"field/07{'f' * 30}"] = b"VVSEAL1\n"
    server.sql("UPDATE sweeps SET last_ms = 0, shelf = 6")
    server.restart()
    eventually(lambda: {name for (name,) in server.sql("SELECT name FROM loose_blobs")} == strays)


def test_a_folder_that_would_be_signed_wrongly_is_refused(server):
    server.backend.options[1] += "a+b"
    assert "letters, digits" in server.command("work", status=2).stderr
