"""Runs the field server on loopback, and calls it.

with Server(tmp_path) as server:
    server.upload(package("a1"))
    server.drain()
    server.get("/v1/packages")
"""

import contextlib
import http.client
import json
import os
import re
import socket
import sqlite3
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from harness import SANITIZED, vivace
from packages import METADATA, pack, seal
from tracing_service import PATIENCE, eventually

ENVIRONMENT = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
LIMITS = ["--read-rate", "--upload-rate", "--address-rate", "--device-quota"]
UNLIMITED = [f"{limit}=1000000" for limit in LIMITS]


def reserve_port():
    """A socket that is bound but does not listen. While it is open the kernel gives its port to
    nobody else, and a server that sets SO_REUSEADDR can take it, again and again."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def descriptors_of(pid):
    """What they lead to. A live process can close one after it was listed."""
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


def contents_of(paths):
    """By path, without the folders and what a live server has removed since it was listed."""
    contents = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError, IsADirectoryError):
            contents[path] = path.read_bytes()
    return contents


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Local:
    """The default back end. Another has the same members; see server_backends.py."""

    options, environment = [], {}

    def __init__(self, data):
        self.data = data

    def sql(self, statement):
        path = self.data.absolute() / "vivace.sqlite"
        with contextlib.closing(sqlite3.connect(path, PATIENCE, isolation_level=None)) as db:
            return db.execute(statement).fetchall()

    def blob_paths(self):
        """Without the marker."""
        return list(self.data.glob("blobs/*/" + "?" * 32))

    def plant(self, name, content):
        (self.data / "blobs" / name[:2]).mkdir(exist_ok=True)
        (self.data / "blobs" / name[:2] / name).write_bytes(content)

    def blobs(self):
        """Their contents by name."""
        return {path.name: content for path, content in contents_of(self.blob_paths()).items()}


class Process:
    """`vivace server run` or `work`. What it prints is in `output`, and its warnings in `log`."""

    def __init__(self, server, command, *options):
        self.server, self.child = server, None
        self.port = server.resources.enter_context(reserve_port()).getsockname()[1]
        self.command, self.options = command, options
        self.log = server.folder / f"{command}-{len(server.processes)}.log"
        server.processes.append(self)
        server.resources.callback(self.stop)

    def launch(self):
        server = self.server
        command = [server.build / "vivace", "server", self.command, "--data", server.data]
        # The default grows with the cores, and would use up PostgreSQL's connections on many.
        command += ["--workers", 2]
        if self.command == "run":
            command += ["--listen", f"127.0.0.1:{self.port}", *UNLIMITED]
        with self.log.open("a") as log:
            self.child = subprocess.Popen(
                map(str, [*command, *server.backend.options, *self.options]),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=ENVIRONMENT | server.backend.environment,
            )
        return self

    def await_ready(self):
        self.output = ""
        with self.child.stdout as lines:
            for line in lines:
                self.output += line
                if line.startswith(("listening", "working")):
                    return self
        raise AssertionError(f"it did not start: {self.log.read_text()}")

    def start(self):
        """After a stop or a kill it takes the same port."""
        return self.launch().await_ready()

    def kill(self):
        self.child.kill()
        self.child.wait()

    def stop(self):
        if self.child and self.child.poll() is None:
            self.child.terminate()
            assert self.child.wait(PATIENCE) == 0, self.log.read_text()


class Server:
    """A server after its first start, with a token of each scope in `tokens`."""

    def __init__(self, folder, *options, backend=None, build=SANITIZED, data=None, starts=True):
        self.folder, self.build, self.processes = folder, build, []
        self.data, self.resources = data or folder / "data", contextlib.ExitStack()
        self.backend = backend or Local(self.data)
        self.process = Process(self, "run", *options)
        if starts:
            with contextlib.ExitStack() as unless_it_starts:
                unless_it_starts.push(self)
                self.read_directions(self.process.start().output)
                # Or the first sweep could come at any later moment, even after a restart.
                eventually(lambda: self.sql("SELECT last_ms FROM sweeps") != [(0,)])
                unless_it_starts.pop_all()

    def read_directions(self, output):
        self.tokens = dict(re.findall(r"^  (\w+) +(vv_\w+)$", output, re.M))
        self.policy = json.loads(re.search(r'"server": (.*)', output)[1])
        self.public_key = self.policy["public_key"]
        self.url = f"http://127.0.0.1:{self.process.port}"

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.resources.close()

    def sql(self, statement):
        return self.backend.sql(statement)

    def blobs(self):
        return self.backend.blobs()

    def restart(self, *options):
        self.process.stop()
        self.process.options = options
        self.process.start()

    def command(self, *arguments, **expected):
        places = self.backend.options[:2] if arguments[0] == "token" else self.backend.options
        arguments = ["server", *arguments, "--data", self.data, *places]
        environment = ENVIRONMENT | self.backend.environment
        return vivace(*arguments, build=self.build, env=environment, **expected)

    def new_token(self, scope, app=None):
        options = ["--app", app] if app else []
        return self.command("token", "create", "--scope", scope, *options).stdout.strip()

    def call(self, method, path, token="read", body=None, headers=(), port=None):
        """`token` is a scope, a token or None. A body that is not bytes is sent as JSON."""
        headers = dict(headers)
        if token:
            headers["Authorization"] = f"Bearer {self.tokens.get(token, token)}"
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", port or self.process.port, PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def get(self, path, token="read", status=200, **parameters):
        """The answer's JSON."""
        answer = self.call("GET", f"{path}?{urlencode(parameters)}" if parameters else path, token)
        assert answer.status == status, answer.body
        return answer.json

    def post(self, body, package_id, token="upload", port=None):
        return self.call("POST", "/v1/packages", token, body, {"Idempotency-Key": package_id}, port)

    def upload(self, files, token="upload", status=201):
        """Takes a package of packages.py, and returns its id."""
        package_id = json.loads(files[METADATA])["package_id"]
        answer = self.post(seal(pack(files), self.public_key), package_id, token)
        assert (answer.status, answer.json["package_id"]) == (status, package_id), answer.body
        return package_id

    def metrics(self):
        lines = self.call("GET", "/metrics").body.decode().splitlines()
        samples = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
        return {name: float(value) for name, value in samples}

    def drain(self):
        """Waits until every package has been judged."""
        eventually(lambda: self.sql("SELECT COUNT(*) FROM jobs") == [(0,)])
