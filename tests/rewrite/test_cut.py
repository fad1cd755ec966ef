import gzip
import random
import zlib

import pytest
from harness import query, vivace
from mixed_recording import READERS, START, recording
from traces import (
    BEGIN,
    BOOTTIME,
    END,
    MONOTONIC,
    chrome,
    ftrace,
    marker,
    packet,
    switch,
    track_event,
)

SLICES = "SELECT ts, dur, name FROM slice ORDER BY ts, depth"
CALLS = b"".join(
    marker(begin, 7, f"B|7|draw {number}") + marker(end, 7, "E|7")
    for number, (begin, end) in enumerate([(100, 110), (200, 260), (300, 320)], 1)
)


@pytest.fixture
def cut(tmp_path):
    def run(trace, *options, status=0):
        output = tmp_path / "cut.pftrace"
        run.stderr = vivace("cut", "-", *options, "-o", output, input=trace, status=status).stderr
        assert list(tmp_path.glob("cut*")) == ([] if status else [output])
        return output

    return run


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("seed", range(6))
def test_the_range_reads_as_it_did_in_the_whole(cut, tmp_path, seed, read):
    whole = tmp_path / "whole"
    whole.write_bytes(recording(seed))
    start = START + 10 * random.Random(seed).randrange(20, 150) + seed % 2
    end = start + 300
    part = cut(whole.read_bytes(), "--from", start, "--to", end)
    overlaps = f"""(dur = 0 AND ts BETWEEN {start} AND {end}
        OR dur != 0 AND ts < {end} AND (dur = -1 OR ts + dur > {start}))"""
    slices = """INCLUDE PERFETTO MODULE slices.with_context;
        SELECT ts, dur, name, thread_name, process_name, EXTRACT_ARG(arg_set_id, 'debug.n')
        FROM thread_slice WHERE {} ORDER BY 1, 2, 3, 4, 5"""
    expected = read(whole, slices.format(overlaps))
    assert any(ts < start for ts, *_ in expected)
    assert read(part, slices.format("true")) == expected
    for sql in [
        f"""SELECT ts, dur, cpu, name, end_state FROM sched JOIN thread USING (utid)
            WHERE tid AND dur AND {overlaps} ORDER BY ts, cpu""",
        f"""SELECT ts, name, max(value) FROM counter JOIN counter_track t ON t.id = track_id
            WHERE ts > {start} AND ts < {end} GROUP BY ts, track_id ORDER BY 1, 2, 3""",
    ]:
        assert read(part, sql) == read(whole, sql) != []
    assert read(part, "SELECT name FROM stats WHERE value AND severity = 'error'") == []
    assert part.stat().st_size < whole.stat().st_size / 2


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--slice", "draw 3"], [3]),
        (["--slice", "draw*"], [2]),
        (["--slice", "draw*", "--nth", 1], [1]),
        (["--slice", "draw 2", "--margin", "50ns"], [2, 3]),
        (["--from", "150ns"], [2, 3]),
        (["--from", 0, "--to", 200], [1]),
        (["--from", 230, "--to", 230], [2]),
    ],
)
def test_ways_to_choose_the_range(cut, options, kept):
    assert query(cut(CALLS, *options), SLICES) == [query(CALLS, SLICES)[n - 1] for n in kept]


def test_a_counter_keeps_its_last_value_from_before(cut):
    trace = b"".join(marker(ts, 7, f"C|7|level|{ts}") for ts in (10, 20, 50, 90))
    rows = query(cut(trace, "--from", 30, "--to", 60), "SELECT ts, value FROM counter")
    assert rows == [(20, 20), (50, 50)]


def test_no_thread_gets_a_state_that_it_did_not_have(cut):
    trace = switch(10, 0, 1) + switch(20, 1, 2) + switch(90, 2, 3, state=2)
    trace += switch(30, 0, 1, cpu=1) + switch(40, 1, 0, cpu=1)
    sql = "SELECT ts, dur, tid, state FROM thread_state JOIN thread USING (utid)"
    rows = query(cut(trace, "--from", 50, "--to", 60), sql)
    assert rows == [(20, 70, 2, "Running"), (90, -1, 2, "D")]


def test_a_binder_call_ends_though_its_reply_was_sent_before_the_range(cut):
    trace = ftrace(10, 1, binder_transaction=dict(debug_id=5, to_proc=2))
    trace += ftrace(20, 2, binder_transaction_received=dict(debug_id=5))
    trace += ftrace(30, 2, binder_transaction=dict(debug_id=6, reply=1, to_thread=1))
    trace += ftrace(60, 1, binder_transaction_received=dict(debug_id=6))
    assert (10, 50, "binder transaction") in query(cut(trace, "--from", 40, "--to", 50), SLICES)


def test_a_thread_keeps_a_name_that_it_got_before_the_range_and_not_its_predecessors(cut):
    trace = b""
    for ts, name in [(10, "first"), (50, "second")]:
        trace += ftrace(ts, 1, task_newtask=dict(pid=7, comm=name))
        trace += marker(ts + 20, 7, "B|7|work") + marker(ts + 25, 7, "E|7")
        trace += ftrace(ts + 30, 1, sched_process_free=dict(pid=7))
    rows = query(cut(trace, "--from", 70), "SELECT name FROM thread WHERE tid = 7")
    assert rows == [("second",)]


def test_kernel_times_on_another_clock(cut):
    clocks = [dict(id=BOOTTIME, timestamp=1000), dict(id=MONOTONIC, timestamp=0)]
    trace = packet(clock_snapshot=dict(clocks=clocks, primary_trace_clock=MONOTONIC))
    trace += b"".join(switch(1000 + 10 * n, n, n + 1) for n in range(9))
    sql = "SELECT ts, dur, tid FROM sched JOIN thread USING (utid) WHERE tid"
    assert query(cut(trace, "--from", 35, "--to", 45), sql) == [(30, 10, 4), (40, 10, 5)]


def test_old_events_with_times_in_steps(cut):
    thread = dict(pid=1, tid=2, reference_timestamp_us=5, reference_thread_time_us=1)
    trace = packet(sequence=1, flags=1, thread_descriptor=thread)
    for kind, name in [(BEGIN, "a"), (END, "a"), (BEGIN, "b"), (END, "b")]:
        event = dict(type=kind, name=name, timestamp_delta_us=10, thread_time_delta_us=3)
        trace += packet(sequence=1, track_event=event)
    rows = query(cut(trace, "--slice", "b"), "SELECT ts, dur, thread_ts, thread_dur FROM slice")
    assert rows == [(35000, 10000, 10000, 3000)]


def test_logs_and_unknown_packets_go_by_their_times(cut):
    clocks = [dict(id=BOOTTIME, timestamp=0), dict(id=1, timestamp=5000)]
    entries = [dict(timestamp=5000 + ts, message=f"at {ts}") for ts in (150, 250)]
    trace = packet(clock_snapshot=dict(clocks=clocks)) + packet(android_log=dict(events=entries))
    trace += packet(timestamp=150, f66="early") + packet(timestamp=250, f66="in time") + CALLS
    part = cut(trace, "--slice", "draw 2")
    assert query(part, "SELECT msg FROM android_logs") == [("at 250",)]
    assert b"in time" in part.read_bytes()
    assert b"early" not in part.read_bytes()


def test_compressed_and_truncated_input(cut):
    trace = gzip.compress(packet(compressed_packets=zlib.compress(CALLS)) + CALLS[:9])
    assert query(cut(trace, "--slice", "draw 2"), SLICES) == [(200, 60, "draw 2")]
    assert "truncated" in cut.stderr


@pytest.mark.parametrize(
    ("trace", "options", "cause"),
    [
        (CALLS, ["--slice", "paint"], "no slice is called 'paint'"),
        (CALLS, ["--slice", "draw*", "--nth", 4], "matches 3 slices, not 4"),
        (CALLS, ["--from", "5s"], "outside the trace, which lasts 220 ns"),
        (CALLS, ["--from", 250, "--to", 150], "ends before it begins"),
        (CALLS, ["--from", "1.5"], "--from: "),
        (CALLS, ["--from", 150, "--slice", "draw 1"], "either --from and --to or --slice"),
        (chrome().encode(), ["--from", 0], "only Perfetto protobuf"),
        (b"", ["--from", 0], "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_writes_nothing(cut, trace, options, cause):
    cut(trace, *options, status=2)
    assert cause in cut.stderr


def test_the_input_is_never_replaced(tmp_path):
    trace = tmp_path / "app.pftrace"
    trace.write_bytes(CALLS)
    assert "is an input" in vivace("cut", trace, "--from", 0, "-o", trace, status=2).stderr
    assert trace.read_bytes() == CALLS


def test_a_truncated_input_is_not_passed_off_as_whole(cut):
    assert "partial" in vivace("check", cut(CALLS + CALLS[:9], "--from", 0), status=1).stdout


def test_a_chrome_flow_that_began_before_the_range_keeps_its_hops_inside(cut):
    out, through, into = 2, 3, 1
    trace = b""
    for ts, name, direction in [
        (10, "a", out),
        (20, "b", through),
        (50, "c", through),
        (60, "d", into),
    ]:
        legacy = dict(phase=ord("X"), duration_us=0, bind_id=7, flow_direction=direction)
        trace += track_event(ts, 1, BEGIN, name, legacy_event=legacy)
    sql = """SELECT o.name || i.name FROM flow
        JOIN slice o ON o.id = slice_out JOIN slice i ON i.id = slice_in"""
    assert query(cut(trace, "--from", 45), sql) == [("ab",), ("bc",), ("cd",)]


def test_a_cut_to_the_end_keeps_the_slice_that_the_program_died_in(cut):
    trace = CALLS + marker(400, 7, "B|7|last")
    assert query(cut(trace, "--from", 350), SLICES) == [(400, -1, "last")]


def test_a_flow_keeps_its_hops_between_slices_that_stay(cut):
    trace = b""
    for track, (name, start, end) in enumerate([("a", 1, 99), ("b", 5, 6), ("c", 50, 60)], 1):
        trace += track_event(start, track, BEGIN, name, flow_ids=7) + track_event(end, track, END)
    sql = """SELECT o.name, i.name FROM flow
        JOIN slice o ON o.id = slice_out JOIN slice i ON i.id = slice_in"""
    assert query(cut(trace, "--slice", "c"), sql) == [("a", "b"), ("b", "c")]


@pytest.mark.parametrize("tail", [b"", CALLS[:9], packet(compressed_packets=zlib.compress(b""))])
def test_a_file_gives_what_a_pipe_gives(cut, tmp_path, tail):
    trace = tmp_path / "whole"
    trace.write_bytes(
        recording(1) + tail + packet(compressed_packets=zlib.compress(CALLS)) * bool(tail)
    )
    vivace("cut", trace, "--to", START + 500, "-o", tmp_path / "part")
    piped = cut(trace.read_bytes(), "--to", START + 500)
    assert (tmp_path / "part").read_bytes() == piped.read_bytes()


def test_power_rails_keep_their_names_and_only_their_last_earlier_sample(cut):
    def rails(ts, **fields):
        return packet(timestamp=ts, sequence=1, f40=fields)

    trace = rails(100, f1=dict(f2="rail name"), f2=dict(f9="early")) + CALLS
    trace += rails(150, f2=dict(f9="last")) + rails(250, f2=dict(f9="inside"))
    kept = cut(trace, "--from", 200).read_bytes()
    assert b"rail name" in kept and b"last" in kept and b"inside" in kept and b"early" not in kept
