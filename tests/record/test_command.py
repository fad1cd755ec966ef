"""Flags, exit codes, signals, triggers, and the summary."""

import os
import pty
import re
import shutil
import signal
import stat
import subprocess

import pytest
from harness import RELEASE, ROOT, require_program, vivace
from recording import CPU_TIME, agreed_rows
from tracing_service import eventually

from sdk import TROUBLE, column

MS = 1_000_000
FOREVER_SECONDS = 60  # the least that the workload's step of that name takes
BUFFER = "buffers { size_kb: 4096 }"
EVENTS = f"{BUFFER} data_sources {{ config {{ name: 'track_event' }} }}"
TICKS = "SELECT COUNT(*) FROM slice WHERE name = 'Tick' AND dur > 0"
SHARED_CONFIGS = ROOT.parent / "shared/articles/configs"


def with_trigger(mode, delay_ms=0):
    return f"""{EVENTS} trigger_config {{ trigger_mode: {mode} trigger_timeout_ms: 60000
        triggers {{ name: 'app_ui_jank' stop_delay_ms: {delay_ms} }} }}"""


def is_alive(pid):
    return os.path.exists(f"/proc/{pid}")


@pytest.mark.parametrize("preset", ["default", "startup", "jank"])
def test_each_preset_records_and_is_a_config_to_start_from(anyone, preset):
    assert "warning" not in anyone.run("--preset", preset, "--", "./app", "once")
    assert agreed_rows(anyone.trace, TICKS) == [(1,)]
    assert agreed_rows(anyone.trace, TROUBLE) == []
    text = vivace("record", "--print-preset", "-p", preset).stdout
    assert vivace("config", "-", input=text.encode()).stderr == ""
    text = vivace("record", "--print-preset", "-p", preset, "--adb").stdout
    assert vivace("config", "-", "--for-perfetto", input=text.encode()).stderr == ""


def test_quiet_prints_nothing_and_the_trace_is_private(anyone):
    assert anyone.run("--quiet", "--", "true") == ""
    assert stat.S_IMODE(anyone.trace.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "command, message",
    [("./app once; exit 7", "sh exited with status 7"), ("exec ./app once crash", "(Killed)")],
)
def test_a_command_that_fails_is_exit_1_with_its_trace(recorder, command, message):
    assert message in recorder.run("--", "sh", "-c", command, config=EVENTS, status=1)
    assert column(recorder.trace, TICKS) == [1]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--", "./missing"], "cannot run ./missing: No such file"),
        (["./app"], "put -- before a command"),
        (["java", "-jar", "app.jar"], "put -- before a command"),
        (["-t", "10"], "needs one of the units"),
        (["-t", "0s"], "is not between"),
        (["-b", "32"], "is not a size"),
        (["--frobnicate"], "unknown option --frobnicate; see 'vivace record --help'"),
        (["-p", "fast"], "there is no preset 'fast'"),
        (["-p", "jank", "-c", "config"], "choose one"),
        (["--adb", "--own-service"], "choose one"),
        (["-c", "missing"], "missing: No such file"),
        (["-c", "/dev/null"], "has no data source"),
        (["-o", "missing/trace", "--", "true"], "missing/trace: No such file"),
        (["--running-service", "--", "true"], "no-service"),
    ],
)
def test_bad_usage_is_exit_2_and_leaves_an_earlier_trace(recorder, arguments, message):
    recorder.trace.write_text("earlier")
    assert message in recorder.run(*arguments, status=2)
    assert recorder.traces() == ["app.pftrace"] and recorder.trace.read_text() == "earlier"


def test_a_config_that_the_service_refuses_runs_nothing(recorder):
    config = EVENTS.replace("'track_event'", "'track_event' target_buffer: 3")
    assert "buffer" in recorder.run("--", "touch", "ran", config=config, status=2)
    assert not (recorder.folder / "ran").exists() and recorder.traces() == []


def test_the_stock_flags_work_and_the_time_ends_the_command(recorder):
    flags = "--txt", "-t", "2s", "-b", "8mb"
    process = recorder.start(*flags, "--", "sh", "-c", "./app ready forever; true", config=EVENTS)
    app = int(process.stdout.readline().split()[1])
    seconds = re.search(r"Wrote app.pftrace: (\S+) s", recorder.finish(process))[1]
    assert 1.9 < float(seconds) < FOREVER_SECONDS
    assert not is_alive(app)
    size = column(recorder.trace, "SELECT value FROM stats WHERE name = 'traced_buf_buffer_size'")
    assert size == [pytest.approx(8 << 20, rel=0.01)]


def test_a_binary_config_can_come_on_standard_input(recorder):
    vivace("config", "-", "-o", recorder.folder / "binary", input=EVENTS.encode())
    with open(recorder.folder / "binary") as binary:
        recorder.run("-c", "-", "--", "./app", "once", stdin=binary)
    assert column(recorder.trace, TICKS) == [1]


def test_events_on_the_command_line_are_added(root):
    root.run("sched", "syscalls/sys_enter_fchmodat", "--", "chmod", "751", "app", config=EVENTS)
    assert root.trace.read_bytes().count(b"sys_enter_fchmodat") > 1  # once in the config
    assert column(root.trace, "SELECT COUNT(*) FROM sched")[0] > 0


def test_a_trace_on_standard_output_is_not_mixed_with_the_commands(recorder):
    with open(recorder.trace, "w") as output:
        errors = recorder.run("-o", "-", "--", "./app", "ready", "once", stdout=output)
    assert "ready" in errors and agreed_rows(recorder.trace, TICKS) == [(1,)]


@pytest.mark.parametrize("compression", ["deflate", "zstd"])
def test_the_summary_sees_into_a_compressed_trace(recorder, compression):
    config = f"{EVENTS} compression {{ {compression} {{}} }}"
    assert "60 events from app" in recorder.run("--", "./app", "tick", config=config)
    assert column(recorder.trace, TICKS) == [30]


def test_two_recordings_cannot_share_a_file(recorder):
    first = recorder.start("--", "./app", "once", "ready", "forever", config=EVENTS)
    first.stdout.readline()
    second = recorder.start("--", "true", config=EVENTS)
    assert "another recording is writing it" in second.communicate()[1]
    first.terminate()
    recorder.finish(first)
    assert column(recorder.trace, TICKS)[0] > 0


def screen_until(keyboard, text):
    screen = b""
    while text not in screen:
        screen += os.read(keyboard, 4096)
    return screen


def test_ctrl_c_on_a_terminal_finishes_the_trace(recorder):
    keyboard, terminal = pty.openpty()
    session = ["setsid", "--ctty"]
    arguments = "--", "./app", "tick", "ready", "forever"
    process = recorder.start(*arguments, stdin=terminal, stderr=terminal, under=session)
    os.close(terminal)
    app = int(process.stdout.readline().split()[1])
    assert b"\rrecording: " in screen_until(keyboard, b"(Ctrl-C stops)")
    os.write(keyboard, b"\x03")
    assert b"Wrote" in screen_until(keyboard, b"track_event")
    recorder.finish(process)
    os.close(keyboard)
    assert column(recorder.trace, TICKS)[0] >= 30 and not is_alive(app)


def test_a_command_that_ignores_signals_does_not_hold_the_trace_back(recorder):
    script = "trap '' INT TERM; exec ./app once ready forever"
    process = recorder.start("--", "sh", "-c", script, config=EVENTS)
    app = int(process.stdout.readline().split()[1])
    process.send_signal(signal.SIGINT)
    eventually(recorder.trace.exists)
    os.kill(app, signal.SIGKILL)
    recorder.finish(process)
    assert column(recorder.trace, TICKS)[0] > 0


def test_a_daemon_that_the_command_starts_is_not_waited_for(recorder):
    script = "setsid sleep 60 >/dev/null 2>&1 & echo $!; ./app once"
    process = recorder.start("--", "sh", "-c", script, config=EVENTS)
    daemon = int(process.stdout.readline())
    recorder.finish(process)
    os.kill(daemon, signal.SIGKILL)


def test_without_a_command_programs_can_join_its_own_service(recorder):
    process = recorder.start("--own-service", config=EVENTS)
    name, _, path = process.stderr.readline().split()[-1].partition("=")
    subprocess.run([recorder.folder / "app", "once"], env={name: path}, check=True)
    process.send_signal(signal.SIGINT)
    recorder.finish(process)
    assert column(recorder.trace, TICKS) == [1]


def test_a_filter_that_misses_is_named_with_the_producers_that_were_there(recorder):
    config = f"""{BUFFER} data_sources {{ config {{ name: 'track_event' }}
        producer_name_filter: 'com.example.app' }}"""
    errors = recorder.run("--quiet", "--", "./app", "once", config=config, status=3)
    assert "track_event yielded nothing: its producer filter left out ./app" in errors
    assert 'filter "com.example.app" matched no producer; it was offered by ./app' in errors
    assert recorder.traces() == []


def test_each_source_and_filter_that_yielded_nothing_is_named(recorder):
    config = f"""{BUFFER}
        data_sources {{ config {{ name: 'track_event' }}
                        producer_name_filter: 'app' producer_name_regex_filter: 'helper.*' }}
        data_sources {{ config {{ name: 'android.log' }} }}
        data_sources {{ config {{ name: 'my.\\033source' }} }}"""
    errors = recorder.run("--quiet", "--", "./app", "once", config=config)
    assert errors.splitlines() == [
        "vivace: warning: android.log yielded nothing: only Android has it; use --adb",
        "vivace: warning: my.\\x1bsource yielded nothing: no producer offered it",
        'vivace: warning: track_event: producer_name_regex_filter "helper.*" matched no producer',
    ]


def test_categories_that_leave_nothing_are_the_cause(recorder):
    config = EVENTS.replace(
        "'track_event'", "'track_event' track_event_config { disabled_categories: '*' }"
    )
    errors = recorder.run("--", "./app", "once", config=config, status=3)
    assert "./app started it, but wrote nothing in the enabled categories" in errors


def test_a_program_that_records_for_itself_is_the_cause(recorder):
    own = {"VIVACE_OUTPUT": "/dev/null"}
    errors = recorder.run("--", "./app", "once", config=EVENTS, env=own, status=3)
    assert "a program records only for itself" in errors


def test_a_deferred_start_is_the_cause(recorder):
    config = EVENTS + "deferred_start: true"
    assert "never started" in recorder.run("--", "./app", "once", config=config, status=3)


@pytest.mark.parametrize("mode", ["START_TRACING", "STOP_TRACING", "CLONE_SNAPSHOT"])
@pytest.mark.parametrize("ending", [["--", "./app", "once"], ["--own-service", "-t", "200ms"]])
def test_a_trigger_that_never_fires_is_exit_3_and_no_file(recorder, mode, ending):
    errors = recorder.run(*ending, config=with_trigger(mode), status=3)
    assert errors.endswith("vivace: no trigger fired (app_ui_jank), so no trace was written\n")
    assert recorder.traces() == []


def test_a_trigger_as_the_command_ends_still_gets_its_delay(recorder):
    summary = recorder.run("--", "./app", "fire", config=with_trigger("STOP_TRACING", 500))
    assert "trigger               app_ui_jank" in summary
    assert time_after_trigger(recorder.trace) >= 500 * MS


def test_each_snapshot_is_a_file(recorder):
    steps = "once", "fire-once", "await-trace", "tick", "fire-once"
    recorder.run("--", "./app", *steps, config=with_trigger("CLONE_SNAPSHOT", 200))
    assert recorder.traces() == ["app.2.pftrace", "app.pftrace"]
    assert column(recorder.trace, TICKS) == [1]
    assert column(recorder.folder / "app.2.pftrace", TICKS) == [31]


def time_after_trigger(trace):
    sql = """SELECT int_value - (SELECT ts FROM slice WHERE name = 'Jank') FROM metadata
        WHERE name = 'tracing_disabled_ns'"""
    return agreed_rows(trace, sql)[0][0]


def as_example_app(*steps):
    return "--", require_program("bash"), "-c", f"exec -a com.example.app ./app {' '.join(steps)}"


needs_shared = pytest.mark.skipif(not SHARED_CONFIGS.is_dir(), reason="needs the shared configs")


@needs_shared
@pytest.mark.parametrize("name", ["categories", "combined", "startup"])
def test_the_shared_configs_record(anyone, name):
    config = (SHARED_CONFIGS / f"{name}.pbtxt").read_text()
    anyone.run(*as_example_app("once"), config=config)
    assert agreed_rows(anyone.trace, TICKS) == [(int(name != "startup"),)]
    assert agreed_rows(anyone.trace, "SELECT COUNT(*) > 0 FROM sched") == [
        (int(name != "categories"),)
    ]


@pytest.mark.parametrize("origin", ["own", pytest.param("shared", marks=needs_shared)])
def test_a_field_config_keeps_the_time_before_its_trigger_and_the_delay_after(anyone, origin):
    config = (
        with_trigger("STOP_TRACING", 1000)
        + """data_sources { config { name: 'linux.ftrace'
        ftrace_config { ftrace_events: 'sched/sched_switch' } } }"""
    )
    if origin == "shared":
        config = (SHARED_CONFIGS / "field_jank.pbtxt").read_text()
    anyone.run(*as_example_app("spin", "fire", "forever"), config=config)
    assert agreed_rows(anyone.trace, CPU_TIME)[0] == ("SpinAndSleep", *anyone.spins())
    assert 1000 * MS <= time_after_trigger(anyone.trace) < FOREVER_SECONDS * 1000 * MS
    after = "SELECT MAX(ts) - (SELECT ts FROM slice WHERE name = 'Jank') FROM"
    for table in "slice", "sched":
        assert agreed_rows(anyone.trace, f"{after} {table}")[0][0] > 500 * MS


def test_a_jvm_under_the_agent_needs_no_config(anyone):
    require_program("javac")
    source = "class Hello { public static void main(String[] a) { System.out.println(); } }"
    (anyone.folder / "Hello.java").write_text(f"package demo; {source}")
    subprocess.run(["javac", "-d", anyone.folder, anyone.folder / "Hello.java"], check=True)
    shutil.copytree(
        RELEASE / "jvm",
        anyone.folder / "jvm",
        ignore=lambda _, names: [n for n in names if not n.endswith((".jar", ".so"))],
    )
    agent = "-javaagent:jvm/vivace-agent.jar=include=demo"
    anyone.run("--", "java", "-XX:-UsePerfData", agent, "demo.Hello")
    assert dict(agreed_rows(anyone.trace, CPU_TIME))["demo.Hello.main"] > 0
