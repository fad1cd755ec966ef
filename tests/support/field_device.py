"""A device in a folder: its policy, its /proc and /sys, its broker and its apps."""

import json
import socket
import subprocess
import time
from pathlib import Path

from harness import RELEASE, SANITIZED, vivace
from tracing_service import PATIENCE, Bench, Scripted, eventually

APP, PRESET, TRIGGER = "com.example.app", "ui_jank_field_v3", "app_ui_jank"
FILES = {
    "trace.perfetto-trace",
    "app_metadata.json",
    "app_events.jsonl",
    "trace_preset.txt",
    "trace_stats.json",
    "upload_policy.json",
    "log_excerpt.txt",
}
CONFIG = """buffers { size_kb: 2048 fill_policy: RING_BUFFER }
data_sources { config { name: "track_event" } }
trigger_config {
  trigger_mode: STOP_TRACING
  trigger_timeout_ms: 100
  triggers { name: "app_ui_jank" }
  triggers { name: "app_hang" }
  triggers { name: "twice_a_day" max_per_24_h: 2 }
  triggers { name: "never" skip_probability: 1 }
  triggers { name: "not_ours" producer_name_regex: "org.*" }
}
"""
WHOLE_TEST_MS = 600_000  # a window that no test outlasts
ROUTE_HEADER = "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\n"


def boot_time():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def faults(**settings):
    """The environment that brings about those of tests/field/faults.c."""
    preload = {
        "LD_PRELOAD": SANITIZED / "libfield-faults.so",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    return {name: str(value) for name, value in (preload | settings).items()}


def assert_whole(files):
    """Takes a package's folder or its files by name, and returns its metadata."""
    if isinstance(files, Path):
        files = {path.name: path.read_bytes() for path in files.iterdir()}
    assert set(files) == FILES
    for name in ("trace_stats.json", "upload_policy.json"):
        json.loads(files[name])
    assert [json.loads(line) for line in files["app_events.jsonl"].splitlines()]
    assert files["log_excerpt.txt"].endswith(b"\n") and files["trace_preset.txt"].endswith(b"}\n")
    sql = "SELECT COUNT(*) > 0 FROM slice"
    loaded = vivace("query", "-", sql, input=files["trace.perfetto-trace"], build=RELEASE)
    assert (loaded.stdout.split()[-1], loaded.stderr) == ("1", "")
    return json.loads(files["app_metadata.json"])


class FieldApp(Scripted):
    def send(self, *words):
        super().send("\t".join(map(str, words)))

    def submit(self, trigger=TRIGGER, *more, preset=PRESET):
        """The decision and its text."""
        return tuple(self.attempt("submit", preset, trigger, *more).partition(" ")[::2])

    def decide(self, *arguments, **options):
        """The same, once the last package is out of the way."""

        def unless_busy():
            reply = self.submit(*arguments, **options)
            return reply[0] not in ("busy", "merged") and reply

        return eventually(unless_busy)

    def replies(self, count):
        return eventually(lambda: len(words := self.do("replies").split()) >= count and words)


class Device(Bench):
    """`route` is "in-process", or the kind of service that a broker is to use."""

    def __init__(self, route="in-process"):
        super().__init__()
        self.route, self.broker = route, None
        self.state, self.policy_path = self.folder / "state", self.folder / "policy.json"
        self.env = {key: value for key, value in self.env.items() if "proxy" not in key.lower()}
        self.socket = self.env["VIVACE_FIELD_SOCKET"] = str(self.folder / "field")
        self.policy = {
            "folder": "state",
            "device_root": "root",
            "callers": [{"package_name": APP}],
        }
        self.set_preset()
        self.set_network("wlan0", "DEVTYPE=wlan")
        self.reboot()

    def configure(self, **members):
        self.policy |= members
        self.policy_path.write_text(json.dumps(self.policy))

    def set_preset(self, config=CONFIG, **members):
        (self.folder / "preset.pbtxt").write_text(config)
        preset = {"config": "preset.pbtxt", "before_ms": WHOLE_TEST_MS, **members}
        self.configure(presets={PRESET: preset})

    def set_files(self, folder, **contents):
        folder = self.folder / "root" / folder
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            (folder / name).write_text(f"{content}\n")

    def set_network(self, interface, uevent="", kind=1):
        default = f"{interface}\t00000000\t0101A8C0\t0003\t0\t0\t600\t00000000"
        self.set_files("proc/net", route=ROUTE_HEADER + default)
        self.set_files(f"sys/class/net/{interface}", uevent=uevent, type=kind)

    def set_battery(self, percent=80, celsius=25, status="Discharging"):
        readings = {"capacity": percent, "temp": celsius * 10, "status": status}
        self.set_files("sys/class/power_supply/BAT0", type="Battery", **readings)

    def reboot(self):
        self.set_files("proc/sys/kernel/random", boot_id=self.new_file().name)

    def start_broker(self, env=None, build=SANITIZED):
        """False if it died before it listened."""
        if not self.service:
            self.serve(self.route)
        command = [build / "vivace", "field", "broker", "-p", self.policy_path]
        self.broker = self.start(*command, env=env, stdout=subprocess.PIPE)
        return any(line.startswith("listening") for line in self.broker.stdout)

    def stop_broker(self):
        self.broker.terminate()
        assert self.broker.wait(PATIENCE) == 0

    def new_app(self, name=APP, env=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return FieldApp(self.start(SANITIZED / "field-app", name, env=env, **pipes))

    def armed_app(self, name=APP, env=None):
        """An app that is being recorded. `env` is for whatever applies the policy."""
        if self.route == "in-process":
            app = self.new_app(name, env)
            app.do("start", self.policy_path)
            return app
        if not self.broker or self.broker.poll() is not None:
            assert self.start_broker(env)
        app = self.new_app(name)
        eventually(lambda: app.do("recorded") == "1")
        return app

    def finish(self, app):
        """Ends the app and any broker, which packages what was accepted."""
        if self.broker:
            self.stop_broker()
        app.finish()

    def capture(self, count=1):
        app = self.armed_app()
        replies = [app.decide() for _ in range(count)]
        self.finish(app)
        assert [decision for decision, _ in replies] == ["accepted"] * count
        return [package_id for _, package_id in replies]

    def send(self, request):
        """Gives the broker these bytes, and returns its decision and text."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.socket)
            try:
                connection.sendall(request)
                connection.shutdown(socket.SHUT_WR)
            except (BrokenPipeError, ConnectionResetError):
                pass
            return tuple(connection.recv(1024).decode().strip().partition(" ")[::2])

    def packages(self):
        """Their folders by id, oldest first."""
        return {path.name[-32:]: path for path in sorted(self.state.glob("spool/*"))}

    def await_package(self, package_id):
        return eventually(lambda: self.packages().get(package_id))

    def field(self, command, *options, env=None, **expected):
        arguments = ["field", command, "-p", self.policy_path, "--format", "json", *options]
        return vivace(*arguments, env=self.env | (env or {}), **expected)

    def status(self, **options):
        return json.loads(self.field("status", **options).stdout)

    def upload(self, *options, **expected):
        """Each package's outcome and reason."""
        lines = self.field("upload", *options, **expected).stdout.splitlines()
        return [(line["outcome"], line["reason"]) for line in map(json.loads, lines)]
