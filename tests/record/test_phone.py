"""--adb, against a scripted adb and phone."""

import signal

import pytest
import traces
from phone import PACKAGE, Phone

from sdk import column

BRIEFLY = "--adb", "-t", "300ms"
SLICES = "SELECT name FROM slice"


def shell_lines(phone):
    return [call[2] for call in phone.calls() if call[1] == "shell"]


def first(lines, text):
    return next(index for index, line in enumerate(lines) if text in line)


def test_an_app_is_started_cold_once_the_recording_runs(recorder, tmp_path):
    phone = Phone(tmp_path)
    summary = recorder.run("--launch", PACKAGE, "--preset", "startup", env=phone.env)
    assert column(recorder.trace, SLICES) == ["bindApplication"]
    assert "2 markers" in summary and "warning" not in summary
    lines = shell_lines(phone)
    steps = "am force-stop", "perfetto", "debug.atrace", "am start", "kill -INT", "cat ", "rm "
    order = [first(lines, step) for step in steps]
    assert order == sorted(order)
    assert f"-n '{PACKAGE}/.MainActivity'" in lines[first(lines, "am start")]
    assert traces.message("", f3=PACKAGE) in phone.config()  # in atrace_apps
    assert phone.files_left() == [] and not any("setprop" in line for line in lines)


@pytest.mark.parametrize("level", [28, 29])
def test_android_9_and_10_get_their_service_enabled_and_a_binary_config(recorder, tmp_path, level):
    phone = Phone(tmp_path, level)
    config = "buffers { size_kb: 1024 } data_sources { config { name: 'linux.ftrace' } }"
    assert "persist.traced.enable" in recorder.run(*BRIEFLY, "--txt", config=config, env=phone.env)
    assert "setprop persist.traced.enable 1" in shell_lines(phone)
    assert phone.config().startswith(traces.message("", f1=traces.message("", f1=1024)))
    assert b"linux.process_stats" in phone.config()


def test_a_category_that_the_phone_lacks_costs_no_markers_and_no_kernel_events(recorder, tmp_path):
    phone = Phone(tmp_path)
    config = """buffers { size_kb: 1024 } data_sources { config { name: 'linux.ftrace'
        ftrace_config { atrace_categories: ['am', 'disk', 'nnapi'] } } }"""
    summary = recorder.run("--launch", PACKAGE, "--", "true", config=config, env=phone.env)
    assert "2 markers" in summary and "the phone has no atrace category 'nnapi'" in summary
    assert traces.message("", f2="am") in phone.config()
    assert traces.message("", f1="block/block_rq_issue") in phone.config()


@pytest.mark.parametrize(("level", "event"), [(28, "task_newtask"), (29, "task/task_newtask")])
def test_android_9_gets_events_without_their_groups(recorder, tmp_path, level, event):
    phone = Phone(tmp_path, level)
    summary = recorder.run(*BRIEFLY, "irq/*", env=phone.env)
    assert traces.message("", f1=event) in phone.config()
    assert ("irq/* is left out" in summary) == (level == 28) != (b"irq/*" in phone.config())


@pytest.mark.parametrize(
    "setup, arguments, message",
    [
        (dict(devices={}), [], "adb sees no device; connect one"),
        (dict(devices={"a": "device", "b": "device"}), [], "several devices (a, b); choose one"),
        (dict(devices={"a": "unauthorized"}), [], "a has not authorised this computer"),
        (dict(devices={"a": "offline"}), [], "adb calls it 'offline'"),
        (dict(devices={"a": "no permissions (missing udev rules?)"}), [], "needs a udev rule"),
        ({}, ["--serial", "other"], "adb sees no device other, only phone1"),
        (dict(level=27), [], "perfetto needs Android 9"),
        ({}, ["--launch", "com.other"], "com.other is not installed"),
        ({}, ["--launch", f"{PACKAGE}/.Missing"], "does not exist"),
        ({}, ["--launch", "a'; touch b; '"], "is not a PACKAGE"),
        (dict(perfetto="/bin/false"), [], "perfetto did not start"),
    ],
)
def test_what_is_wrong_is_explained(recorder, tmp_path, setup, arguments, message):
    phone = Phone(tmp_path, **setup)
    assert message in recorder.run("--adb", *arguments, env=phone.env, status=2)
    assert recorder.traces() == [] and phone.files_left() == []


def test_a_missing_adb_is_explained(recorder):
    errors = recorder.run("--adb", env={"ADB": "/missing/adb"}, status=2)
    assert "install Android's platform-tools" in errors


def test_the_device_is_chosen_by_flag_or_variable_and_passed_to_the_command(recorder, tmp_path):
    phone = Phone(tmp_path, devices={"a": "device", "b": "device", "c": "unauthorized"})
    recorder.run(*BRIEFLY, env=phone.env | {"ANDROID_SERIAL": "a"})
    assert {call[0] for call in phone.calls()} == {"a"}
    recorder.run("--serial", "b", "--", "sh", "-c", 'test "$ANDROID_SERIAL" = b', env=phone.env)
    assert phone.calls()[-1][0] == "b"


@pytest.mark.parametrize(
    "level, arguments, cause",
    [
        (34, ["--launch", PACKAGE], f"{PACKAGE} has no markers: it is not profileable; put <prof"),
        (29, ["--launch", PACKAGE], f"{PACKAGE} has no markers: it may not be profileable"),
        (34, ["--app", PACKAGE], "it did not run during the recording"),
        (34, ["--app", "com.other"], "com.other has no markers: it is not installed"),
    ],
)
def test_missing_markers_are_explained(recorder, tmp_path, level, arguments, cause):
    phone = Phone(tmp_path, level, packages={PACKAGE: False})
    assert cause in recorder.run("--adb", "--quiet", *arguments, "--", "true", env=phone.env)


def test_ctrl_c_stops_the_phone_and_pulls_the_trace_whole(recorder, tmp_path):
    phone = Phone(tmp_path)
    trace = b"".join(traces.marker(i + 1, 7, f"I|7|\r\n{i}") for i in range(20000))
    phone.queue(trace)
    process = recorder.start("--adb", env=phone.env)
    assert process.stderr.readline() == "Recording on phone1\n"
    process.send_signal(signal.SIGINT)
    assert "20,000 markers" in recorder.finish(process)
    assert recorder.trace.read_bytes() == trace


def test_a_trace_that_cannot_be_pulled_stays_on_the_phone(recorder, tmp_path):
    phone = Phone(tmp_path, unplugged_at="cat")
    errors = recorder.run(*BRIEFLY, env=phone.env, status=2)
    assert "device offline; the trace stays on the phone as /data/misc/perfetto-traces/" in errors
    assert len(phone.files_left()) == 1 and recorder.traces() == []


def test_a_trigger_that_never_fires_is_exit_3(recorder, tmp_path):
    config = """buffers { size_kb: 1024 } data_sources { config { name: 'linux.ftrace' } }
        trigger_config { trigger_mode: STOP_TRACING trigger_timeout_ms: 1
                         triggers { name: 'x' } }"""
    phone = Phone(tmp_path)
    assert "no trigger fired (x)" in recorder.run("--adb", config=config, env=phone.env, status=3)
    assert recorder.traces() == [] and phone.files_left() == []
