"""Sessions on `vivace daemon`, its listing, and `vivace trigger`."""

import os
import socket
import subprocess

import pytest
from harness import RELEASE, require_program
from raw_ipc import Client, Producer, decode, encode, fields_of, instant
from tracing_service import EVENTS, config_with, eventually

from sdk import assert_sound, column

# The answer to a flush waits behind all that is still to be written.
INTO_FILE = "write_into_file: true flush_timeout_ms: 600000"


def names(trace):
    return column(trace, "SELECT name FROM slice ORDER BY name")


def count(trace):
    return column(trace, "SELECT COUNT(*) FROM slice WHERE name = 'work' AND dur >= 0")[0]


def triggered(mode, *rules):
    triggers = " ".join(f"triggers {{ {rule} }}" for rule in rules)
    more = f"trigger_config {{ trigger_mode: {mode} trigger_timeout_ms: 600000 {triggers} }}"
    return config_with(more=more)


def test_the_listing(either):
    app = either.app()
    either.record(config_with(more='unique_session_name: "night\\033ly"'))
    listing = either.listing()
    (producer,), (session,) = listing["producers"], listing["sessions"]
    assert (producer["pid"], producer["uid"]) == (app.pid, os.getuid())
    (source,) = producer["data_sources"]
    assert (source["name"], sorted(source["categories"])) == ("track_event", ["app", "secret"])
    assert (session["state"], session["buffer_kb"]) == ("STARTED", 65536)
    text = either.vivace("daemon", "--list").stdout
    assert f"scripted-app  (pid {app.pid}," in text
    assert "night\\x1bly  STARTED" in text


def test_name_filters_and_what_each_producer_wrote(ours):
    filters = 'producer_name_filter: "exact" producer_name_regex_filter: "pat+ern"'
    session = ours.record(config_with(EVENTS.replace("} }", f"}} {filters} }}")))
    exact, pattern, other = (ours.app(f"name={name}") for name in ("exact", "pattern", "patterns"))
    for app in (exact, other):
        app.do("slices", 1)
        app.finish()
    session.do("stop")
    assert session.do("matches").split() == [
        f"track_event,{exact.pid},0,4088",
        f"track_event,{pattern.pid},0,0",
        f"track_event,{other.pid},1,0",
    ]
    assert column(session.read(), "SELECT pid FROM thread_slice") == [exact.pid]


@pytest.mark.parametrize("into_file", [False, True])
@pytest.mark.parametrize(
    ("setting", "field"),
    [
        ("compression_type: COMPRESSION_TYPE_DEFLATE", 50),
        ("compression { deflate {} }", 50),
        ("compression { zstd { level: 5 } }", 133),
    ],
)
def test_compression(ours, setting, field, into_file):
    session = ours.record(config_with(more=f"{setting} {INTO_FILE * into_file}"), into_file)
    ours.app().do("slices", 50_000)
    session.do("stop")
    trace = session.trace if into_file else session.read()
    assert any(field in decode(packet) for _, packet in fields_of(trace.read_bytes()))
    assert trace.stat().st_size < 50_000 * 10
    assert count(trace) == 50_000
    if field == 50:
        assert_sound(trace)


def test_a_file_takes_far_more_than_the_buffer_holds(ours):
    session = ours.record(config_with(more=INTO_FILE, size_kb=1024), into_file=True)
    app = ours.app()
    app.do("threads", 4, 150_000)
    app.finish()
    session.do("stop")
    assert count(session.trace) == 600_000
    assert_sound(session.trace)


def test_holding_back_still_works_after_thousands_of_writers(ours):
    session = ours.record(config_with(more=INTO_FILE, size_kb=1024), into_file=True)
    for _ in range(3):
        app = ours.app()
        app.do("threads", 900, 1)
        app.finish()
    ours.app().do("threads", 2, 300_000)
    session.do("stop")
    assert count(session.trace) == 602_700


def test_idle_threads_do_not_clog_a_buffer_that_is_drained(ours):
    more = f"{INTO_FILE} file_write_period_ms: 600000"
    session = ours.record(config_with(more=more, size_kb=1024), into_file=True)
    apps = [ours.app() for _ in range(3)]
    for app in apps:
        app.do("threads", 900, 200)
    for app in apps:
        app.finish()
    session.do("stop")
    assert count(session.trace) == 2700 * 200


def test_the_size_cap_ends_the_session(ours):
    more = f"{INTO_FILE} max_file_size_bytes: 300000 file_write_period_ms: 100"
    session = ours.record(config_with(more=more), into_file=True)
    ours.app().do("slices", 50_000)
    session.do("await", "end")
    assert 250_000 < session.trace.stat().st_size <= 300_000


def test_a_full_disk_is_an_error(ours):
    consumer = ours.consumer()
    consumer.do("enable", ours.binary_config(config_with(more=INTO_FILE)), "/dev/full")
    assert "No space left" in consumer.attempt("stop")


def test_sigterm_finishes_the_files_and_removes_the_sockets(ours):
    session = ours.record(config_with(more=INTO_FILE), into_file=True)
    app = ours.app()
    app.do("slices", 10)
    ours.end_service()
    assert count(session.trace) == 10
    assert not os.path.exists(ours.producer_socket) and not os.path.exists(ours.consumer_socket)
    app.finish()


def test_a_consumer_that_dies_takes_its_session_along(ours):
    session, app = ours.record(), ours.app()
    session.process.kill()
    eventually(lambda: not app.is_recorded())
    assert ours.listing()["sessions"] == []


def test_the_duration(either):
    session = either.record(config_with(more="duration_ms: 50"), started=False)
    session.do("await", "end")
    assert session.stop_and_read().stat().st_size


def test_refusals_name_their_cause(ours):
    def refusal(config):
        return ours.consumer().attempt("enable", config)

    named = config_with(more='unique_session_name: "one"')
    ours.record(named)
    assert "'one' is already running" in refusal(ours.binary_config(named))
    assert "write_into_file needs" in refusal(ours.binary_config(config_with(more=INTO_FILE)))
    assert "no buffer" in refusal(ours.new_file("\x18\x01"))
    assert "damaged" in refusal(ours.new_file("\x0a\x7f"))
    present = ours.new_file("precious")
    assert "File exists" in refusal(
        ours.binary_config(config_with(more=f'{INTO_FILE} output_path: "{present}"'))
    )
    assert present.read_text() == "precious"


def test_trigger_says_what_became_of_each(ours):
    rules = [
        'name: "once" max_per_24_h: 1',
        'name: "never" skip_probability: 1',
        'name: "picky" producer_name_regex: "alarm"',
    ]
    ours.record(triggered("CLONE_SNAPSHOT", *rules))
    assert ours.vivace("trigger", "once").stdout == "once: accepted\n"
    lines = ours.vivace("trigger", "once", "never", "picky", "other", status=1).stdout.splitlines()
    assert [line.split(" (")[0] for line in lines] == [
        "once: over quota",
        "never: sampled out",
        "picky: undeclared",
        "other: undeclared",
    ]
    assert ours.vivace("trigger", "--producer", "alarm", "picky").stdout == "picky: accepted\n"


def test_commands_without_a_service(bench):
    for command in (["trigger", "go"], ["daemon", "--list"]):
        assert "cannot reach a tracing service" in bench.vivace(*command, status=2).stderr
    assert "no group" in bench.vivace("daemon", "--group", "no-such-group", status=2).stderr


def test_a_start_trigger(either):
    session = either.record(triggered("START_TRACING", 'name: "go"'), started=False)
    app = either.app()
    app.do("slices", 1)
    either.vivace("trigger", "go")
    session.do("await", "start")
    app.do("slices", 10)
    assert count(session.stop_and_read()) == 10


def test_a_trigger_that_never_fires_gives_no_byte(either):
    session = either.record(triggered("STOP_TRACING", 'name: "go"'))
    either.app().do("slices", 1)
    assert session.stop_and_read().stat().st_size == 0


def test_snapshots_while_the_session_goes_on(either):
    session = either.record(triggered("CLONE_SNAPSHOT", 'name: "go"'))
    app = either.app()
    for total in (10, 20):
        app.do("slices", 10)
        either.vivace("trigger", "go")
        session.do("await", "snapshot")
        assert count(session.read("snapshot")) == total


def test_a_copy_by_name(ours):
    session = ours.record(config_with(more='unique_session_name: "ring"'))
    ours.app().do("slices", 7)
    assert count(ours.consumer().read("copy", "ring")) == 7
    assert "no such session" in ours.consumer().attempt("copy", ours.new_file(), "other")
    assert count(session.stop_and_read()) == 7


def test_a_patch_completes_a_packet(ours):
    session = ours.record()
    packet = instant("patched-name")
    at = packet.index(b"name")
    with Producer(ours.producer_socket) as producer:
        producer.await_start()
        producer.commit(packet[:at] + b"????", flags=2 | 4)
        patch = encode(f1=producer.buffer, f2=1, f3=0, f4=encode(f1=1 + at, f2=b"good"))
        producer.commit(packet[at + 4 :], instant("second"), flags=1, patches=encode(f2=patch))
    assert names(session.stop_and_read()) == ["patched-good", "second"]


def test_a_deferred_session_is_started_detached_and_attached(ours):
    app = ours.app()
    config = ours.binary_config(config_with(more="deferred_start: true")).read_bytes()
    with Client(ours.consumer_socket) as first, Client(ours.consumer_socket) as second:
        assert first.bind("ConsumerPort") and second.bind("ConsumerPort")
        first.post("EnableTracing", encode(f1=config))
        first.call("QueryCapabilities")
        assert ours.listing()["sessions"][0]["state"] == "CONFIGURED"
        first.call("StartTracing")
        assert first.call("Detach", encode(f1="key")) == {}
        first.socket.close()
        eventually(app.is_recorded)
        assert second.call("Attach", encode(f1="wrong")) is None
        assert second.call("Attach", encode(f1="key")) == {1: config}
        ending = second.post("EnableTracing", encode(f2=1))
        second.call("DisableTracing")
        assert second.reply_to(ending) == {1: 1}
        assert not app.is_recorded()


def test_it_replaces_only_a_dead_socket(bench):
    bench.serve()
    assert "another service is listening" in bench.vivace("daemon", status=2).stderr
    assert bench.is_serving()
    bench.service.kill()
    bench.service.wait()
    bench.serve()
    bench.end_service()
    precious = bench.new_file("precious")
    bench.name_sockets(precious, bench.consumer_socket)
    assert "is no socket" in bench.vivace("daemon", status=2).stderr
    assert precious.read_text() == "precious"


def test_several_producer_sockets_and_abstract_ones(bench):
    sockets = [f"@{bench.folder}/abstract", bench.producer_socket]
    bench.name_sockets(",".join(sockets), f"@{bench.folder}/consumer")
    bench.serve()
    bench.record()
    assert all(bench.app(PERFETTO_PRODUCER_SOCK_NAME=path).is_recorded() for path in sockets)


def test_it_tells_systemd_when_it_is_ready(bench):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        bench.env["NOTIFY_SOCKET"] = str(bench.new_file())
        supervisor.bind(bench.env["NOTIFY_SOCKET"])
        supervisor.settimeout(60)
        bench.serve(probes=True)
        assert supervisor.recv(100) == b"READY=1"
    (producer,) = bench.listing()["producers"]
    assert "linux.ftrace" in [source["name"] for source in producer["data_sources"]]
    bench.end_service()


@pytest.mark.heavy
def test_systemd_accepts_the_unit(tmp_path):
    unit = (RELEASE / "vivace.service").read_text()
    program = unit.split("ExecStart=")[1].split()[0]
    (tmp_path / "vivace.service").write_text(unit.replace(program, str(RELEASE / "vivace")))
    command = [require_program("systemd-analyze"), "verify", tmp_path / "vivace.service"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "vivace.service" in done.stderr) == (0, False), done.stderr
