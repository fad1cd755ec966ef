"""The SDK as a producer, for our service and for Perfetto's."""

import resource
import signal

import pytest
from harness import RELEASE, ROOT, require
from tracing_service import EVENTS, config_with, eventually, freeze

from sdk import assert_sound, column, compile_c, rows, stat

SENT, UNDECLARED = "3", "0"
LOSS = "traced_buf_trace_writer_packet_loss"
STOP_ON_GO = """trigger_config { trigger_mode: STOP_TRACING trigger_timeout_ms: 600000
                                 triggers { name: "go" } }"""


def work(trace):
    return column(trace, "SELECT COUNT(*) FROM slice WHERE name = 'work' AND dur >= 0")[0]


def work_by_pid(trace):
    sql = "SELECT pid, COUNT(*) FROM thread_slice WHERE name = 'work' AND dur >= 0 GROUP BY pid"
    return dict(rows(trace, sql))


def test_the_first_event_after_init_is_kept(either):
    session = either.record()
    app = either.app()
    assert app.is_recorded()
    app.do("slices", 3)
    app.do("text", 300_000)
    app.finish()
    trace = session.stop_and_read()
    assert work_by_pid(trace) == {app.pid: 3}
    assert column(trace, "SELECT LENGTH(string_value) FROM args WHERE key = 'debug.text'") == [
        300_000
    ]
    assert_sound(trace)


def test_an_idle_app_is_scraped_and_serves_session_after_session(either):
    app = either.app()
    for count in (5, 70_000, 7):
        assert not app.is_recorded()
        session = either.record()
        app.do("slices", count)
        trace = session.stop_and_read()
        assert work(trace) == count
        assert_sound(trace)
        session.finish()
    app.finish()


def test_eight_threads_that_burst_lose_nothing(either):
    session = either.record(config_with(size_kb=131072))
    app = either.app()
    app.do("threads", 8, 125_000)
    trace = session.stop_and_read()
    assert work(trace) == 1_000_000
    assert_sound(trace)


def test_many_threads_at_once(either):
    session = either.record()
    either.app().do("threads", 2100, 2)
    assert work(session.stop_and_read()) == 2 * (2100 if either.kind == "vivace" else 2047)


def test_ten_thousand_threads_at_once(ours, tmp_path):
    """The app is built without ASan, which would run out of mappings."""
    most_threads, _ = resource.getrlimit(resource.RLIMIT_NPROC)
    require(not 0 < most_threads < 15_000, "needs 'ulimit -u' of 15,000")
    sources = f"-I{ROOT}/include", ROOT / "tests/daemon/scripted_app.c", RELEASE / "libvivace.a"
    session = ours.record(config_with(size_kb=262144))
    ours.app(program=compile_c(tmp_path / "app", *sources)).do("threads", 10_000, 160)
    trace = session.stop_and_read()
    assert (work(trace), stat(trace, LOSS)) == (1_600_000, 0)


def test_pages_pass_between_large_and_small_chunks_while_they_are_scraped(either):
    session = either.record(config_with(more="flush_period_ms: 5"))
    app = either.app("shared_memory_kb=256")
    for _ in range(3):
        app.do("threads", 300, 300)
        app.do("text", 100_000)
    trace = session.stop_and_read()
    assert (work(trace), stat(trace, LOSS)) == (270_000, 0)


def test_threads_that_find_no_room_are_counted(ours):
    session = ours.record()
    ours.app("shared_memory_kb=64").do("threads", 100, 1)
    trace = session.stop_and_read()
    assert (work(trace), stat(trace, LOSS)) == (92, 16)


def test_threads_that_start_while_the_service_is_stopped_lose_nothing(ours):
    session, app = ours.record(), ours.app()
    freeze(ours.service)
    app.do("threads", 1000, 2)
    ours.service.send_signal(signal.SIGCONT)
    assert work(session.stop_and_read()) == 2000


@pytest.mark.parametrize(("memory_kb", "page_kb"), [(64, 4), (256, 8), (512, 16), (512, 32)])
def test_small_memory_and_large_pages(either, memory_kb, page_kb):
    sizes = f"shm_size_kb: {memory_kb} page_size_kb: {page_kb}"
    app = either.app()
    name = app.process.args[0]
    session = either.record(config_with(more=f'producers {{ producer_name: "{name}" {sizes} }}'))
    app.do("threads", 4, 20_000)
    app.do("text", 1_000_000)
    assert shared_kb(app) == memory_kb
    trace = session.stop_and_read()
    assert work(trace) == 80_000
    assert_sound(trace)


def shared_kb(app):
    with open(f"/proc/{app.pid}/maps") as maps:
        (span,) = {line.split()[0] for line in maps if "memfd:" in line}
    start, end = (int(address, 16) for address in span.split("-"))
    return (end - start) >> 10


def test_the_size_hint(either):
    either.record()
    assert shared_kb(either.app("shared_memory_kb=1024")) == 1024


def test_a_forked_child_is_recorded(either):
    session = either.record()
    app = either.app()
    app.do("slices", 10)
    child = app.fork("fork", 100)
    app.do("slices", 10)
    trace = session.stop_and_read()
    assert work_by_pid(trace) == {app.pid: 20, child: 100}
    assert_sound(trace)


def test_a_child_forked_before_the_session_is_recorded(either):
    app = either.app()
    child = app.fork("become-child")
    session = either.record()
    app.do("slices", 100)
    assert work_by_pid(session.stop_and_read()) == {child: 100}


@pytest.mark.parametrize("count", [1, 1000, 50_000])
def test_sigkill_keeps_every_finished_event(either, count):
    session = either.record()
    app = either.app()
    app.do("threads", 3, count)
    app.do("begin")
    app.process.kill()
    app.process.wait()
    trace = session.stop_and_read()
    assert work(trace) == 3 * count
    assert column(trace, "SELECT dur FROM slice WHERE name = 'outer'") == [-1]


def test_the_app_outlives_the_service_and_joins_the_next(either):
    either.record()
    app = either.app()
    app.send("threads", 4, 1_000_000)
    eventually(lambda: len(app.thread_names()) > 2 or app.has_answered())
    either.service.kill()
    either.service.wait()
    assert app.answer().startswith("ok")
    eventually(lambda: not app.is_recorded())
    either.serve(either.kind)
    session = either.record()
    eventually(app.is_recorded)
    app.do("slices", 9)
    trace = session.stop_and_read()
    assert work(trace) == 9
    assert_sound(trace)
    app.finish()


@pytest.mark.parametrize("shift", [1, 8, 15])
def test_a_stopped_service_costs_one_wait_and_the_loss_is_told(ours, shift):
    """The shift decides whether the last event with room is a begin or an end."""
    session = ours.record()
    app = ours.app("shared_memory_kb=256")
    app.do("begin")
    app.do("text", shift)
    freeze(ours.service)
    app.do("slices", 200_000)
    ours.service.send_signal(signal.SIGCONT)
    session.do("flush")
    app.do("end")
    trace = session.stop_and_read()
    assert 0 < work(trace) < 200_000
    assert stat(trace, LOSS) == 2 * (200_000 - work(trace))
    assert column(trace, "SELECT dur > 0 FROM slice WHERE name = 'outer'") == [1]
    assert column(trace, "SELECT COUNT(*) FROM slice WHERE name = 'Vivace: events lost'") == [1]


def test_a_ring_that_a_burst_laps_still_decodes(either):
    session = either.record(config_with(size_kb=2048))
    either.app().do("slices", 500_000)
    # Names are sent again four times a lap at least, and a slice takes up to 30 bytes.
    assert work(session.stop_and_read()) > 2_000_000 * 3 / 4 / 30


def test_concurrent_sessions_get_their_own_categories(either):
    no_secrets = 'track_event_config { disabled_categories: "secret" }'
    narrow = either.record(config_with(EVENTS.replace("} }", no_secrets + " } }")))
    wide = either.record()
    app = either.app()
    app.do("slices", 1000)
    app.do("secret")
    names = "SELECT name, COUNT(*) FROM slice GROUP BY name ORDER BY name"
    assert rows(narrow.stop_and_read(), names) == [("work", 1000)]
    app.do("slices", 1000)
    assert rows(wide.stop_and_read(), names) == [("secret", 1), ("work", 2000)]


def test_a_custom_source_is_started_flushed_and_stopped(either):
    session = either.record(config_with('data_sources { config { name: "test.custom" } }'))
    app = either.app()
    app.do("register")
    app.do("custom", "first-packet")
    data = session.stop_and_read().read_bytes()
    assert [data.count(text) for text in (b"first-packet", b"on_flush", b"on_stop")] == [1, 1, 1]


def test_an_unregistered_source_keeps_its_packets(either):
    session = either.record(config_with('data_sources { config { name: "test.custom" } }'))
    app = either.app()
    for _ in range(2):
        app.do("register")
        app.do("custom", "a-packet")
        app.do("unregister")
    data = session.stop_and_read().read_bytes()
    assert data.count(b"a-packet") == data.count(b"on_stop") == 2


def test_a_trigger_from_the_app(either):
    session = either.record(config_with(more=STOP_ON_GO))
    app = either.app()
    app.do("slices", 4)
    assert app.do("trigger", "go") == SENT
    session.do("await", "end")
    assert work(session.read()) == 4


@pytest.mark.parametrize(("ttl_ms", "fires"), [(600_000, True), (1, False), (0, False)])
def test_a_trigger_waits_for_a_service_until_its_ttl(bench, kind, ttl_ms, fires):
    app = bench.app(f"trigger_ttl_ms={ttl_ms}")
    assert app.do("trigger", "go") == UNDECLARED
    freeze(app.process)
    bench.serve(kind)
    session = bench.record(config_with(more=STOP_ON_GO))
    app.process.send_signal(signal.SIGCONT)
    session.do("await", "end") if fires else eventually(app.is_recorded)
    assert bool(session.stop_and_read().stat().st_size) == fires


@pytest.mark.parametrize("service_is_first", [False, True])
def test_startup_tracing_keeps_events_from_before_the_session(bench, kind, service_is_first):
    if service_is_first:
        bench.serve(kind)
    app = bench.app("startup_ms=600000")
    app.do("begin")
    app.do("threads", 2, 5000)
    if not service_is_first:
        bench.serve(kind)
    eventually(bench.offered_sources)
    session = bench.record()
    app.do("end")
    trace = session.stop_and_read()
    assert work(trace) == 10_000
    assert column(trace, "SELECT dur > 0 FROM slice WHERE name = 'outer'") == [1]
    assert_sound(trace)


def test_startup_tracing_is_bounded_in_time_and_size(bench):
    brief = bench.app(VIVACE_STARTUP_MS="1")
    brief.do("slices", 10)
    eventually(lambda: not brief.is_recorded())
    small = bench.app("startup_ms=600000", "shared_memory_kb=64")
    small.do("slices", 100_000)
    bench.serve()
    eventually(lambda: len(bench.offered_sources()) == 2)
    trace = bench.record().stop_and_read()
    assert list(work_by_pid(trace)) == [small.pid]
    assert 1000 < work(trace) < 5000
    assert stat(trace, LOSS) > 0


@pytest.mark.parametrize(
    ("options", "setting", "kept"),
    [
        ([], 'disabled_categories: "secret"', 1),
        ([], "filter_debug_annotations: true", 1),
        (["startup_categories=app"], 'disabled_categories: "secret"', 101),
    ],
)
def test_startup_tracing_gives_a_session_nothing_that_it_filters(either, options, setting, kept):
    app = either.app("startup_ms=600000", *options)
    app.do("secret")
    app.do("slices", 100)
    config = EVENTS.replace("} }", f"track_event_config {{ {setting} }} }} }}")
    session = either.record(config_with(config))
    app.do("slices", 1)
    names = "SELECT name, COUNT(*) FROM slice GROUP BY name"
    assert rows(session.stop_and_read(), names) == [("work", kept)]


def test_an_app_that_closes_all_its_files_connects_again(ours):
    app = ours.app()
    app.do("close-files")
    session = ours.record()
    eventually(app.is_recorded)
    app.do("slices", 5)
    assert work(session.stop_and_read()) == 5
    app.finish()


def test_shutdown_leaves_and_init_returns(ours):
    session = ours.record()
    app = ours.app()
    app.do("slices", 1)
    assert app.do("shutdown") == "0"
    eventually(lambda: len(app.thread_names()) == 1)
    app.do("slices", 10)
    assert app.do("init") == "1"
    app.do("slices", 100)
    assert work(session.stop_and_read()) == 101


def test_the_environment_keeps_an_app_from_the_service(ours):
    ours.record()
    assert not ours.app(VIVACE_SYSTEM="0").is_recorded()
    ours.app(VIVACE_OUTPUT=str(ours.new_file()))
    assert ours.listing()["producers"] == []
