import pytest
from harness import query, vivace
from mixed_recording import READERS, recording
from traces import CLEARED, INSTANT, ftrace, marker, packet, thread_track, track_event

NAMES = "SELECT name FROM slice ORDER BY ts"
TREE = packet(
    timestamp=1,
    process_tree=dict(processes=[dict(pid=10, cmdline="app"), dict(pid=30, cmdline="secret")]),
)


@pytest.fixture
def redact(tmp_path):
    """Also checks that the word 'secret' is nowhere in the result."""

    def run(trace, *keep):
        output = tmp_path / "redacted.pftrace"
        vivace("redact", "-", *[f"--keep={each}" for each in keep], "-o", output, input=trace)
        assert b"secret" in trace
        assert b"secret" not in output.read_bytes()
        return output

    return run


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("seed", range(3))
def test_the_app_and_its_remote_process_read_as_before(redact, tmp_path, seed, read):
    whole = tmp_path / "whole"
    whole.write_bytes(recording(seed))
    redacted = redact(whole.read_bytes(), "com.app")
    assert b"password" not in redacted.read_bytes()
    slices = """INCLUDE PERFETTO MODULE slices.with_context;
        SELECT process_name, ts, dur, name, depth, thread_name, EXTRACT_ARG(arg_set_id, 'debug.n')
        FROM thread_slice WHERE {} ORDER BY 1, 2, 3, 4, 5"""
    expected = read(whole, slices.format("pid != 30"))
    assert {row[0] for row in expected} == {"com.app", "com.app:remote"}
    assert read(redacted, slices.format("true")) == expected
    for sql in [
        "SELECT ts, dur, tid, state FROM thread_state JOIN thread USING (utid) ORDER BY ts, tid",
        """SELECT ts, name, value FROM counter JOIN counter_track t ON t.id = track_id
            WHERE name GLOB 'app*' ORDER BY 1, 2, 3""",
    ]:
        assert read(redacted, sql) == read(whole, sql) != []


def test_a_shared_sequence_loses_the_strings_that_only_others_use(redact):
    interned = dict(
        event_names=[dict(iid=1, text="secret name"), dict(iid=2, text="own name")],
        annotation_strings=[dict(iid=1, text="secret value"), dict(iid=2, text="own value")],
    )
    trace = packet(sequence=1, flags=CLEARED, interned_data=interned)
    trace += thread_track(1, 30, 31, "secret thread") + thread_track(2, 10, 11, "own thread")
    trace += packet(sequence=1, track_descriptor=dict(uuid=3, parent_uuid=1, name="secret track"))
    trace += packet(sequence=1, track_descriptor=dict(uuid=4, name="secret global track"))
    for iid in (1, 2):
        nested = dict(name="list", array_values=dict(string_iid=iid))
        trace += track_event(iid, iid, INSTANT, name_iid=iid, annotations=nested)
    trace += track_event(5, 4, INSTANT, "secret event")
    sql = "SELECT name, EXTRACT_ARG(arg_set_id, 'debug.list[0]') FROM slice"
    assert query(redact(trace, 10), sql) == [("own name", "own value")]


def test_the_apps_own_sequence_keeps_its_global_tracks_and_custom_packets(redact):
    trace = TREE
    for pid, name in [(10, "own"), (30, "secret")]:
        writer = dict(sequence=pid, trusted_pid=pid, timestamp=pid)
        trace += packet(**writer, track_descriptor=dict(uuid=pid, name=name))
        trace += packet(**writer, track_event=dict(type=INSTANT, track_uuid=pid, name=name))
        trace += packet(**writer, f1000=name)
    redacted = redact(trace, "app")
    assert query(redacted, NAMES) == [("own",)]
    assert query(redacted, "SELECT ts FROM custom_packet") == [(10,)]


def test_what_another_process_writes_on_the_apps_tracks_goes(redact):
    trace = TREE + marker(5, 10, "I|10|own") + marker(6, 30, "I|30|x")
    trace += marker(7, 30, "C|10|secret|1") + marker(8, 30, "S|10|secret|1")
    trace += thread_track(2, 10, 11)
    event = dict(type=INSTANT, track_uuid=2, name="secret")
    trace += packet(sequence=9, trusted_pid=30, timestamp=9, track_event=event)
    assert query(redact(trace, "app"), NAMES) == [("own",)]


def test_a_pid_that_another_process_takes_over(redact):
    trace = TREE + marker(5, 10, "I|10|own") + ftrace(6, 1, sched_process_free=dict(pid=10))
    trace += ftrace(7, 30, task_newtask=dict(pid=10, comm="secret")) + marker(8, 10, "I|10|secret")
    trace += ftrace(9, 10, task_rename=dict(pid=10, oldcomm="secret", newcomm="secret"))
    assert query(redact(trace, "app"), NAMES) == [("own",)]


def test_names_in_what_the_recorder_writes(redact):
    entries = [dict(key="a.a", value="Own.run"), dict(key="secret.a", value="Secret.secret")]
    frame = dict(cookie=1, token=1, display_frame_token=1, pid=30, layer_name="secret")
    trace = TREE + marker(5, 10, "I|10|a.a")
    for payload in [
        dict(f33=dict(f1="secret config")),
        dict(f777="secret of an unknown kind"),
        dict(packages_list=dict(packages=[dict(name="app", uid=1), dict(name="secret", uid=2)])),
        dict(android_log=dict(events=dict(pid=10, message="secret password"))),
        dict(trigger=dict(name="jank", producer_name="secret")),
        dict(ftrace_stats=dict(phase=1, atrace_errors="secret")),
        dict(translation_table=dict(slice_name=dict(entries=entries))),
        dict(frame_timeline=dict(actual_surface=frame)),
        dict(ftrace_events=dict(cpu=0, event=dict(timestamp=6, pid=10, f999=dict(f1="secret")))),
    ]:
        trace += packet(timestamp=6, **payload)
    redacted = redact(trace, "app")
    assert query(redacted, NAMES) == [("Own.run",), ("jank",)]
    assert query(redacted, "SELECT package_name FROM package_list") == [("app",)]


def test_the_apps_binder_calls_keep_their_far_end_and_no_others_stay(redact):
    trace = TREE + marker(2, 30, "B|30|secret")
    for ts, caller in [(10, 10), (50, 40)]:
        trace += ftrace(ts, caller, binder_transaction=dict(debug_id=ts))
        trace += ftrace(ts + 1, 30, binder_transaction_received=dict(debug_id=ts))
        trace += ftrace(ts + 5, 30, binder_transaction=dict(debug_id=ts + 1, reply=1))
        trace += ftrace(ts + 8, caller, binder_transaction_received=dict(debug_id=ts + 1))
    rows = query(redact(trace, "app"), "SELECT ts, dur, name FROM slice")
    assert rows == [(10, 8, "binder transaction"), (11, 4, "binder reply")]


def test_an_unknown_process_writes_nothing(tmp_path):
    done = vivace("redact", "-", "--keep", "ap", "-o", tmp_path / "out", input=TREE, status=2)
    assert "no process 'ap' in the trace; the nearest are app" in done.stderr
    assert not list(tmp_path.iterdir())


def test_an_unknown_writer_defaults_and_a_tid_taken_over_by_a_marker(redact):
    writer = dict(sequence=9, trusted_pid=200, timestamp=9)
    trace = (
        TREE + thread_track(2, 10, 12) + marker(3, 11, "I|10|own") + marker(4, 11, "B|30|secret")
    )
    trace += packet(**writer, track_event=dict(type=INSTANT, track_uuid=2, name="on its track"))
    trace += packet(**writer, track_event=dict(type=INSTANT, name="secret"))
    trace += packet(sequence=8, defaults=dict(clock_id=6, f12=dict(f1="secret filter")))
    assert query(redact(trace, "app"), NAMES) == [("own",), ("on its track",)]
