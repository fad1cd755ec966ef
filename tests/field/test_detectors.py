import json
import os
import signal
import time
from pathlib import Path

import pytest
from field_device import PRESET, TRIGGER, WHOLE_TEST_MS, assert_whole, boot_time
from harness import RELEASE
from tracing_service import eventually

from jvm import RUNTIME, java, javac


def events_of(device, app):
    app.finish()
    (package,) = device.packages().values()
    return [json.loads(line) for line in (package / "app_events.jsonl").read_text().splitlines()]


@pytest.fixture
def app(device):
    """All that it asks for goes into one package."""
    device.set_preset(after_ms=WHOLE_TEST_MS)
    return device.armed_app()


def test_a_run_of_slow_frames_fires_once(device, app):
    app.do("detect", "frames", PRESET, TRIGGER, 3)
    app.do("frames", 20, 20, 16, 20, 20, 10, 21, 22, 23, 24, 25, 26, 27)
    assert app.replies(1) == ["accepted"]
    app.do("frames", 28, 5, 31, 32, 33)
    durations = [event.get("duration_ns") for event in events_of(device, app)]
    assert durations == [21, 22, 23, None, 31, 32, 33, None]


def test_the_watchdog_fires_at_2_4_and_8_seconds(device, app):
    app.do("detect", "hangs", PRESET, "app_hang")
    for _ in range(20):
        app.do("brief")
    start = boot_time()
    app.do("begin")
    assert app.replies(3) == ["accepted", "merged", "merged"]
    for event, seconds in zip(events_of(device, app), (2, 4, 8), strict=True):
        assert event["trigger_reason"] == f"main_thread_blocked_{seconds}000ms"
        assert event["elapsed_realtime_ns"] >= start + seconds * 10**9


def test_each_operation_that_lasts_too_long_fires_once(device, app):
    app.do("detect", "timeouts", PRESET, TRIGGER, 1000)
    app.do("brief")
    app.do("begin")
    app.do("begin")
    app.do("end_again")
    app.replies(2)
    time.sleep(1.1)
    reasons = [event["trigger_reason"] for event in events_of(device, app)]
    assert reasons == ["operation_timeout_1000ms"] * 2


def is_asleep(app):
    """Its threads neither come nor go while it waits for a command."""
    threads = Path(f"/proc/{app.pid}/task").glob("*/stat")
    return all(") S " in stat.read_text() for stat in threads)


def test_a_process_that_was_stopped_has_not_hung(device, app):
    app.do("detect", "timeouts", PRESET, TRIGGER, 1000)
    app.do("begin")
    eventually(lambda: is_asleep(app))
    app.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, app.pid, os.WSTOPPED)
    stopped = boot_time()
    time.sleep(1.6)
    resumed = boot_time()
    app.process.send_signal(signal.SIGCONT)
    app.replies(1)
    (event,) = events_of(device, app)
    assert not stopped <= event["elapsed_realtime_ns"] < resumed + 10**9


def test_limits(app):
    for kind, limit in [("frames", 0), ("frames", 65), ("timeouts", 0)]:
        assert app.attempt("detect", kind, PRESET, TRIGGER, limit) == "refused"
    assert app.do("begin") == "0"
    app.do("detect", "timeouts", PRESET, TRIGGER, 600_000)
    assert [app.do("begin") == "0" for _ in range(65)] == [False] * 64 + [True]
    app.finish()


def test_an_odd_label_is_cleaned_and_costs_no_incident(device, app):
    words = [b"context", b"x" + "é".encode() * 70, b"caf\xe9", "\u20681.0\u2069\r".encode()]
    os.write(app.process.stdin.fileno(), b"\t".join(words) + b"\n")
    assert app.answer() == "ok" and app.submit(TRIGGER, "\x1b" + "r" * 200)[0] == "accepted"
    app.finish()
    (metadata,) = map(assert_whole, device.packages().values())
    labels = [metadata[key] for key in ("page", "session_id", "app_version", "trigger_reason")]
    assert labels == ["x" + "é" * 63, "caf?", "1.0", "r" * 128]


def test_java(any_route, tmp_path):
    device = any_route
    device.set_preset(after_ms=WHOLE_TEST_MS)
    device.configure(log_tags=["Feed"])
    own_policy = [device.policy_path] if device.route == "in-process" else []
    assert own_policy or device.start_broker()
    classes = javac(tmp_path, [Path(__file__).with_name("Janky.java")])
    library = f"-Dvivace.field-library={RELEASE / 'libvivace-field.so'}"
    printed = java([RUNTIME, classes], library, "Janky", *own_policy, env=device.env).stdout
    if device.broker:
        device.stop_broker()
    ((package_id, package),) = device.packages().items()
    assert printed.splitlines() == [
        f"ACCEPTED {package_id}",
        f"MERGED {package_id}",
        f"MERGED {package_id}",
        "NOT_ALLOWED this caller has no preset other",
    ]
    assert assert_whole(package)["page"] == "Feed \N{ROCKET}"
    assert b"Bind" in (package / "trace.perfetto-trace").read_bytes()
    assert "Feed: Binding took 40 ms" in (package / "log_excerpt.txt").read_text()
    assert "main_thread_blocked_2000ms" in (package / "app_events.jsonl").read_text()
