"""Recording through a service that is already running, and through adb to Perfetto's programs."""

import signal

import pytest
from phone import PACKAGE, Phone
from recording import CPU_TIME, agreed_rows, instances_of, require_ftrace, start_stock_probes
from tracing_service import EVENTS, Bench, config_with, eventually, freeze, stock_programs

from sdk import column, stat

# Some kernels leave out a few switches, which Perfetto's probes do not infer: time can be missing.
LEAST_SHARE_OF_CPU_TIME = {"vivace": 0.95, "stock": 0.05}
TICKS = "SELECT COUNT(*) FROM slice WHERE name = 'Tick'"
STOCK = pytest.param("stock", marks=pytest.mark.heavy)


def serve(bench, kind):
    require_ftrace()
    bench.serve(kind, probes=True)
    if kind == "stock":
        start_stock_probes(bench)
    return {name: value for name, value in bench.env.items() if name.endswith("_SOCK_NAME")}


@pytest.fixture
def bench():
    with Bench() as made:
        yield made


@pytest.fixture(params=["vivace", STOCK])
def sockets(bench, request):
    yield serve(bench, request.param)
    bench.close_down()


def with_trigger(mode):
    trigger = "triggers { name: 'app_ui_jank' stop_delay_ms: 100 }"
    rules = f"trigger_mode: {mode} trigger_timeout_ms: 60000 {trigger}"
    return config_with(more=f"trigger_config {{ {rules} }}")


def assert_spin(recorder, kind):
    expected = recorder.spins(LEAST_SHARE_OF_CPU_TIME[kind])
    assert agreed_rows(recorder.trace, CPU_TIME) == [("SpinAndSleep", *expected)]


def test_the_service_records_the_kernel_beside_the_command(recorder, sockets, bench):
    summary = recorder.run("--running-service", "--", "./app", "spin", env=sockets)
    assert_spin(recorder, bench.kind)
    assert "context switches" in summary and "warning" not in summary
    if bench.kind == "vivace":
        eventually(lambda: not instances_of(bench.service.pid))


def test_without_a_command_the_running_service_is_used_until_ctrl_c(recorder, sockets, bench):
    process = recorder.start(env=sockets)
    assert bench.consumer_socket in process.stderr.readline()
    assert bench.start(recorder.folder / "app", "tick").wait() == 0
    process.send_signal(signal.SIGINT)
    recorder.finish(process)
    assert column(recorder.trace, TICKS) == [30]


def test_a_filter_that_misses_is_exit_3(recorder, sockets):
    config = config_with(EVENTS.replace("} }", "} producer_name_filter: 'x' }"))
    arguments = "--running-service", "--", "./app", "once"
    errors = recorder.run(*arguments, config=config, env=sockets, status=3)
    assert 'producer_name_filter "x" matched no producer' in errors and recorder.traces() == []


@pytest.mark.parametrize("mode", ["STOP_TRACING", "CLONE_SNAPSHOT"])
def test_a_trigger_decides_whether_there_is_a_trace(recorder, sockets, mode):
    command = "--running-service", "--", "./app", "once"
    errors = recorder.run(*command, config=with_trigger(mode), env=sockets, status=3)
    assert "no trigger fired" in errors and recorder.traces() == []
    recorder.run(*command, "fire-once", "await-trace", config=with_trigger(mode), env=sockets)
    assert column(recorder.trace, TICKS) == [1] and recorder.traces() == ["app.pftrace"]


def test_what_was_written_is_kept_when_the_service_dies(recorder, sockets, bench):
    process = recorder.start("--running-service", "--", "./app", "forever", env=sockets)
    partial = recorder.folder / "app.pftrace.partial"
    eventually(lambda: partial.exists() and partial.stat().st_size > 1000)
    freeze(bench.service)  # which, unlike a kill, lets a write finish
    bench.service.kill()
    bench.service.wait()
    assert f"what was recorded is in {partial}" in recorder.finish(process, status=2)
    assert recorder.traces() == [partial.name] and stat(partial, "packets_malformed") == 0


@pytest.fixture
def phone(bench, recorder, tmp_path):
    sockets = serve(bench, "stock")
    app = ["bash", "-c", f"exec -a {PACKAGE} {recorder.folder}/app spin fire-once"]
    return Phone(tmp_path, perfetto=stock_programs() / "perfetto", environment=sockets, app=app)


@pytest.mark.heavy
@pytest.mark.parametrize("preset", ["default", "startup", "jank"])
def test_adb_drives_perfettos_programs(recorder, phone, preset):
    recorder.run("--launch", PACKAGE, "--preset", preset, "--", "true", env=phone.env)
    assert_spin(recorder, "stock")
    assert phone.files_left() == []


@pytest.mark.heavy
@pytest.mark.parametrize("mode", ["STOP_TRACING", "CLONE_SNAPSHOT"])
def test_adb_with_perfettos_triggers(recorder, phone, mode):
    config = with_trigger(mode)
    errors = recorder.run("--adb", "-t", "200ms", config=config, env=phone.env, status=3)
    assert "no trigger fired" in errors
    await_trace = (
        f"until find {phone.folder}/traces -type f -size +0 | grep -q .; do sleep 0.1; done"
    )
    recorder.run("--launch", PACKAGE, "--", "sh", "-c", await_trace, config=config, env=phone.env)
    assert "SpinAndSleep" in column(recorder.trace, "SELECT name FROM slice")
    assert phone.files_left() == []


@pytest.mark.heavy
def test_adb_reports_a_config_that_perfetto_refuses(recorder, phone):
    config = config_with("data_sources { config { name: 'track_event' target_buffer: 5 } }")
    errors = recorder.run("--adb", "-t", "1s", config=config, env=phone.env, status=2)
    assert "buffer" in errors and recorder.traces() == []
