import json
import random

import pytest
from harness import parse_csv, query, vivace
from traces import chrome, text_line

SLICES = "SELECT ts / 1000, dur / 1000, depth, name FROM slice ORDER BY ts, depth, name"
EDGES = """SELECT o.name, i.name FROM flow JOIN slice o ON o.id = slice_out
    JOIN slice i ON i.id = slice_in"""


def event(ph, ts, name=None, **more):
    return dict(ph=ph, ts=ts, **({"name": name} if name else {}), **more)


def raw(*events):
    return "[" + ",\n".join(events) + "]"


def test_slices_that_partly_overlap_are_both_kept_and_reported():
    trace = chrome(event("X", 0, "a", dur=5), event("X", 3, "b", dur=4))
    sql = "INCLUDE PERFETTO MODULE slices.with_context; SELECT name, dur, tid FROM thread_slice"
    assert query(trace, sql) == [("a", 5000, 1), ("b", 4000, 1)]
    assert query(trace, "SELECT value FROM stats WHERE name GLOB 'slice_spill*'") == [(1,)]


def test_complete_and_paired_events_at_one_time_nest_by_their_lengths():
    trace = chrome(
        event("X", 0, "x1", dur=10), event("B", 0, "b1"), event("E", 10),
        event("X", 10, "x2", dur=10), event("B", 10, "b2"), event("E", 15),
        event("X", 20, "x3", dur=2), event("B", 20, "b3"), event("X", 21, "x4", dur=1),
        event("E", 29),
    )  # fmt: skip
    assert query(trace, SLICES) == [
        (0, 10, 0, "x1"), (0, 10, 1, "b1"), (10, 10, 0, "x2"), (10, 5, 1, "b2"),
        (20, 9, 0, "b3"), (20, 2, 1, "x3"), (21, 1, 2, "x4"),
    ]  # fmt: skip
    assert query(trace, "SELECT value FROM stats WHERE name = 'misplaced_end_event'") == [(0,)]


def test_a_slice_of_no_length_does_not_end_its_parent():
    trace = chrome(
        event("B", 0, "outer"),
        event("B", 5, "empty"),
        event("E", 5),
        event("E", 9),
        event("X", 20, "x", dur=1),
    )
    assert query(trace, SLICES)[:2] == [(0, 9, 0, "outer"), (5, 0, 1, "empty")]


def test_a_named_end_shows_which_slice_never_ended():
    trace = chrome(
        event("B", 0, "a"),
        event("B", 1, "b"),
        event("B", 2, "c"),
        event("E", 3, "b"),
        event("E", 4, "a"),
    )
    assert query(trace, "SELECT name, dur FROM slice WHERE name != 'c'") == [
        ("a", 4000),
        ("b", 2000),
    ]
    assert query(trace, "SELECT value FROM stats WHERE name = 'misplaced_end_event'") == [(1,)]


@pytest.mark.parametrize(
    "written, ns",
    [
        ("1.6921085481321545e+15", 1692108548132154500),
        ("1695835535123456.789", 1695835535123456789),
        ("-2.5", -2500),
        ('"050"', 50000),
    ],
)
def test_timestamps_are_exact(written, ns):
    assert query(
        raw('{"ph":"i","pid":1,"tid":1,"ts":' + written + "}"), "SELECT ts FROM slice"
    ) == [(ns,)]


def test_threads_with_wide_negative_or_named_ids_stay_apart():
    tids = [140589156634432, 140589156634432 + 2**32, -1, "GPU", 2**64 - 1, 2**64 - 2]
    trace = chrome(*(event("B", ts, "a", tid=tid) for ts, tid in enumerate(tids)))
    assert query(trace, "SELECT count(DISTINCT track_id) FROM slice") == [(len(tids),)]
    assert query(
        trace, "SELECT count(*) FROM thread WHERE tid = 140589156634432 OR name = 'GPU'"
    ) == [(2,)]


def test_old_and_nestable_async_events():
    trace = chrome(
        event("S", 0, "load", id="0x1"), event("S", 1, "load", id=2, tid=2),
        event("T", 2, "load", id="0x1"),
        event("F", 5, "load", id="0x1", tid=2), event("F", 9, "load", id=2),
        event("b", 10, "outer", cat="c", id="job-a"), event("b", 11, "inner", cat="c", id="job-a"),
        event("e", 12, "inner", cat="c", id="job-a"), event("e", 14, "outer", cat="c", id="job-a"),
    )  # fmt: skip
    assert query(trace, SLICES) == [
        (0, 5, 0, "load"),
        (1, 8, 0, "load"),
        (2, 0, 1, "load"),
        (10, 4, 0, "outer"),
        (11, 1, 1, "inner"),
    ]


def test_a_flow_id_can_come_round_again_and_an_orphan_end_links_nothing():
    events = [event("f", 0, "post", id=9), event("X", 1, "orphan", dur=1)]
    for ts, source, target in ((10, "a", "b"), (20, "c", "d")):
        events += [event("X", ts, source, dur=2), event("s", ts + 1, "post", id=1)]
        events += [event("f", ts + 4, "post", id=1), event("X", ts + 5, target, dur=1)]
    assert query(chrome(*events), EDGES) == [("a", "b"), ("c", "d")]


def test_counters_names_and_arguments_in_any_order_of_keys():
    trace = raw(
        '{"args":{"used":"5.5","free":2},"name":"heap","id":"a","ph":"C","pid":1,"ts":1}',
        '{"args":{"name":"app"},"name":"process_name","ph":"M","pid":1}',
        '{"args":{"a.b":[1,null,{"c":true}],"n":NaN,'
        '"s":"\\u00e9\\ud83d\\ude00\\ud83d\x01"},"ph":"i","pid":1,"ts":2}',
    )
    sql = """SELECT t.name, value, p.name FROM counter
        JOIN process_counter_track t ON t.id = track_id JOIN process p USING (upid)"""
    assert query(trace, sql) == [("heap id: a used", 5.5, "app"), ("heap id: a free", 2, "app")]
    sql = "SELECT key, display_value FROM slice JOIN args USING (arg_set_id) WHERE key != 'args.n'"
    assert query(trace, sql) == [
        ("args.a.b[0]", "1"),
        ("args.a.b[1].c", "true"),
        ("args.s", "é😀\ufffd\x01"),
    ]


def test_a_bad_event_is_skipped_and_its_offset_given():
    good = '{"ph":"X","name":"ok","pid":1,"ts":%d,"dur":1}'
    for bad in (
        '{"ph":"X","ts":null,"dur":1}',
        '{"ph":"X","name":"open,"ts":1}',
        '{"ph":"X","ts":1',
        "garbage",
    ):
        trace = raw(good % 1, bad, good % 5)
        done = vivace("query", "-", "SELECT count(*) FROM slice", input=trace.encode())
        assert done.stdout.split()[-1] == "2"
        assert f"damaged events skipped: 1, the first at byte {trace.index(bad)}" in done.stderr


def test_a_system_trace_and_metadata_beside_the_events():
    lines = "# tracer: nop\n" + text_line(1, 11, "tracing_mark_write: I|10|kernel") * 9000
    trace = json.dumps(
        {
            "systemTraceEvents": lines,
            "traceEvents": [event("i", 1, "app")],
            "metadata": {"os": "Linux"},
        }
    )
    assert query(trace, "SELECT name, count(*) FROM slice GROUP BY 1") == [
        ("app", 1),
        ("kernel", 9000),
    ]
    assert query(trace, "SELECT str_value FROM metadata WHERE name = 'json_metadata.os'") == [
        ("Linux",)
    ]


@pytest.mark.parametrize("indent", [None, 1])
def test_objects_that_only_look_like_events_do_not_mislead_the_parallel_reader(indent):
    rng = random.Random(1)
    decoy = event("X", 1, "decoy", dur=1)
    events = [
        event(
            "X",
            ts * 2,
            "real",
            dur=1,
            args={"list": [decoy] * rng.randrange(30), "text": json.dumps([decoy] * 3)},
        )
        for ts in range(1500)
    ]
    trace = json.dumps(
        {"before": [decoy] * 9000, "traceEvents": events, "after": [decoy] * 9000}, indent=indent
    )
    items = sum(len(each["args"]["list"]) for each in events)
    assert query(trace, "SELECT name, count(*) FROM slice GROUP BY 1") == [("real", 1500)]
    assert query(
        trace,
        "SELECT count(*) FROM slice JOIN args USING (arg_set_id) WHERE flat_key = 'args.list.ph'",
    ) == [(items,)]


def test_random_trees_written_in_any_order_come_back_as_they_were():
    rng = random.Random(2)
    expected = []

    def grow(tid, start, end, depth):
        while start < end - 2 and (depth == 0 or rng.random() < 0.8):
            stop = rng.randint(start + 1, min(end - 1, start + 3000))
            expected.append((tid, start, stop - start, depth))
            grow(tid, start, stop, depth + 1)
            start = stop + rng.randrange(2)

    for tid in range(1, 9):
        grow(tid, 0, 60_000, 0)
    events = [event("X", ts, "f", dur=dur, tid=tid) for tid, ts, dur, _ in expected]
    rng.shuffle(events)
    sql = """INCLUDE PERFETTO MODULE slices.with_context;
        SELECT tid, ts / 1000, dur / 1000, depth FROM thread_slice"""
    assert len(events) > 10_000
    assert sorted(query(chrome(*events), sql)) == sorted(expected)


def test_a_paired_slice_is_the_parent_of_complete_ones_that_follow_each_other_in_it():
    inner = [event("X", 0, "a", dur=5), event("X", 5, "b", dur=3)]
    trace = chrome(event("B", 0, "outer"), *inner, event("E", 10))
    assert query(trace, SLICES) == [(0, 10, 0, "outer"), (0, 5, 1, "a"), (5, 3, 1, "b")]


def test_rounding_makes_no_overlap():
    trace = chrome(
        event("X", 0.0004, "parent", dur=1.0004),
        event("X", 0.5006, "child", dur=0.5002),
        event("X", 1.9996, "first", dur=1.0006),
        event("X", 3.0002, "second", dur=1),
    )
    rows = query(trace, "SELECT ts + dur, depth, track_id FROM slice ORDER BY ts")
    assert rows == [(1000, 0, 0), (1000, 1, 0), (3000, 0, 0), (4000, 0, 0)]


def test_each_of_many_names_and_values_stays_with_its_event():
    rng = random.Random(2)

    def text(number):
        return rng.choice(["plain ", 'say "', "é ", ""]) + str(rng.choice([number, number % 7]))

    events, expected = [], []
    for ts in range(20_000):
        name, value = text(ts), text(ts)
        members = dict(ph=rng.choice("XXXI"), ts=ts, dur=0, name=name, args={"value": value})
        if rng.random() < 0.1:
            del members["ts"]  # which has it skipped, after its arguments are read
        else:
            expected.append((name, value))
        events.append(json.dumps(dict(rng.sample(list(members.items()), len(members)))))
    sql = "SELECT name, EXTRACT_ARG(arg_set_id, 'args.value') FROM slice ORDER BY ts"
    assert query(raw(*events), sql) == expected


@pytest.mark.parametrize("count", [1, 20_000])
def test_an_event_on_each_line_reads_as_an_array(count):
    events = [json.dumps(dict(name=f"n{ts}", ts=ts, dur=1, ph="X")) for ts in range(count)]
    done = vivace("query", "-", SLICES, input="\n".join(events).encode())
    assert not done.stderr
    assert parse_csv(done.stdout) == [(ts, 1, 0, f"n{ts}") for ts in range(count)]


def test_a_document_may_begin_with_the_key_of_an_event():
    trace = json.dumps({"name": "run", "traceEvents": [event("X", 1, "a", dur=2)], "ph": "7"})
    assert query(trace, SLICES) == [(1, 2, 0, "a")]


def test_the_trace_of_an_idle_profiler_has_no_rows():
    assert query(chrome(), "SELECT count(*) FROM slice") == [(0,)]


def test_an_id_of_64_bits_keeps_its_digits():
    ids = {"a": 2**63 + 1, "b": 2**64 - 1, "c": 2**64, "d": -(2**63) - 1}
    sql = """SELECT display_value, real_value, EXTRACT_ARG(arg_set_id, key) FROM args
        WHERE key GLOB 'args.*' AND value_type = 'real' ORDER BY key"""
    rows = query(chrome(event("i", 1, "a", args=ids)), sql)
    assert [row[0] for row in rows[:2]] == [str(ids["a"]), str(ids["b"])]
    assert [row[1:] for row in rows] == [(float(each),) * 2 for each in ids.values()]
