"""The server's half of the upload protocol, on loopback."""

import io
import json
import ssl
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import require_program
from nacl import bindings as sodium
from nacl.public import PrivateKey, SealedBox

TOKEN = "an-upload-token"
PIECE = 65536 + sodium.crypto_secretstream_xchacha20poly1305_ABYTES


def unseal(body, key):
    """A package's files by name."""
    assert body[:8] == b"VVSEAL1\n"
    state = sodium.crypto_secretstream_xchacha20poly1305_state()
    stream_key = SealedBox(key).decrypt(body[8:88])
    sodium.crypto_secretstream_xchacha20poly1305_init_pull(state, body[88:112], stream_key)
    pieces = [
        sodium.crypto_secretstream_xchacha20poly1305_pull(state, body[at : at + PIECE])
        for at in range(112, len(body), PIECE)
    ]
    final = sodium.crypto_secretstream_xchacha20poly1305_TAG_FINAL
    assert [tag for _, tag in pieces] == [0] * (len(pieces) - 1) + [final]
    packed = b"".join(piece for piece, _ in pieces)
    tar = subprocess.run([require_program("zstd"), "-d"], input=packed, capture_output=True)
    with tarfile.open(fileobj=io.BytesIO(tar.stdout)) as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive}


def make_certificate(path, name="IP:127.0.0.1"):
    """A self-signed one, in one file with its key."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    subject = ["-subj", "/CN=receiver", "-addext", f"subjectAltName={name}"]
    command = [require_program("openssl"), "req", "-x509", *key, *subject]
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver, package_id = self.server, self.headers["Idempotency-Key"]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        receiver.posts.append((package_id, body))
        plan = receiver.plans.pop(0) if receiver.plans else {}
        if (self.path, self.headers["Authorization"]) != ("/v1/packages", f"Bearer {TOKEN}"):
            return self.answer(401, {"error": "no such token"})
        if "status" in plan:
            return self.answer(**{"content": {"package_id": package_id}, **plan})
        is_new = package_id not in receiver.stored
        receiver.stored[package_id] = unseal(body, receiver.key)
        if plan.get("hangs_up"):
            self.close_connection = True
        else:
            self.answer(201 if is_new else 200, {"package_id": package_id})

    def answer(self, status, content, headers=()):
        text = json.dumps(content).encode()
        self.send_response_only(status)
        for header in [("Content-Length", len(text)), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text)


class Receiver(ThreadingHTTPServer):
    """`plans` says what to do with the next posts: answer a `status`, or store and hang up."""

    def __init__(self, device, name="IP:127.0.0.1"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.key, self.posts, self.plans, self.stored = PrivateKey.generate(), [], [], {}
        certificate = make_certificate(device.new_file(), name)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.settings = {
            "url": f"https://127.0.0.1:{self.server_port}",
            "public_key": bytes(self.key.public_key).hex(),
            "token_file": str(device.new_file(TOKEN + "\n")),
            "ca_file": str(certificate),
        }
        device.configure(server=self.settings)
        device.enter_context(self)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        device.callback(self.shutdown)

    def handle_error(self, request, address):
        """Tests kill the uploader, and a package that does not unseal is missing from `stored`."""
