"""From jank to a package, by each route."""

import json
import os
import subprocess
import time
from pathlib import Path

from field_device import (
    APP,
    CONFIG,
    PRESET,
    TRIGGER,
    WHOLE_TEST_MS,
    assert_whole,
    boot_time,
    faults,
)
from field_receiver import Receiver
from harness import ROOT, SANITIZED, query, require
from tracing_service import PATIENCE, eventually

from sdk import assert_sound

TEXTS = "SELECT EXTRACT_ARG(arg_set_id, 'debug.text') FROM slice WHERE name = 'Event' ORDER BY ts"


def texts_in(package):
    return [text for (text,) in query(package / "trace.perfetto-trace", TEXTS)]


def test_the_player_janks_and_a_package_arrives(any_route):
    device, receiver = any_route, Receiver(any_route)
    config = (ROOT / "examples/player/jank.pbtxt").read_text()
    device.set_preset(config, after_ms=WHOLE_TEST_MS)
    device.configure(log_tags=["Player"], daily_quotas={"per_device": 1})
    own_policy = [device.policy_path] if device.route == "in-process" else []
    assert own_policy or device.start_broker()
    # The last three of its first 30 frames are slow.
    player = device.start(SANITIZED / "field-player", 45, *own_policy, stdout=subprocess.PIPE)
    decision, package_id = player.communicate(timeout=PATIENCE)[0].split()[:2]
    assert (decision, player.returncode) == ("accepted", 0)
    if device.broker:
        device.stop_broker()

    assert device.upload() == [("sent", "HTTP 201")]
    assert device.packages() == {}
    files = receiver.stored[package_id]
    metadata = assert_whole(files)
    expected = {
        "schema_version": 3,
        "package_id": package_id,
        "package_name": APP,
        "app_version": "8.12.0",
        "page": "Player",
        "trigger": TRIGGER,
        "trigger_reason": "3_consecutive_slow_frames",
        "trace_preset": PRESET,
        "thermal_state": "normal",
        "redacted": True,
    }
    assert metadata.items() >= expected.items()
    trigger = metadata["trigger_elapsed_realtime_ns"]
    start, end = (metadata[f"trace_{edge}_elapsed_realtime_ns"] for edge in ("start", "end"))
    assert start < trigger - 48e6 and trigger < end
    assert metadata["window_end_elapsed_realtime_ns"] == trigger + WHOLE_TEST_MS * 10**6
    trace = files["trace.perfetto-trace"]
    frames = query(trace, "SELECT ts, dur FROM slice WHERE name = 'DecodeFrame' ORDER BY ts")
    before = [dur for ts, dur in frames if ts < trigger]
    assert min(before[-3:]) > 16e6
    assert len(before) < len(frames) == 45
    assert query(trace, f"SELECT ts FROM slice WHERE name = '{TRIGGER}'") == [(trigger,)]
    events = [json.loads(line) for line in files["app_events.jsonl"].splitlines()]
    assert [event["event"] for event in events[:4]] == ["jank_frame"] * 3 + ["trigger"]
    assert events[3]["elapsed_realtime_ns"] == trigger and events[0]["scenario_id"] == "playback"
    assert b" W Player: Decoding took " in files["log_excerpt.txt"]
    assert files["trace_preset.txt"].decode() == config
    stats = json.loads(files["trace_stats.json"])
    assert (stats["trace_quality_status"], stats["track_event_trust_level"]) == (
        "complete",
        "strong",
    )


def test_it_stays_armed_past_its_timeout_and_keeps_its_history(any_route):
    app = any_route.armed_app()
    app.do("event", "first")
    app.do("trigger", TRIGGER)
    time.sleep(0.3)  # at least the preset's trigger_timeout_ms
    assert any_route.packages() == {}
    first = any_route.await_package(app.decide()[1])
    app.do("event", "second")
    second = any_route.await_package(app.decide()[1])
    assert (texts_in(first), texts_in(second)) == (["first"], ["first", "second"])
    assert_sound(second / "trace.perfetto-trace")
    any_route.finish(app)
    assert list((any_route.state / "work").iterdir()) == []


def history_start(metadata):
    return metadata["window_start_elapsed_realtime_ns"] + metadata["history_shortfall_ns"]


def test_the_window_is_cut(device):
    device.set_preset(before_ms=50, after_ms=WHOLE_TEST_MS)
    app = device.armed_app()
    app.do("event", "early")
    window_start = boot_time() + 10**7
    time.sleep(0.06)
    app.do("event", "late")
    app.decide(TRIGGER, "slow", window_start + 50 * 10**6)
    app.finish()
    (package,) = device.packages().values()
    assert (texts_in(package), assert_whole(package)["history_shortfall_ns"]) == (["late"], 0)


def test_a_flow_keeps_its_hops_between_the_slices_that_stay(any_route):
    any_route.set_preset(before_ms=50, after_ms=WHOLE_TEST_MS)
    app = any_route.armed_app()
    app.do("open")
    app.do("hop", 1)
    app.do("hop", 2)
    trigger = boot_time() + 60 * 10**6
    time.sleep(0.06)
    app.do("hop", 1)
    app.decide(TRIGGER, "slow", trigger)
    any_route.finish(app)
    (package,) = any_route.packages().values()
    trace = package / "trace.perfetto-trace"
    assert query(trace, "SELECT COUNT(*) FROM flow") == [(2,)]
    assert query(trace, "SELECT COUNT(*) FROM slice WHERE name = 'Hop' AND dur >= 0") == [(2,)]


def test_what_follows_the_window_is_cut(any_route):
    app = any_route.armed_app()
    app.do("event", "inside")
    time.sleep(0.01)
    trigger = boot_time()
    time.sleep(0.01)
    app.do("event", "late")
    assert texts_in(any_route.await_package(app.decide(TRIGGER, "slow", trigger)[1])) == ["inside"]


def test_an_apps_own_window_holds_what_a_whole_recording_shows_there(device):
    config = (ROOT / "examples/player/jank.pbtxt").read_text()
    device.set_preset(config, before_ms=30, after_ms=WHOLE_TEST_MS)
    whole = device.new_file()
    command = [SANITIZED / "field-player", 45, device.policy_path]
    player = device.start(*command, env={"VIVACE_OUTPUT": whole}, stdout=subprocess.DEVNULL)
    assert player.wait(PATIENCE) == 0
    (package,) = device.packages().values()
    trace, metadata = package / "trace.perfetto-trace", assert_whole(package)
    start = metadata["window_start_elapsed_realtime_ns"]
    slices = f"SELECT ts, dur, name FROM slice WHERE name != '{TRIGGER}'"
    part = device.new_file()
    device.vivace("cut", whole, "--from", str(start), "-o", part)
    flows = """SELECT a.ts, b.ts FROM flow
        JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in"""
    for rows in slices, flows:
        assert sorted(query(trace, rows)) == sorted(query(part, rows)) != []
    values = f"""SELECT ts, value FROM counter
        WHERE ts >= (SELECT MAX(ts) FROM counter WHERE ts < {start}) ORDER BY ts"""
    assert query(trace, values) == query(whole, values) != []
    edges = [metadata[f"trace_{edge}_elapsed_realtime_ns"] for edge in ("start", "end")]
    assert query(trace, "SELECT start_ts, end_ts FROM trace_bounds") == [tuple(edges)]


def test_a_window_that_begins_before_the_recording_reports_its_shortfall(device):
    unarmed = boot_time()
    app = device.armed_app()
    metadata = assert_whole(device.await_package(app.decide()[1]))
    assert unarmed < history_start(metadata) <= metadata["trace_start_elapsed_realtime_ns"]


def test_a_window_does_not_begin_before_the_boot(device):
    app = device.armed_app(env=faults(BOOT_SHIFT=5 - boot_time() // 10**9))
    metadata = assert_whole(device.await_package(app.decide()[1]))
    assert metadata["window_start_elapsed_realtime_ns"] == 0


def test_an_app_that_was_silent_throughout_the_window_gets_its_package(any_route):
    any_route.set_preset(before_ms=20)
    app = any_route.armed_app()
    app.do("detect", "timeouts", PRESET, TRIGGER, 300)
    app.do("open")
    app.do("begin")
    (package,) = eventually(any_route.packages).values()
    names = query(package / "trace.perfetto-trace", "SELECT name FROM slice ORDER BY ts")
    assert names == [("Stuck",), (TRIGGER,)]


def test_a_ring_that_has_wrapped_reports_its_shortfall(any_route):
    any_route.set_preset(CONFIG.replace("2048", "256"))
    app = any_route.armed_app()
    app.do("idle_thread")  # whose one old event the ring never overwrites
    written = []
    for number in range(200):
        written.append(boot_time())
        app.do("event", f"{number:03}" * 1000)
    package = any_route.await_package(app.decide()[1])
    assert texts_in(package)[-1].startswith("199") and len(texts_in(package)) < 100
    assert history_start(assert_whole(package)) > written[100]
    checked = any_route.vivace("check", package / "trace.perfetto-trace", "--format=stats").stdout
    stats = json.loads((package / "trace_stats.json").read_text())["stats"]
    assert stats == json.loads(checked)["stats"] != []


def test_other_processes_are_left_out_unless_the_policy_says_otherwise(brokered):
    for redacts in (True, False):
        brokered.configure(**({} if redacts else {"redact": False}))
        app, remote, other = (brokered.armed_app(name) for name in (APP, APP + ":remote", "a.bank"))
        for process, text in [(app, "own"), (remote, "remote"), (other, "balance")]:
            process.do("event", text)
        package = brokered.await_package(app.decide()[1])
        assert texts_in(package) == ["own", "remote"] + ["balance"] * (not redacts)
        content = b"".join(path.read_bytes() for path in package.iterdir())
        assert (b"balance" in content, b"a.bank" in content) == (not redacts, not redacts)
        brokered.finish(app)


def test_a_trace_holds_neither_its_config_nor_the_kernels_build(any_route):
    source = 'data_sources { config { name: "private.source" } }\n'
    any_route.set_preset(source + CONFIG)
    (package_id,) = any_route.capture()
    trace = (any_route.packages()[package_id] / "trace.perfetto-trace").read_bytes()
    assert os.uname().release.encode() in trace
    for private in "private.source", os.uname().version, str(any_route.folder):
        assert private.encode() not in trace


def test_scheduling_is_kept_without_names(brokered):
    require(
        os.geteuid() == 0 and "tracefs" in Path("/proc/filesystems").read_text(), "needs ftrace"
    )
    brokered.serve(probes=True)
    brokered.set_preset(
        """data_sources { config { name: "linux.process_stats" } }
        data_sources { config { name: "linux.ftrace"
          ftrace_config { ftrace_events: "sched/sched_switch" } } }\n"""
        + CONFIG.replace("2048", "32768"),
        after_ms=100,
    )
    app = brokered.armed_app()
    trace = brokered.await_package(app.decide()[1]) / "trace.perfetto-trace"
    assert query(trace, "SELECT COUNT(DISTINCT utid) > 2 FROM sched") == [(1,)]
    assert query(trace, "SELECT pid FROM process WHERE name != ''") == [(app.pid,)]
    assert b"python" not in trace.read_bytes()
    brokered.finish(app)
    brokered.end_service()


def test_only_listed_fields_and_tags_are_kept(device):
    device.configure(metadata_fields=["page"], log_tags=["Player"], device_model="hidden-model")
    app = device.armed_app()
    page = 'Fé"ed\\'
    app.do("context", page, "hidden-session", "hidden-version")
    app.do("log", "Player", "Stalled for 12 ms at https://example.com/hidden\x1b é")
    app.do("log", "Login", "hidden")
    package = device.await_package(app.decide(TRIGGER, "hidden-reason")[1])
    assert assert_whole(package)["page"] == page
    assert not any(b"hidden" in path.read_bytes() for path in package.iterdir())
    _, line = (package / "log_excerpt.txt").read_text().splitlines()
    assert line.split(" ", 1)[1] == "W Player: Stalled for 12 ms at <redacted>"
    assert device.state.stat().st_mode & 0o077 == 0


def test_the_firmware_names_the_devices_model(device):
    device.set_files("sys/class/dmi/id", product_name=" Acme\tOne ")
    package = device.await_package(device.armed_app().decide()[1])
    assert assert_whole(package)["device_model"] == "Acme?One"


def test_requests_in_one_window_share_a_package(brokered):
    brokered.set_preset(after_ms=WHOLE_TEST_MS)
    app, other = brokered.armed_app(), brokered.armed_app()
    _, package_id = app.decide()
    assert app.submit("app_hang") == ("merged", package_id)
    assert other.submit()[0] == "busy"
    brokered.finish(app)
    lines = (brokered.packages()[package_id] / "app_events.jsonl").read_text().splitlines()
    assert [json.loads(line)["trigger"] for line in lines] == [TRIGGER, "app_hang"]
    assert brokered.status()["captures_in_24_h"] == 1


def test_an_app_that_exits_first_still_gets_its_package(device):
    device.set_preset(after_ms=WHOLE_TEST_MS)
    (package_id,) = device.capture()
    assert_whole(device.packages()[package_id])


def test_a_forked_child_cannot_use_or_end_its_parents_recorder(device):
    app = device.armed_app()
    app.do("detect", "timeouts", PRESET, TRIGGER, 1000)
    assert app.attempt("fork", PRESET, TRIGGER).startswith("not_allowed")
    assert_whole(device.await_package(app.decide()[1]))
    app.finish()


def test_a_recorder_starts_once_and_can_start_again(device):
    app = device.armed_app()
    assert "already" in app.attempt("start", device.policy_path)
    app.do("stop")
    assert app.submit()[0] == "unavailable"
    app.do("start", device.policy_path)
    assert_whole(device.await_package(app.decide()[1]))
    app.finish()


def test_the_broker_arms_again_when_the_service_comes_back(brokered):
    app = brokered.armed_app()
    brokered.service.kill()
    brokered.service.wait(PATIENCE)
    eventually(lambda: "not armed" in app.submit("never")[1])
    brokered.serve()
    assert brokered.broker.stdout.readline() == f"armed {PRESET}\n"
    app = brokered.armed_app()
    assert_whole(brokered.await_package(app.decide()[1]))
    brokered.finish(app)


def test_a_session_that_cannot_be_copied_is_stopped_read_and_armed_again(brokered):
    app = brokered.armed_app()
    app.do("event", "first")
    hidden = Path(brokered.consumer_socket).rename(brokered.new_file())
    assert texts_in(brokered.await_package(app.decide()[1])) == ["first"]
    eventually(lambda: "not armed" in app.submit("never")[1])
    hidden.rename(brokered.consumer_socket)
    eventually(lambda: app.submit("never")[0] == "sampled_out" and app.do("recorded") == "1")
    app.do("event", "second")
    assert texts_in(brokered.await_package(app.decide()[1])) == ["second"]
    brokered.finish(app)
