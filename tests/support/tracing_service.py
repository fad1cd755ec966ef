"""Runs a tracing service on private sockets, with apps and consumers that follow a script."""

import json
import os
import select
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from harness import RELEASE, ROOT, SANITIZED, require, vivace

EVENTS = 'data_sources { config { name: "track_event" } }\n'
NOBODY = 65534
PATIENCE = 120


def config_with(sources=EVENTS, more="", size_kb=65536):
    return f"buffers {{ size_kb: {size_kb} }}\n{sources}\n{more}\n"


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def freeze(process):
    """Returns once all of its threads have stopped, which is some time after the signal."""
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)


def stock_programs():
    """The folder with Perfetto's traced, traced_probes and perfetto."""
    if folder := os.environ.get("PERFETTO_BIN"):
        return Path(folder)
    script, folder = ROOT.parent / "shared/stock-perfetto", RELEASE / "stock-perfetto"
    if not (folder / "bin/perfetto").exists():
        if not script.exists():
            pytest.skip("needs Perfetto's programs in PERFETTO_BIN")
        if subprocess.run([script, folder], capture_output=True).returncode:
            pytest.skip("Perfetto's programs could not be fetched")
    return folder / "bin"


@contextmanager
def as_user(uid, groups=()):
    """Sockets that are made inside belong to that user."""
    require(os.geteuid() == 0, "needs root")
    before = os.getgroups()
    os.setgroups(groups)
    os.setegid(uid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(before)


class Scripted:
    """A program that answers each line with a line."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def send(self, *words):
        self.process.stdin.write(" ".join(map(str, words)) + "\n")
        self.process.stdin.flush()

    def has_answered(self, within=0):
        return select.select([self.process.stdout], [], [], within)[0]

    def answer(self):
        assert self.has_answered(PATIENCE), "no answer"
        return self.process.stdout.readline().strip()

    def attempt(self, *words):
        self.send(*words)
        return self.answer()

    def do(self, *words):
        status, _, result = self.attempt(*words).partition(" ")
        assert status == "ok", result
        return result

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0


class App(Scripted):
    def is_recorded(self):
        return self.do("state") == "1"

    def thread_names(self):
        names = []
        for tid in os.listdir(f"/proc/{self.pid}/task"):
            with suppress(FileNotFoundError, ProcessLookupError):  # it has ended since
                names.append(Path(f"/proc/{self.pid}/task/{tid}/comm").read_text().strip())
        return names

    def fork(self, *words):
        """ASan's allocator would stay locked in a child that is forked while a thread starts."""
        eventually(lambda: "vivace" in self.thread_names())
        return int(self.do(*words))


class Consumer(Scripted):
    trace = None

    def read(self, verb="read", *more):
        self.do(verb, self.trace, *more)
        return self.trace

    def stop_and_read(self):
        self.do("stop")
        return self.read()


class Bench(ExitStack):
    """A folder with two sockets' names, and the processes that use them."""

    def __init__(self):
        super().__init__()
        # A socket's path is short, and other users must be able to reach it.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        self.folder.chmod(0o755)
        self.name_sockets(self.folder / "producer", self.folder / "consumer")
        self.service = None
        self.clients = []
        self.files = 0

    def name_sockets(self, producer, consumer):
        self.producer_socket, self.consumer_socket = str(producer), str(consumer)
        self.env = {key: value for key, value in os.environ.items() if "VIVACE_" not in key}
        self.env["PERFETTO_PRODUCER_SOCK_NAME"] = self.producer_socket
        self.env["PERFETTO_CONSUMER_SOCK_NAME"] = self.consumer_socket

    def new_file(self, content=None):
        self.files += 1
        path = self.folder / f"file-{self.files}"
        if content is not None:
            path.write_text(content)
        return path

    def start(self, *command, env=None, **options):
        env = self.env | (env or {})
        process = subprocess.Popen(list(map(str, command)), env=env, text=True, **options)
        self.enter_context(process)
        self.callback(process.kill)
        self.clients.append(process)
        return process

    def vivace(self, *arguments, **options):
        return vivace(*arguments, env=self.env, **options)

    def is_serving(self):
        assert self.service.poll() is None, "the service has ended"
        for path in (self.producer_socket.split(",")[-1], self.consumer_socket):
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(address_of(path)):
                    return False
        return True

    def serve(self, kind="vivace", *options, probes=False, wrapper=()):
        command = (
            [stock_programs() / "traced"] if kind == "stock" else [SANITIZED / "vivace", "daemon"]
        )
        if kind != "stock" and not probes:
            command.append("--no-probes")
        self.kind, self.service = kind, self.start(*wrapper, *command, *options)
        self.clients.pop()
        eventually(self.is_serving)

    def close_down(self):
        for client in self.clients:
            client.kill()
        if self.service.returncode is None:
            self.end_service()

    def end_service(self):
        """The sanitizers have their say when it exits."""
        self.service.terminate()
        assert self.service.wait(PATIENCE) == 0 or self.kind == "stock"

    def listing(self):
        return json.loads(self.vivace("daemon", "--list", "--format", "json").stdout)

    def offered_sources(self):
        """A producer is listed a moment before its data sources are."""
        producers = self.listing()["producers"]
        return [source["name"] for each in producers for source in each["data_sources"]]

    def app(self, *options, program=SANITIZED / "scripted-app", **env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        app = App(self.start(program, *options, env=env, **pipes))
        app.do("state")
        return app

    def consumer(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        consumer = Consumer(self.start(SANITIZED / "scripted-consumer", **pipes))
        consumer.trace = self.new_file()
        return consumer

    def binary_config(self, text):
        path = self.new_file()
        self.vivace("config", self.new_file(text), "-o", path, build=RELEASE)
        return path

    def record(self, config=None, into_file=False, started=True):
        consumer = self.consumer()
        config = self.binary_config(config or config_with())
        consumer.do("enable", config, *[consumer.trace] * into_file)
        if started:
            consumer.do("await", "start")
        return consumer


def address_of(path):
    return "\0" + path[1:] if path.startswith("@") else path
