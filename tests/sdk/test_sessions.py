import os
import socket

import pytest
from harness import vivace

from sdk import EVENTS, assert_sound, column, numbers, rows, stat

LOSS = "traced_buf_trace_writer_packet_loss"


def ring(size_kb=1024, more=""):
    return f"buffers {{ size_kb: {size_kb} }} {EVENTS} {more}"


def triggered(mode, rule, timeout_ms=600000):
    return ring(
        more=f"""trigger_config {{ trigger_mode: {mode} trigger_timeout_ms: {timeout_ms}
                 triggers {{ name: 'jank' {rule} }} }}"""
    )


def steps(app, config, *steps):
    return app.run("steps", "app.pftrace", config, *steps, output=None)


@pytest.mark.parametrize("config", [None, ring(262144)], ids=["default", "256 MB"])
def test_a_burst_on_eight_threads_loses_nothing(app, config):
    count = 200_000 if app.flavour in ("tsan", "arm64") else 1_000_000
    app.run("burst", count, config=config)
    sql = "SELECT COUNT(*) FROM slice WHERE dur > 0 AND depth = 0 GROUP BY track_id"
    assert column(app.trace, sql) == [count // 8] * 8
    assert stat(app.trace, LOSS) == 0
    assert app.trace.stat().st_size <= 32 * count


@pytest.mark.parametrize(
    "size_kb, idle, least", [(1024, 0, 30000), (1024, 300, 30000), (64, 0, 1800)]
)
def test_a_wrapped_ring_decodes_for_busy_and_quiet_threads(app, size_kb, idle, least):
    app.run("wrap", 200_000, idle, config=ring(size_kb))
    assert_sound(app.trace)
    assert stat(app.trace, "traced_buf_chunks_overwritten") > 0
    sql = "SELECT name, thread_name, COUNT(*) FROM thread_slice WHERE dur > 0 GROUP BY 1, 2"
    busy, quiet = rows(app.trace, sql + " ORDER BY 1")
    assert busy[:2] == ("plain", "busy") and least <= busy[2] < 100_000
    assert quiet[:2] == ("quiet", "quiet") and quiet[2] >= 1 + busy[2] // 5000
    sql = "SELECT EXTRACT_ARG(arg_set_id, 'debug.round') FROM slice WHERE name = 'quiet'"
    assert column(app.trace, sql + " ORDER BY ts") == list(range(40 - quiet[2], 40))
    assert column(app.trace, "SELECT COUNT(*) FROM slice WHERE name = 'idle'") == [idle]


def test_discard_keeps_the_start_and_counts_the_rest(app):
    app.run("slices", 50000, config=f"buffers {{ size_kb: 256 fill_policy: DISCARD }} {EVENTS}")
    kept = numbers(app.trace)
    assert len(kept) > 6000 and kept == list(range(len(kept)))
    [unfinished] = column(app.trace, "SELECT COUNT(*) FROM slice WHERE dur < 0")
    assert 2 * len(kept) + unfinished + stat(app.trace, LOSS) == 100000
    assert stat(app.trace, "traced_buf_chunks_discarded") > 0
    assert column(app.trace, "SELECT name FROM slice ORDER BY ts")[-1] == "Vivace: buffer full"


def test_loss_is_counted_and_placed_and_invents_no_duration(app):
    os.mkfifo(app.folder / "pipe")
    flushes = "flush_period_ms: 20 data_sources { config { name: 'test.flushes' } }"
    config = ring(64, f"write_into_file: true {flushes}")
    with app.start("overrun", config=config, output="pipe") as process:
        before, after = int(process.stdout.readline()), int(process.stdout.readline())
        process.stdin.close()
        app.trace.write_bytes((app.folder / "pipe").read_bytes())
        assert process.wait() == 0, process.stderr.read()
    sql = "SELECT name, depth, ts, ts + dur FROM slice WHERE name != 'work' ORDER BY ts"
    outermost, ended, begun, mark, last = rows(app.trace, sql + " LIMIT 5")
    assert [row[:2] for row in (outermost, ended, begun, mark, last)] == [
        ("outermost", 0),
        ("ends in the gap", 1),
        ("begins in the gap", 1),
        ("Vivace: events lost", 2),
        ("last", 1),
    ]
    assert before < ended[3] < begun[2] < after < begun[3] < last[2] < outermost[3]
    kept = numbers(app.trace)
    assert kept[-10:] == list(range(100000, 100010))
    sql = "SELECT EXTRACT_ARG(arg_set_id, 'debug.count') FROM slice WHERE name GLOB 'Vivace*'"
    assert column(app.trace, sql) == [stat(app.trace, LOSS)] == [2 * (100010 - len(kept))]


STALLING = """buffers { size_kb: 64 } write_into_file: true data_sources {
    config { name: 'track_event' buffer_exhausted_policy: BUFFER_EXHAUSTED_STALL_THEN_ABORT } }"""


def test_stalling_passes_everything_through_a_small_buffer(app):
    app.run("slices", 100_000, config=STALLING)
    assert numbers(app.trace) == list(range(100_000))


def test_a_stall_is_bounded_and_never_aborts(one_app):
    os.mkfifo(one_app.folder / "pipe")
    with one_app.start("overrun", config=STALLING, output="pipe") as process:
        assert int(process.stdout.readline())
        process.stdin.close()
        one_app.trace.write_bytes((one_app.folder / "pipe").read_bytes())
        assert process.wait() == 0
    assert stat(one_app.trace, LOSS) > 0


def test_concurrent_sessions_each_have_their_own_filters(app):
    filtered = """buffers { size_kb: 512 } data_sources { config { name: 'track_event'
        track_event_config { filter_debug_annotations: true filter_dynamic_event_names: true }
    } }"""
    app.run("overlapping_sessions", filtered, output=None)
    everything, some = app.folder / "all.pftrace", app.folder / "some.pftrace"
    assert numbers(everything) == list(range(1010))
    assert everything.read_bytes().count(b"secret") == 4
    sql = "SELECT name, COUNT(*) FROM slice WHERE depth = 0 GROUP BY name ORDER BY name"
    assert rows(some, sql) == [("literal", 2), ("work", 1010)]
    assert b"secret" not in some.read_bytes() and b"user" not in some.read_bytes()


def test_sessions_come_and_go_under_busy_threads(app):
    app.run("churn", output=None)
    assert app.files() == ["ring.pftrace", "snapshot.pftrace", "stream.pftrace"]
    for name in app.files():
        assert_sound(app.folder / name)
        sql = "SELECT DISTINCT name, depth FROM slice"
        assert rows(app.folder / name, sql) == [("work", 0)]


def test_duration(app):
    assert steps(app, ring(more="duration_ms: 1000"), 5, "wait:60000", 5) == ["ended"]
    assert numbers(app.trace) == list(range(5))


def test_write_into_file_writes_as_it_goes(app):
    config = ring(more="write_into_file: true file_write_period_ms: 100")
    assert steps(app, config, 3, "await:app.pftrace", 1000, "snapshot:copy", "sleep:150", 7) == []
    assert_sound(app.trace)
    assert numbers(app.trace) == list(range(1010))
    assert numbers(app.folder / "copy") == list(range(1003))


def test_the_size_cap_ends_the_session(one_app):
    config = ring(more="write_into_file: true file_write_period_ms: 100 max_file_size_bytes: 50000")
    assert steps(one_app, config, 5000, "wait:60000") == ["ended"]
    assert 45000 < one_app.trace.stat().st_size <= 50000
    kept = numbers(one_app.trace)
    assert len(kept) > 1000 and kept == list(range(len(kept)))
    assert stat(one_app.trace, "traced_buf_chunks_discarded") > 0


def test_clear_period_sends_the_names_again(one_app):
    config = ring(more="incremental_state_config { clear_period_ms: 20 }")
    steps(one_app, config, 1, "sleep:20", "snapshot:copy", 1)  # that waits for the session's thread
    assert one_app.trace.read_bytes().count(b"work") == 2
    assert numbers(one_app.trace) == [0, 1]


def test_start_trigger(app):
    config = triggered("START_TRACING", "stop_delay_ms: 1000")
    told = steps(app, config, 5, "trigger:other", "trigger:jank", 5, "wait:60000", 5)
    assert told == ["undeclared", "accepted", "ended"]
    assert numbers(app.trace) == [5, 6, 7, 8, 9]


def test_stop_trigger_keeps_the_time_before_and_the_delay_after(app):
    config = triggered("STOP_TRACING", "stop_delay_ms: 1000")
    told = steps(app, config, 5, "wait:20", "trigger:jank", 5, "wait:60000", 5, "trigger:jank")
    assert told == ["running", "accepted", "ended", "undeclared"]
    assert numbers(app.trace) == list(range(10))
    assert_sound(app.trace)
    assert b"jank" in app.trace.read_bytes()


@pytest.mark.parametrize("mode", ["START_TRACING", "STOP_TRACING", "CLONE_SNAPSHOT"])
def test_a_trigger_that_never_fires_leaves_no_file(one_app, mode):
    ended, message = steps(one_app, triggered(mode, "", timeout_ms=20), 5, "wait:60000")
    assert ended == "ended" and "no trigger fired" in message
    assert one_app.files() == []


def test_snapshot_triggers_until_the_quota(app):
    fire = "trigger:jank"
    config = triggered("CLONE_SNAPSHOT", "max_per_24_h: 2")
    told = steps(app, config, 3, fire, "await:app.pftrace", 3, fire, "await:app-2.pftrace", 3, fire)
    assert told == ["accepted", "accepted", "over quota"]
    assert app.files() == ["app-2.pftrace", "app.pftrace"]
    assert numbers(app.trace) == list(range(3))
    assert numbers(app.folder / "app-2.pftrace") == list(range(6))


@pytest.mark.parametrize("mode", ["STOP_TRACING", "CLONE_SNAPSHOT"])
def test_ending_during_the_delay_still_writes(one_app, mode):
    steps(one_app, triggered(mode, "stop_delay_ms: 600000"), 2, "trigger:jank", 2)
    assert numbers(one_app.trace) == list(range(4))


def test_skip_probability_and_producer_pattern(one_app):
    config = triggered("STOP_TRACING", "stop_delay_ms: 600000 skip_probability: 0.8")
    told = steps(one_app, config, *["trigger:jank"] * 1000)
    assert set(told) == {"accepted", "sampled out"} and 100 < told.count("accepted") < 300
    for pattern, outcome in [("sdk-.*", "accepted"), ("sdk", "undeclared")]:
        config = triggered("STOP_TRACING", f"producer_name_regex: '{pattern}'")
        assert steps(one_app, config, "trigger:jank")[0] == outcome


def test_a_trace_holds_no_command_line_path_or_host_name(one_app):
    config = triggered("STOP_TRACING", "") + f" output_path: '{one_app.folder}/unused'"
    steps(one_app, config, 1, "secret-argument:", "chdir:/", "trigger:jank")
    data = one_app.trace.read_bytes()
    assert b"secret" not in data and str(one_app.folder).encode() not in data
    assert str(one_app.command[0].parent).encode() not in data
    name = socket.gethostname().encode()
    assert bytes([len(name)]) + name not in data
    assert column(one_app.trace, "SELECT process_name FROM thread_slice") == ["sdk-scenarios"]


def test_a_binary_config(one_app):
    text = ring(more=f"output_path: '{one_app.trace}' flush_period_ms: 5")
    vivace("config", "-", "-o", one_app.folder / "binary", input=text.encode())
    one_app.run("slices", 3, config=(one_app.folder / "binary").read_bytes(), output=None)
    assert numbers(one_app.trace) == [0, 1, 2]


@pytest.mark.parametrize(
    "config, warning",
    [
        (ring(more="notify_traceur: true statsd_metadata { a: [1, 2] }"), "has no effect"),
        (ring(more="data_sources { config { name: 'linux.ftrace' } }"), "use 'vivace record'"),
        (ring(more=EVENTS[:-1] + "producer_name_filter: 'other' }"), "leaves out this process"),
    ],
)
def test_what_has_no_effect_is_a_warning(one_app, config, warning):
    one_app.run("slices", 3, config=config, warns=warning)
    assert numbers(one_app.trace) == [0, 1, 2]


@pytest.mark.parametrize(
    "output, config, cause",
    [
        ("out", ring(more="trace_filter { bytecode: 'x' }"), "would leak"),
        ("out", ring(more="trace_filter {}"), "would leak"),
        ("out", ring(more="string_filter: 1"), "would leak"),
        ("out", "buffers { size_kv: 1 }", "1:11: BufferConfig has no field 'size_kv'; did you"),
        ("out", "", "no buffer"),
        ("absent/out", ring(), "No such file or directory"),
        (".", ring(), "Is a directory"),
    ],
)
def test_refusals_name_their_cause(one_app, output, config, cause):
    [message] = one_app.run("refusal", output, config, output=None)
    assert cause in message
    assert one_app.files() == []


def test_a_bad_setting_in_the_environment_is_reported_and_the_app_runs(one_app):
    one_app.run("slices", 3, VIVACE_CONFIG="absent", warns="vivace: absent: No such file")
    assert one_app.files() == []


def test_the_output_replaces_a_file_behind_a_link_and_spares_a_device(one_app):
    (one_app.folder / "real").write_text("old")
    one_app.trace.symlink_to("real")
    one_app.run("slices", 3)
    assert one_app.trace.is_symlink() and numbers(one_app.folder / "real") == [0, 1, 2]
    one_app.run("slices", 3, output="/dev/null")
    assert one_app.files() == ["app.pftrace", "real"]


def test_the_output_makes_the_file_that_links_lead_to(one_app):
    (one_app.folder / "folder").mkdir()
    (one_app.folder / "folder/link").symlink_to("real")
    one_app.trace.symlink_to(one_app.folder / "folder/link")
    one_app.run("slices", 3)
    assert one_app.trace.is_symlink() and numbers(one_app.folder / "folder/real") == [0, 1, 2]


@pytest.mark.parametrize("slices", range(180_000, 240_000, 4_000))
def test_idle_threads_do_not_age_a_quiet_threads_last_chunk(one_app, slices):
    one_app.run("wrap", slices, 300, config=ring(1024))
    sql = "SELECT COUNT(*) FROM slice WHERE name IN ('plain', 'quiet') GROUP BY name ORDER BY name"
    busy, quiet = column(one_app.trace, sql)
    assert quiet >= busy // (slices // 40)
