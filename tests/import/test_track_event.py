import zlib

import pytest
from harness import query
from traces import (
    BEGIN,
    BOOTTIME,
    CLEARED,
    COUNTER,
    END,
    INSTANT,
    MONOTONIC,
    NEEDS_STATE,
    marker,
    packet,
    thread_track,
    track_event,
)

THREAD = thread_track(1, 10, 11, "worker")
SLICES = "SELECT ts, dur, name FROM slice ORDER BY id"
ARGS = "SELECT key, display_value FROM slice JOIN args USING (arg_set_id) ORDER BY key"


def stat(trace, name):
    return query(trace, f"SELECT sum(value) FROM stats WHERE name = '{name}'")[0][0]


def snapshot(sequence=1, **readings):
    ids = dict(boot=BOOTTIME, monotonic=MONOTONIC)
    clocks = [dict(id=ids[name], timestamp=value) for name, value in readings.items()]
    return packet(sequence=sequence, clock_snapshot=dict(clocks=clocks))


def opening(sequence, uuid, boot_ns, name):
    """What an SDK writes first: defaults, a microsecond delta clock, a name and its thread."""
    delta_clock = dict(id=64, timestamp=0, is_incremental=1, unit_multiplier_ns=1000)
    return packet(
        sequence=sequence,
        flags=CLEARED,
        defaults=dict(clock_id=64, track_event=dict(track_uuid=uuid)),
        interned_data=dict(event_names=dict(iid=1, text=name)),
        clock_snapshot=dict(clocks=[delta_clock, dict(id=BOOTTIME, timestamp=boot_ns)]),
    ) + thread_track(uuid, 10, 10 + uuid)


def delta(sequence, micros, type, **more):
    event = dict(type=type, name_iid=1) if type != END else dict(type=type)
    return packet(sequence=sequence, flags=NEEDS_STATE, timestamp=micros, track_event=event, **more)


def test_each_sequence_has_its_own_names_track_and_clock():
    trace = opening(2, 2, 5000, "first") + opening(3, 3, 100, "second")
    trace += delta(2, 1, BEGIN) + delta(3, 2, BEGIN) + delta(2, 3, END) + delta(3, 10, END)
    sql = """SELECT ts, dur, s.name, tid FROM slice s
        JOIN thread_track t ON t.id = track_id JOIN thread USING (utid) ORDER BY ts"""
    assert query(trace, sql) == [(2100, 10000, "second", 13), (6000, 3000, "first", 12)]


def test_packets_after_a_loss_are_skipped_until_the_state_is_sent_again():
    trace = opening(2, 2, 0, "before") + delta(2, 1, INSTANT)
    trace += delta(2, 1, INSTANT, previous_packet_dropped=1) + delta(2, 1, INSTANT)
    trace += opening(2, 2, 9000, "after") + delta(2, 1, INSTANT)
    assert query(trace, SLICES) == [(1000, 0, "before"), (10000, 0, "after")]
    assert stat(trace, "packet_skipped_seq_needs_incremental_state_invalid") == 2
    assert stat(trace, "traced_buf_sequence_packet_loss") == 1


def test_a_sequence_whose_opening_was_overwritten_is_counted():
    trace = THREAD + delta(2, 1, INSTANT)
    assert stat(trace, "traced_buf_incremental_sequences_dropped") == 1


def test_a_time_uses_the_latest_snapshot_before_it_wherever_that_stands():
    def instant(ts):
        return packet(
            sequence=1,
            timestamp=ts,
            clock_id=MONOTONIC,
            track_event=dict(type=INSTANT, track_uuid=1),
        )

    trace = THREAD + instant(50) + snapshot(boot=1100, monotonic=100) + instant(150)
    trace += snapshot(boot=5200, monotonic=200) + instant(199) + instant(250)
    assert query(trace, "SELECT ts FROM slice") == [(1050,), (1150,), (1199,), (5250,)]


def test_an_event_on_an_unrelated_clock_is_counted_and_not_misplaced():
    lost = packet(sequence=1, timestamp=5, clock_id=70, track_event=dict(type=INSTANT))
    trace = THREAD + lost + track_event(9, 1, INSTANT, "kept")
    assert query(trace, SLICES) == [(9, 0, "kept")]
    assert stat(trace, "clock_sync_failure") == 1


def test_sparse_interned_ids():
    ids = [2**40, 1, 900_000]
    names = [dict(iid=iid, text=f"n{iid}") for iid in ids]
    trace = THREAD + packet(sequence=1, flags=CLEARED, interned_data=dict(event_names=names))
    trace += b"".join(track_event(ts, 1, INSTANT, name_iid=iid) for ts, iid in enumerate(ids))
    assert [name for _, _, name in query(trace, SLICES)] == [f"n{iid}" for iid in ids]


def test_slices_nest_far_deeper_than_512():
    depth = 2000
    trace = THREAD + b"".join(track_event(ts, 1, BEGIN, "f") for ts in range(depth))
    trace += b"".join(track_event(depth + ts, 1, END) for ts in range(depth))
    sql = "SELECT count(*), max(depth), sum(dur = 2 * (2000 - depth) - 1) FROM slice"
    assert query(trace, sql) == [(depth, depth - 1, depth)]


def test_nested_arguments_of_every_type_merge_from_both_ends():
    inner = [
        dict(name="a.b", uint=2**64 - 1),
        dict(name="list", array_values=[dict(int=-1), dict(double=0.5)]),
    ]
    begin = [
        dict(name="dict", dict_entries=inner),
        dict(name="old", bool=1),
        dict(name="json", legacy_json='{"k": [7]}'),
    ]
    end = [dict(name="old", pointer=255), dict(name="json", legacy_json='{"k": [8]}')]
    trace = (
        THREAD
        + track_event(1, 1, BEGIN, "a", annotations=begin)
        + track_event(2, 1, END, annotations=end)
    )
    assert query(trace, ARGS) == [
        ("debug.dict.a_b", "18446744073709551615"),
        ("debug.dict.list[0]", "-1"),
        ("debug.dict.list[1]", "0.5"),
        ("debug.json.k[0]", "7"),
        ("debug.json.k[1]", "8"),
        ("debug.old", "0xff"),
    ]


def test_arguments_past_the_nesting_limit_are_dropped_and_the_slice_kept():
    annotation = dict(name="x", int=1)
    for _ in range(200):
        annotation = dict(name="x", dict_entries=annotation)
    trace = THREAD + track_event(
        1, 1, INSTANT, "a", annotations=[annotation, dict(name="y", int=2)]
    )
    assert query(trace, ARGS) == [("debug.y", "2")]
    assert stat(trace, "args_nested_too_deep") == 1


def test_counters_scale_accumulate_and_may_precede_their_descriptor():
    def described(uuid, **counter):
        return packet(
            sequence=1, track_descriptor=dict(uuid=uuid, name=f"c{uuid}", counter=counter)
        )

    trace = track_event(1, 6, COUNTER, double_counter_value=1.5) + described(
        6, unit_multiplier=10, unit_name="items"
    )
    trace += described(7, is_incremental=1, unit=3)
    trace += track_event(2, 7, COUNTER, counter_value=5) + track_event(
        3, 7, COUNTER, counter_value=-2
    )
    sql = (
        "SELECT name, unit, value FROM counter JOIN counter_track t ON t.id = track_id ORDER BY ts"
    )
    assert query(trace, sql) == [("c6", "items", 15), ("c7", "bytes", 5), ("c7", "bytes", 3)]


def test_a_slice_on_a_counter_track_is_refused():
    trace = packet(sequence=1, track_descriptor=dict(uuid=5, counter={})) + track_event(
        1, 5, INSTANT, "a"
    )
    assert query(trace, SLICES) == []
    assert stat(trace, "track_event_parser_errors") == 1


def test_a_thread_clock_times_the_slice():
    clock = packet(sequence=1, track_descriptor=dict(uuid=2, parent_uuid=1, counter=dict(type=1)))
    trace = THREAD + clock
    for ts, type, cpu in ((100, BEGIN, 40), (900, END, 70)):
        trace += track_event(ts, 1, type, extra_counter_track_uuids=2, extra_counter_values=cpu)
    assert query(trace, "SELECT dur, thread_ts, thread_dur FROM slice") == [(800, 40, 30)]


def test_flows_chain_until_they_terminate():
    steps = [
        dict(flow_ids=9),
        dict(flow_ids=9),
        dict(terminating_flow_ids=9),
        dict(terminating_flow_ids=9),
    ]
    trace = THREAD + b"".join(
        track_event(ts, 1, INSTANT, "abcd"[ts], **step) for ts, step in enumerate(steps)
    )
    sql = """SELECT o.name, i.name FROM flow JOIN slice o ON o.id = slice_out
        JOIN slice i ON i.id = slice_in"""
    assert query(trace, sql) == [("a", "b"), ("b", "c")]


def test_sibling_tracks_of_one_name_overlap_without_nesting():
    trace = packet(sequence=1, track_descriptor=dict(uuid=1, process=dict(pid=10)))
    for uuid in (2, 3):
        trace += packet(sequence=1, track_descriptor=dict(uuid=uuid, parent_uuid=1, name="request"))
    trace += track_event(1, 2, BEGIN, "a") + track_event(2, 3, BEGIN, "b")
    trace += track_event(3, 2, END) + track_event(7, 3, END)
    sql = """SELECT s.name, dur, depth, t.name, pid FROM slice s
        JOIN process_track t ON t.id = track_id JOIN process USING (upid)"""
    assert query(trace, sql) == [("a", 2, 0, "request", 10), ("b", 5, 0, "request", 10)]


@pytest.mark.parametrize(
    "parent, counted",
    [(99, "track_hierarchy_missing_uuid"), (2, "track_event_track_hierarchy_loop")],
)
def test_a_track_with_a_broken_parent_keeps_its_events(parent, counted):
    trace = packet(sequence=1, track_descriptor=dict(uuid=2, parent_uuid=parent)) + track_event(
        1, 2, INSTANT, "a"
    )
    assert query(trace, SLICES) == [(1, 0, "a")]
    assert stat(trace, counted) == 1


def test_a_second_uuid_for_a_tid_is_another_thread():
    trace = (
        THREAD
        + track_event(1, 1, BEGIN, "a")
        + thread_track(2, 10, 11, "reborn")
        + track_event(5, 2, INSTANT, "b")
    )
    sql = "SELECT name FROM thread WHERE tid = 11 ORDER BY utid"
    assert query(trace, sql) == [("worker",), ("reborn",)]
    assert query(trace, "SELECT max(depth) FROM slice") == [(0,)]


def test_a_marked_thread_is_the_main_one():
    trace = thread_track(1, 10, 11, vivace=dict(is_main_thread=1))
    assert query(trace, "SELECT tid FROM thread WHERE is_main_thread AND tid") == [(11,)]


@pytest.mark.parametrize("listed_at", [1, 9])
def test_a_process_in_a_container_is_one_with_its_kernel_events(listed_at):
    tree = dict(
        processes=dict(pid=500, cmdline="app", nspid=[500, 1]),
        threads=dict(tid=502, tgid=500, nstid=[502, 3]),
    )
    trace = packet(timestamp=listed_at, process_tree=tree)
    trace += packet(
        timestamp=2,
        sequence=1,
        trusted_pid=500,
        track_descriptor=dict(uuid=1, thread=dict(pid=1, tid=3)),
    )
    trace += marker(3, 502, "B|500|outer") + track_event(4, 1, INSTANT, "inner")
    assert query(trace, "SELECT name, depth FROM slice") == [("outer", 0), ("inner", 1)]


def test_legacy_events_with_delta_times():
    thread = dict(pid=10, tid=11, reference_timestamp_us=100)
    trace = packet(sequence=1, flags=CLEARED, thread_descriptor=thread)
    for micros, name, phase, more in [
        (1, "whole", "X", dict(duration_us=5)),
        (1, "job", "S", dict(unscoped_id=7)),
        (1, "job", "T", dict(unscoped_id=7)),
        (7, "job", "F", dict(unscoped_id=7)),
    ]:
        event = dict(
            timestamp_delta_us=micros, name=name, legacy_event=dict(phase=ord(phase), **more)
        )
        trace += packet(sequence=1, track_event=event)
    assert query(trace, SLICES) == [
        (101000, 5000, "whole"),
        (102000, 8000, "job"),
        (103000, 0, "job"),
    ]


def test_compressed_packets_keep_their_place_in_the_sequence():
    inner = delta(2, 1, BEGIN) + delta(2, 1, INSTANT)
    trace = (
        opening(2, 2, 0, "a") + packet(compressed_packets=zlib.compress(inner)) + delta(2, 5, END)
    )
    assert query(trace, SLICES) == [(1000, 6000, "a"), (2000, 0, "a")]


def test_a_translation_table_renames_slices_even_from_the_end_of_the_file():
    table = dict(slice_name=dict(entries=dict(key="a.b", value="com.example.Player.decode")))
    trace = THREAD + track_event(1, 1, INSTANT, "a.b") + packet(translation_table=table)
    assert query(trace, SLICES) == [(1, 0, "com.example.Player.decode")]


def test_triggers_and_buffer_stats():
    buffers = [dict(chunks_overwritten=0), dict(chunks_overwritten=4)]
    trace = packet(timestamp=8, trigger=dict(name="jank")) + packet(
        sequence=1, trace_stats=dict(buffer_stats=buffers)
    )
    assert query(trace, SLICES) == [(8, 0, "jank")]
    assert query(trace, "SELECT str_value FROM metadata WHERE name = 'trace_trigger'") == [
        ("jank",)
    ]
    sql = "SELECT idx, value FROM stats WHERE name = 'traced_buf_chunks_overwritten'"
    assert query(trace, sql) == [(0, 0), (1, 4)]
