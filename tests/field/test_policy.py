"""Who gets a package, and what the others are told."""

import json
import os
import socket
import time

import pytest
from field_device import APP, CONFIG, PRESET, TRIGGER, assert_whole, boot_time, faults
from harness import SANITIZED
from tracing_service import NOBODY, as_user

DAY = 24 * 3600
FRAME = {"frame_start_elapsed_realtime_ns": 1, "duration_ns": 32, "expected_duration_ns": 8}


def request(**members):
    return json.dumps({"preset": PRESET, "trigger": TRIGGER, **members}).encode()


def test_malformed_requests_are_refused_with_their_reason(brokered):
    assert brokered.start_broker()
    for sent, reason in [
        (b"", "line 1"),
        (b'{"preset": \x1b', "line 1, column"),
        (b"[]", "expected a JSON object"),
        (b"buffers { size_kb: 1 }", "line 1"),
        (b"[" * 60000, "depth"),
        (b" " * 200000, "64 KB"),
        (b'{"preset": "a", "preset": "b"}', "duplicate"),
        (b'{"page": "\xff"}', "not UTF-8"),
        (request().decode().encode("utf-16"), "UTF-16"),
        (request(buffers=[{"size_kb": 1}]), "unknown field buffers"),
        (request(**{"a\nb": 1}), "unknown field (not printable)"),
        (request(trigger=None), "trigger is missing"),
        (request(page=7), "page must be text"),
        (request(page="x" * 129), "128 bytes"),
        (request(action="two\nlines"), "control character"),
        (request(elapsed_realtime_ns=-1), "whole number"),
        (request(elapsed_realtime_ns=time.time_ns()), "CLOCK_BOOTTIME"),
        (request(elapsed_realtime_ns=2**63 - 1), "ahead"),
        (request(jank_frames=[FRAME] * 65), "up to 64"),
        (request(jank_frames=[1]), "jank_frames[] must be an object"),
        (request(jank_frames=[FRAME | {"duration_ns": 1.5}]), "jank_frames[].duration_ns"),
        (request(jank_frames=[FRAME | {"states": {"page": {}}}]), "states"),
        (request(logs=[{"level": "W"}]), "logs[].elapsed_realtime_ns is missing"),
    ]:
        decision, text = brokered.send(sent)
        assert (decision, reason in text) == ("malformed", True), (sent[:80], text)
    assert brokered.status()["captures_in_24_h"] == 0
    brokered.stop_broker()


def test_a_request_with_every_field_is_packaged(brokered):
    app = brokered.armed_app()
    app.do("event", "before")
    context = {"scenario_id": "feed", "session_id": "s-1", "action_id": "a-42", "page": "Feed"}
    frame = FRAME | {"states": {"page": "Feed", "typed": "private"}}
    sent = request(reason="slow", refresh_rate_hz=120, jank_frames=[frame], **context)
    path = brokered.new_file()
    path.write_bytes(b"\xef\xbb\xbf" + sent.replace(b", ", b",\r\n"))
    printed = brokered.vivace("field", "request", path, "--format", "json").stdout
    package = brokered.await_package(json.loads(printed)["package_id"])
    assert assert_whole(package).items() >= (context | {"refresh_rate_hz": 120}).items()
    event = json.loads((package / "app_events.jsonl").read_text().splitlines()[0])
    assert (event["duration_ns"], event["states"]) == (32, {"page": "Feed"})
    refused = brokered.vivace("field", "request", "-", input=request(preset="other"), status=1)
    assert refused.stdout == "not_allowed this caller has no preset other\n"
    brokered.vivace("field", "request", "-", input=b"{", status=2)
    brokered.finish(app)


def test_idle_connections_do_not_shut_others_out(brokered):
    app = brokered.armed_app()
    for _ in range(50):
        brokered.enter_context(socket.socket(socket.AF_UNIX)).connect(brokered.socket)
    assert app.submit()[0] == "accepted"
    brokered.finish(app)


def test_callers_presets_and_triggers_are_allow_listed(brokered):
    presets = {name: {"config": "preset.pbtxt"} for name in (PRESET, "costly")}
    caller = {"package_name": APP, "executable": str(SANITIZED / "field-app"), "presets": [PRESET]}
    brokered.configure(callers=[caller], presets=presets)
    app = brokered.armed_app()
    assert brokered.send(request()) == ("not_allowed", "the policy does not list this caller")
    for trigger, preset in [(TRIGGER, "costly"), ("unknown", PRESET), ("not_ours", PRESET)]:
        assert app.submit(trigger, preset=preset)[0] == "not_allowed"
    assert app.submit()[0] == "accepted"
    brokered.finish(app)


def test_a_mistaken_request_is_warned_of_once(device, capfd):
    app = device.armed_app()
    for _ in range(3):
        app.submit(preset="misspelt")
    app.finish()
    assert capfd.readouterr().err == "a request was refused: this caller has no preset misspelt\n"


def test_each_user_has_a_quota_and_a_stranger_none(brokered):
    callers = [{"package_name": APP, "uid": uid} for uid in (os.geteuid(), NOBODY)]
    brokered.configure(callers=callers, daily_quotas={"per_user": 1})
    brokered.capture()
    app = brokered.armed_app()
    assert app.decide()[1].startswith("per_user allows 1")
    with as_user(NOBODY - 1):
        assert brokered.send(request())[0] == "not_allowed"
    with as_user(NOBODY):
        assert brokered.send(request())[0] == "accepted"
    brokered.finish(app)
    # What was recorded is another user's.
    assert len(brokered.packages()) == 1


def test_quotas_by_version_trigger_and_device(device):
    device.configure(daily_quotas={"per_version": 3, "per_trigger": 3, "per_device": 6})
    app = device.armed_app()
    for version, trigger, expected in [
        *[("1", TRIGGER, None)] * 3,
        ("1", "app_hang", "per_version"),
        ("2", TRIGGER, "per_trigger"),
        *[("2", "twice_a_day", None)] * 2,
        ("2", "twice_a_day", "max_per_24_h"),
        ("2", "app_hang", None),
        ("3", "app_hang", "per_device"),
    ]:
        app.do("context", "Feed", "s", version)
        decision, text = app.decide(trigger)
        assert decision == ("over_quota" if expected else "accepted")
        assert text.startswith(expected or "")
    app.finish()
    assert len(device.packages()) == 6


def test_a_quota_outlasts_restarts_reboots_and_jumps_of_the_clock(device):
    def decision_with(**shifts):
        app = device.armed_app(env=faults(**shifts))
        decision, _ = app.decide()
        app.process.kill()
        return decision

    uptime = boot_time() // 10**9
    device.configure(daily_quotas={"per_device": 1})
    device.capture()
    for jump in (0, 30 * DAY, -30 * DAY):
        assert decision_with(WALL_SHIFT=jump) == "over_quota"
    assert len(device.packages()) == 1
    device.reboot()
    assert decision_with(WALL_SHIFT=3 * DAY, BOOT_SHIFT=60 - uptime) == "over_quota"
    assert decision_with(BOOT_SHIFT=DAY - 600 - uptime) == "over_quota"
    assert decision_with(BOOT_SHIFT=DAY + 600 - uptime) == "accepted"


def test_processes_that_share_a_folder_share_its_quota(device):
    device.configure(daily_quotas={"per_device": 3})
    apps = [device.armed_app() for _ in range(6)]
    for app in apps:
        app.send("submit", PRESET, TRIGGER)
    decisions = sorted(app.answer().split()[0] for app in apps)
    for app in apps:
        app.finish()
    assert decisions == ["accepted"] * 3 + ["over_quota"] * 3
    assert len(device.packages()) == 3


def test_a_damaged_ledger_grants_nothing_for_a_day(device):
    device.capture()
    ledger = device.state / "ledger.json"
    ledger.write_text(ledger.read_text()[:50])
    assert "damaged" in device.armed_app().decide()[1]
    assert len(device.packages()) == 1
    assert device.armed_app(env=faults(BOOT_SHIFT=DAY + 60)).decide()[0] == "accepted"


def test_a_later_versions_ledger_is_left_alone(device):
    device.state.mkdir()
    (device.state / "ledger.json").write_text(later := '{"schema_version": 2}')
    assert "later version" in device.armed_app().decide()[1]
    assert (device.state / "ledger.json").read_text() == later


def test_a_repeated_request_gets_the_same_package(device):
    app = device.armed_app()
    app.do("event", "before")
    now = boot_time()
    _, package_id = app.decide(TRIGGER, "slow", now)
    app.finish()
    assert device.armed_app().submit(TRIGGER, "slow", now) == ("merged", package_id)
    assert list(device.packages()) == [package_id]


def test_sampling_comes_before_the_quota(device):
    device.set_preset(sampling_rate=0.25)
    device.configure(daily_quotas={"per_device": 0})
    app = device.armed_app()
    decisions = [app.submit()[0] for _ in range(1000)]
    assert 160 < decisions.count("over_quota") == 1000 - decisions.count("sampled_out") < 340
    assert {app.submit("never")[0] for _ in range(50)} == {"sampled_out"}


def test_a_low_or_hot_device_takes_no_capture(device):
    app = device.armed_app()
    device.set_battery(percent=5)
    assert app.submit() == ("device_unfit", "the battery is at 5%, below 10%")
    device.set_battery(celsius=50)
    assert app.submit() == ("device_unfit", "the battery is at 50 C, above 45 C")
    device.set_battery(percent=5, status="Charging")
    zone = {"trip_point_0_temp": 80000, "trip_point_0_type": "passive"}
    device.set_files("sys/class/thermal/thermal_zone0", temp=85000, **zone)
    assert app.submit() == ("device_unfit", "the device is throttled for heat")
    device.set_files("sys/class/thermal/thermal_zone0", temp=70000)
    assert app.submit()[0] == "accepted"


def test_an_app_can_tell_the_devices_state_itself(device):
    app = device.new_app()
    app.do("start", device.policy_path, "flat")
    assert app.submit() == ("device_unfit", "the battery is at 3%, below 10%")


def test_with_no_broker_a_request_is_unavailable(device):
    decision, text = device.new_app().submit()
    assert decision == "unavailable" and device.socket in text


@pytest.mark.parametrize(
    "members, message",
    [
        ({"quota": 1}, "unknown field quota"),
        ({"callers": []}, "callers is empty"),
        ({"callers": [{"package_name": APP, "presets": ["x"]}]}, "no preset x"),
        ({"daily_quotas": {"per_device": "3"}}, "daily_quotas.per_device must be a whole number"),
        ({"presets": {"a": {"config": "gone"}}}, "gone: No such file"),
        ({"presets": {"a": {"config": "x", "sampling_rate": 20}}}, "from 0 to 1"),
        ({"upload_policy": {"network": "wifi"}}, "must be wifi_only"),
        ({"upload_policy": {"encryption": "none"}}, "can only be required"),
        ({"config": CONFIG.replace("RING_BUFFER", "DISCARD")}, "must be rings"),
        ({"config": CONFIG.split("trigger_config")[0]}, "needs a trigger_config"),
    ],
)
def test_a_bad_policy_is_refused(device, members, message):
    (device.set_preset if "config" in members else device.configure)(**members)
    assert message in device.vivace("field", "broker", "-p", device.policy_path, status=2).stderr
    app = device.new_app()
    assert message in app.attempt("start", device.policy_path)
    app.finish()
