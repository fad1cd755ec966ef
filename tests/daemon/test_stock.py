"""Perfetto's own command, SDK and probes, on our service and on Perfetto's."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import RELEASE
from recording import start_stock_probes
from tracing_service import EVENTS, PATIENCE, Scripted, config_with, eventually, stock_programs

from sdk import assert_sound, column, rows, stat

pytestmark = pytest.mark.heavy

NAMES = "SELECT name, COUNT(*) FROM slice WHERE dur >= 0 GROUP BY name ORDER BY name"


def perfetto(bench, *arguments):
    return bench.start(stock_programs() / "perfetto", *arguments, stdout=subprocess.PIPE)


def start_stock_session(bench, config, *arguments):
    trace = bench.new_file()
    command = perfetto(bench, "--txt", "-c", bench.new_file(config), "-o", trace, *arguments)
    eventually(lambda: bench.listing()["sessions"])
    return command, trace


def interrupt(command):
    command.send_signal(signal.SIGINT)
    assert command.wait(PATIENCE) == 0


@pytest.fixture(scope="module")
def stock_app():
    """PERFETTO_SDK is a folder with perfetto.h, and libperfetto.a built from the same SDK."""
    if not (folder := os.environ.get("PERFETTO_SDK")):
        pytest.skip("needs Perfetto's SDK in PERFETTO_SDK")
    source, program = Path(__file__).with_name("stock_app.cc"), RELEASE / "stock-app"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        command = [os.environ.get("CXX", "c++"), "-std=c++17", "-DNDEBUG", "-fno-rtti", source]
        libraries = [f"-I{folder}", f"{folder}/libperfetto.a", "-lz", "-pthread"]
        subprocess.run([*command, *libraries, "-o", program], check=True)
    return program


def run_stock_app(bench, program):
    assert Scripted(bench.start(program, stdout=subprocess.PIPE)).answer() == "written"


@pytest.mark.parametrize(
    "more", ["", "write_into_file: true", "compression_type: COMPRESSION_TYPE_DEFLATE"]
)
def test_the_stock_command_records_our_sdk(either, more):
    command, trace = start_stock_session(either, config_with(more=more))
    app = either.app()
    app.do("slices", 30_000)
    app.do("text", 300_000)
    interrupt(command)
    assert rows(trace, NAMES) == [("text", 1), ("work", 30_000)]
    assert_sound(trace)


def test_our_client_records_the_stock_sdk(either, stock_app):
    session = either.record()
    run_stock_app(either, stock_app)
    trace = session.stop_and_read()
    assert rows(trace, NAMES) == [("text", 1), ("work", 1000)]
    assert column(trace, "SELECT LENGTH(string_value) FROM args WHERE key = 'debug.text'") == [
        100_000
    ]
    assert session.do("matches").startswith("track_event,")
    assert_sound(trace)


def test_the_stock_command_records_the_stock_sdk(ours, stock_app):
    command, trace = start_stock_session(ours, config_with())
    run_stock_app(ours, stock_app)
    interrupt(command)
    assert rows(trace, NAMES) == [("text", 1), ("work", 1000)]


def test_the_stock_command_lists_clones_and_detaches(ours):
    app, trace, copy = ours.app(), ours.new_file(), ours.new_file()
    named = config_with(more='unique_session_name: "ring"')
    command, _ = start_stock_session(ours, named)
    eventually(app.is_recorded)
    app.do("slices", 3)
    listing = perfetto(ours, "--query").communicate(timeout=PATIENCE)[0]
    assert all(word in listing for word in ("scripted-app", "track_event", "secret", "STARTED"))
    assert perfetto(ours, "--clone-by-name", "ring", "-o", copy).wait(PATIENCE) == 0
    assert rows(copy, NAMES) == [("work", 3)]
    interrupt(command)

    config = ours.new_file(config_with(more="write_into_file: true"))
    assert perfetto(ours, "--txt", "-c", config, "-o", trace, "--detach=key").wait(PATIENCE) == 0
    eventually(app.is_recorded)
    app.do("slices", 5)
    assert perfetto(ours, "--attach=key", "--stop").wait(PATIENCE) == 0
    assert rows(trace, NAMES) == [("work", 5)]


def test_the_stock_command_takes_a_snapshot_on_a_trigger(ours):
    more = """trigger_config { trigger_mode: CLONE_SNAPSHOT trigger_timeout_ms: 600000
                               triggers { name: "go" } }"""
    command, trace = start_stock_session(ours, config_with(more=more))
    ours.app().do("slices", 6)
    ours.vivace("trigger", "go")
    snapshot = trace.with_name(trace.name + ".0")
    eventually(snapshot.exists)
    eventually(lambda: snapshot.stat().st_size and len(ours.listing()["sessions"]) == 1)
    interrupt(command)
    assert rows(snapshot, NAMES) == [("go", 1), ("work", 6)]


def test_traced_probes_is_a_producer(either):
    start_stock_probes(either)
    sources = """
        data_sources { config { name: "linux.ftrace"
                                ftrace_config { ftrace_events: "sched/sched_switch" } } }
        data_sources { config { name: "linux.process_stats"
                                process_stats_config { scan_all_processes_on_start: true } } }"""
    app = either.app()
    session = either.record(config_with(sources + EVENTS))
    for _ in range(2000):
        app.do("slices", 1)
    trace = session.stop_and_read()
    runs = f"SELECT COUNT(*) FROM sched JOIN thread USING (utid) WHERE tid = {app.pid}"
    assert column(trace, runs)[0] > 100
    assert column(trace, f"SELECT COUNT(*) FROM process WHERE pid = {os.getpid()}") == [1]
    assert rows(trace, NAMES) == [("work", 2000)]
    assert stat(trace, "traced_buf_patches_failed") == 0
