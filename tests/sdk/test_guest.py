"""The SDK inside programs that crash, fork, take signals and unload libraries."""

import os
import random
import signal
import subprocess

import pytest
from harness import RELEASE, ROOT, SANITIZED, require, vivace

from sdk import (
    EVENTS,
    PROGRAMS,
    App,
    assert_sound,
    column,
    compile_c,
    numbers,
    rows,
    scenario_command,
    stat,
)

RING = f"buffers {{ size_kb: 256 }} {EVENTS}"


def recover(app, name="app.pftrace.buffer"):
    vivace("recover", app.folder / name, "-o", app.folder / "recovered")
    return app.folder / "recovered"


@pytest.mark.parametrize(
    "fatal", [signal.SIGKILL, signal.SIGSEGV, 0], ids=["kill", "segv", "_exit"]
)
def test_every_finished_event_is_recovered(app, fatal):
    app.run("die", 1000, int(fatal), status=-fatal, warns="")
    assert not app.trace.exists()
    trace = recover(app)
    assert_sound(trace)
    assert numbers(trace) == list(range(1000))
    assert column(trace, "SELECT dur FROM slice WHERE name = 'open'") == [-1]


def test_a_wrapped_ring_is_recovered(app):
    app.run("die", 100_000, 0, config=RING)
    kept = numbers(recover(app, "app.pftrace"))
    assert len(kept) > 5000 and kept == list(range(100_000 - len(kept), 100_000))


@pytest.mark.parametrize("seed", range(6))
def test_a_kill_while_draining_neither_loses_nor_repeats(one_app, seed):
    config = """buffers { size_kb: 256 } write_into_file: true data_sources { config {
        name: 'track_event' buffer_exhausted_policy: BUFFER_EXHAUSTED_STALL_THEN_DROP } }"""
    with one_app.start("run_forever", config=config) as process:
        for _ in range(random.Random(seed).randrange(5, 40)):
            told = int(process.stdout.readline())
        done = vivace("recover", one_app.trace, "-o", one_app.folder / "early", status=2)
        process.kill()
    assert "still recording" in done.stderr
    kept = numbers(recover(one_app))
    assert len(kept) >= told and kept == list(range(len(kept)))


def test_a_restart_keeps_what_the_crash_left(one_app):
    one_app.run("die", 3_000_000, 0)
    one_app.run("slices", 5)
    assert numbers(one_app.trace) == list(range(5))
    sql = "SELECT COUNT(*) FROM slice WHERE name = 'work'"
    assert column(recover(one_app, "app.pftrace.old.buffer"), sql) == [3_000_000]


def test_a_damaged_buffer_file_gives_an_error_or_a_trace(one_app):
    one_app.run("die", 3000, 0, config=RING)
    buffer, output = one_app.folder / "app.pftrace.buffer", one_app.folder / "out"
    whole, rng = buffer.read_bytes(), random.Random(1)
    used = [page for page in range(0, len(whole), 4096) if any(whole[page : page + 64])]
    with buffer.open("r+b") as file:
        for _ in range(60):
            pages = rng.sample(used, 4)
            for page in pages:
                file.seek(page + rng.randrange(rng.choice([64, 600])))
                file.write(rng.randbytes(rng.randrange(1, 4)))
            file.flush()
            command = [SANITIZED / "vivace", "recover", buffer, "-o", output]
            done = subprocess.run(command, capture_output=True, text=True, timeout=60)
            assert done.returncode in (0, 2), done.stderr
            for page in pages:
                file.seek(page)
                file.write(whole[page : page + 4096])
        file.truncate(used[-3] + 100)
    assert 2000 < len(numbers(recover(one_app))) < 3000
    assert stat(one_app.folder / "recovered", "traced_buf_abi_violations") > 0
    done = vivace("recover", one_app.folder / "config", "-o", output, status=2)
    assert "not a session's buffer file" in done.stderr


# The sanitizers' own locks and threads, and qemu's, do not survive a fork or a main thread's exit.
@pytest.fixture(params=["plain", "musl"])
def bare_app(request, tmp_path):
    return App(scenario_command(request.param), tmp_path)


def test_each_forked_child_has_a_trace_of_its_own(bare_app):
    app = bare_app
    *children, count = map(int, app.run("forks", 100))
    assert app.files() == sorted(["app.pftrace", *(f"app.{pid}.pftrace" for pid in children)])
    assert_sound(app.trace)
    assert numbers(app.trace) == list(range(count))
    assert column(app.trace, "SELECT name FROM slice WHERE name != 'work' AND dur > 0") == [
        "parent"
    ]
    for pid in children:
        sql = "SELECT name, pid, tid, depth, COUNT(*) FROM thread_slice GROUP BY 1, 2, 3, 4"
        assert rows(app.folder / f"app.{pid}.pftrace", sql) == [("child", pid, pid, 0, 100)]


def test_a_child_whose_trigger_never_fired_gets_no_trace(bare_app):
    config = RING + "trigger_config { trigger_mode: STOP_TRACING triggers { name: 'never' } }"
    bare_app.run("forks", 2, config=config, warns="no trigger")
    assert [name.rsplit(".", 1)[1] for name in bare_app.files()] == ["buffer"]


def test_a_second_process_with_the_same_output_takes_another_name(one_app):
    with one_app.start("run_forever", config=RING) as first:
        first.stdout.readline()
        with one_app.start("slices", 4) as second:
            assert second.wait() == 0
        first.kill()
    assert numbers(one_app.folder / f"app.{second.pid}.pftrace") == [0, 1, 2, 3]
    assert numbers(recover(one_app))


def test_threads_that_exit_lose_nothing_and_share_chunks(app):
    app.run("short_lived_threads", 1000, config=RING)
    assert_sound(app.trace)
    assert numbers(app.trace) == list(range(1000))
    assert column(app.trace, "SELECT COUNT(DISTINCT tid) FROM thread_slice") == [1000]


def test_the_sdk_does_not_keep_a_process_alive(bare_app):
    bare_app.run("main_thread_exits")
    assert numbers(bare_app.trace) == [0]


def test_events_in_signal_handlers(app):
    emitted, handled = map(int, app.run("signals"))
    assert_sound(app.trace)
    sql = "SELECT name, COUNT(*) FROM slice WHERE dur >= 0 GROUP BY name ORDER BY name"
    assert rows(app.trace, sql) == [("handler", handled), ("work", emitted)]


def test_callbacks_run_before_the_app_cleans_up_at_exit(one_app):
    config = RING + "data_sources { config { name: 'stopped' } }"
    assert one_app.run("exits_with_callback", config=config) == ["stopped", "cleaned up"]


def test_a_dash_is_standard_output(one_app):
    with one_app.start("slices", 3, output="-") as process:
        one_app.trace.write_bytes(process.stdout.buffer.read())
    assert numbers(one_app.trace) == [0, 1, 2] and one_app.files() == ["app.pftrace"]


def test_errno_is_kept(app):
    app.run("keeps_errno", output="absent/app.pftrace")


def test_an_app_that_closes_our_descriptors_keeps_its_files_and_its_trace(one_app):
    one_app.run("closes_descriptors")
    assert (one_app.folder / "own.txt").stat().st_size == 0
    assert numbers(one_app.trace) == list(range(200_010))


def test_a_file_size_limit_does_not_kill_the_app(one_app):
    one_app.run("with_file_size_limit", 1 << 20, warns="nothing to recover")
    assert numbers(one_app.trace) == list(range(10000))
    one_app.run("with_file_size_limit", 4096, warns="File too large")
    assert numbers(one_app.trace) == list(range(10000))
    assert one_app.files() == ["app.pftrace"]


def test_a_full_disk_does_not_kill_the_app(one_app):
    require(os.geteuid() == 0, "needs root to mount a small file system")
    script = 'mount -t tmpfs -o size=2m small disk && "$@" && ls disk && cp disk/* .'
    (one_app.folder / "disk").mkdir()
    one_app.command = ["unshare", "--mount", "sh", "-c", script, "sh", *one_app.command]
    config = f"buffers {{ size_kb: 16384 }} {EVENTS}"
    left = one_app.run("slices", 500_000, config=config, output="disk/t", warns="No space left")
    assert "t.buffer" in left and "t" not in left
    kept = numbers(recover(one_app, "t.buffer"))
    assert len(kept) > 30000 and kept == list(range(500_000 - len(kept), 500_000))


@pytest.mark.parametrize("clock", ["", "system"])
def test_timestamps_are_true_and_in_order(app, clock):
    app.run("clock", VIVACE_CLOCK=clock)
    sql = "SELECT ts, EXTRACT_ARG(arg_set_id, 'debug.{}') FROM slice WHERE name = '{}' ORDER BY 2"
    timed = rows(app.trace, sql.format("before", "timed"))
    assert len(timed) == 40000
    for (ts, before), (next_ts, after) in zip(timed, timed[1:], strict=False):
        assert before - 5000 <= ts <= after + 5000 and ts < next_ts
    turns = [ts for ts, _ in rows(app.trace, sql.format("order", "turn"))]
    assert len(turns) == 40000
    assert max(a - b for a, b in zip(turns, turns[1:], strict=False)) < 5000


@pytest.mark.parametrize("host_has_sdk", [True, False])
@pytest.mark.parametrize("linkage", ["libvivace.a", "libvivace.so"])
def test_libraries_share_one_trace_and_can_be_unloaded(tmp_path, linkage, host_has_sdk):
    common = ["-fsanitize=address,undefined", f"-I{ROOT}/include"]
    sdk = [SANITIZED / linkage, f"-Wl,-rpath,{SANITIZED}"]
    plugins = [
        compile_c(
            tmp_path / f"{name}.so",
            *common,
            *["-shared", "-fPIC", f'-DNAME="{name}"', PROGRAMS / "plugin.c", *sdk],
        )
        for name in ("first", "second")
    ]
    options = sdk if host_has_sdk else ["-DWITHOUT_SDK"]
    app = App([compile_c(tmp_path / "host", *common, PROGRAMS / "host.c", *options)], tmp_path)
    app.run(*plugins)
    assert [name for name in app.files() if "pftrace" in name] == ["app.pftrace"]
    sql = """SELECT name, EXTRACT_ARG(arg_set_id, 'debug.from'), COUNT(*) FROM slice
             WHERE dur > 0 GROUP BY 1, 2 ORDER BY 3, 1"""
    host = [("host", None, 1)] * host_has_sdk
    assert rows(app.trace, sql) == [*host, ("first", "first", 10), ("second", "second", 10)]


def test_atrace_through_the_kernel(one_app):
    require(os.geteuid() == 0, "needs root to mount tracefs")
    script = """mount -t tracefs none tracefs &&
        own=tracefs/instances/vivace-test-$$ && mkdir $own && echo mono > $own/trace_clock &&
        { VIVACE_ATRACE=$own/trace_marker "$@"; cat $own/trace > markers; rmdir $own; }"""
    (one_app.folder / "tracefs").mkdir()
    one_app.command = ["unshare", "--mount", "sh", "-c", script, "sh", *one_app.command]
    one_app.run("every_kind")
    for sql in [
        "SELECT name, depth, dur >= 0 FROM slice ORDER BY id",
        """SELECT name, ROUND(value) FROM counter JOIN process_counter_track t ON t.id = track_id
           ORDER BY ts""",
    ]:
        assert rows(one_app.folder / "markers", sql) == rows(one_app.trace, sql) != []


def test_atrace_through_the_ndk(tmp_path):
    sources = [PROGRAMS / name for name in ("scenario.c", "event_scenarios.c", "fake_android.c")]
    program = compile_c(tmp_path / "app", f"-I{ROOT}/include", *sources, RELEASE / "libvivace.a")
    app = App([program], tmp_path)
    calls = app.run("every_kind", output=None, VIVACE_ATRACE="1")
    assert calls[:3] == ["begin outer", "begin typed", "end"]
    assert "depth = -1" in calls and "begin dynamic 1" in calls
    started = next(call for call in calls if call.startswith("start request"))
    assert started.replace("start", "finish") in calls
    # atrace cannot place a slice in the past, so it gets neither its begin nor its end.
    calls = app.run("thresholds_and_sampling", output=None, VIVACE_ATRACE="1")
    assert calls == ["begin inner", "end", *["begin sampled", "end"] * 10]
