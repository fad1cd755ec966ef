import subprocess

import pytest
from harness import require_program

from sdk import EVENTS, assert_sound, column, rows, stat


def test_slices_and_arguments(app):
    app.run("every_kind")
    assert_sound(app.trace)
    assert app.files() == ["app.pftrace"]
    sql = "SELECT name, depth, dur > 0, category FROM thread_slice ORDER BY ts LIMIT 8"
    assert rows(app.trace, sql) == [
        (name, depth, lasts, "app")
        for round in (0, 1)
        for name, depth, lasts in [
            ("outer", 0, 1),
            ("typed", 1, 1),
            ("point", 1, 0),
            (f"dynamic {round}", 1, 0),
        ]
    ]
    sql = """SELECT key, value_type, COALESCE(int_value, real_value, string_value), COUNT(*)
             FROM slice JOIN args USING (arg_set_id)
             WHERE name = 'typed' AND key GLOB 'debug.*' GROUP BY 1, 2, 3 ORDER BY key"""
    assert rows(app.trace, sql) == [
        ("debug.absent", "string", "(null)", 2),
        ("debug.high", "uint", 1 << 62, 2),
        ("debug.low", "int", -(1 << 63), 2),
        ("debug.pointer", "pointer", 0x1234, 2),
        ("debug.real", "real", -0.25, 2),
        ("debug.result", "int", 7, 2),
        ("debug.text", "string", 'naïve "x"', 2),
        ("debug.yes", "bool", 1, 2),
    ]


def test_counters_flows_tracks_and_names(app):
    app.run("every_kind")
    sql = """SELECT name, unit, value FROM counter JOIN process_counter_track t ON t.id = track_id
             ORDER BY name, ts"""
    assert rows(app.trace, sql) == [
        ("depth", "items", -1),
        ("depth", "items", 0),
        *[("heap", "bytes", 1 << 40)] * 2,
        ("load", None, 0.5),
        ("load", None, 1.5),
    ]
    sql = """SELECT a.name, b.name FROM flow JOIN slice a ON a.id = slice_out
             JOIN slice b ON b.id = slice_in ORDER BY a.ts"""
    assert rows(app.trace, sql) == [("produce", "relay"), *[("relay", "consume")] * 2]
    # These two tracks have the ids of the main thread and of the process in Perfetto's scheme.
    sql = "SELECT name, track_name, dur > 0, process_name FROM process_slice ORDER BY ts"
    assert rows(app.trace, sql) == [
        ("request", "request", 1, "com.example.kinds"),
        ("zero", "request", 0, "com.example.kinds"),
    ]
    assert column(app.trace, "SELECT DISTINCT thread_name FROM thread_slice ORDER BY 1") == [
        "a name longer than the kernel's",
        "later name",
    ]


def test_a_scope_ends_on_the_track_that_it_began_on(one_app):
    one_app.run("scopes_on_tracks")
    assert rows(one_app.trace, "SELECT name, depth, dur > 0 FROM slice ORDER BY ts") == [
        ("outer", 0, 1),
        ("over", 0, 1),
        ("scope", 0, 1),
        ("inside", 1, 0),
    ]


def test_given_times_leave_the_others_alone(app):
    start, end = map(int, app.run("given_times"))
    assert_sound(app.trace)
    assert rows(app.trace, "SELECT ts, dur FROM slice WHERE name = 'past'") == [(start, 500)]
    assert rows(app.trace, "SELECT ts, value FROM counter") == [(start + 7, 3)]
    first, second = column(app.trace, "SELECT ts FROM slice WHERE name = 'now' ORDER BY ts")
    assert start + 990_000 < first < second < end


def test_thresholds_and_sampling(app):
    app.run("thresholds_and_sampling")
    sql = "SELECT name, depth, COUNT(*) FROM slice WHERE dur > 0 GROUP BY 1, 2 ORDER BY MIN(ts)"
    assert rows(app.trace, sql) == [
        ("long", 0, 1),
        ("inner", 1, 1),
        ("wait", 0, 1),
        ("sampled", 0, 10),
    ]


GROUP = "net,app.verbose"


@pytest.mark.parametrize(
    "rules, enabled",
    [
        ("", ["app", "net", GROUP]),
        ("disabled_categories: '*' enabled_categories: 'app'", ["app"]),
        # A tag is an exact match, and so comes before a pattern.
        ("disabled_categories: '*' enabled_categories: 'app*'", ["app"]),
        ("enabled_categories: '*'", ["app", "net", GROUP]),
        ("disabled_categories: '*' enabled_categories: 'app.verbose'", ["app.verbose", GROUP]),
        ("disabled_categories: 'n*'", ["app"]),
        ("disabled_categories: 'net' enabled_categories: 'net'", ["app", "net", GROUP]),
        # Either list of tags ends the exclusion of debug and slow.
        ("enabled_tags: 'debug'", ["app", "app.verbose", "costly", "net", GROUP]),
        ("disabled_tags: 'io'", ["app", "app.verbose", GROUP]),
        ("disabled_categories: '*' enabled_tags: 'io' disabled_tags: 'slow'", ["net", GROUP]),
        ("disabled_categories: 'c*' enabled_tags: 'slow' disabled_tags: '*'", ["app", "costly"]),
    ],
)
def test_categories(one_app, rules, enabled):
    config = f"""buffers {{ size_kb: 64 }}
        data_sources {{ config {{ name: 'track_event' track_event_config {{ {rules} }} }} }}"""
    assert one_app.run("categories", config=config) == enabled
    assert column(one_app.trace, "SELECT category FROM slice ORDER BY ts") == enabled


def test_a_late_tag_reaches_earlier_copies_and_groups_but_no_unregistered_one(one_app):
    assert one_app.run("late_categories", output=None) == ["1110", "0010", "0010", "0000"]


def test_with_no_session_nothing_is_evaluated(app):
    assert app.run("categories", output=None) == []
    assert app.files() == []


def test_texts_of_any_length(app):
    app.run("long_texts")
    assert_sound(app.trace)
    sql = """SELECT EXTRACT_ARG(arg_set_id, 'debug.size'),
                    LENGTH(EXTRACT_ARG(arg_set_id, 'debug.text')) FROM slice ORDER BY ts"""
    sizes = [*range(300), *(300 << n for n in range(14))]
    assert rows(app.trace, sql) == [(size, size) for size in sizes]


def test_deep_recursion(one_app):
    one_app.run("deep")
    found = rows(one_app.trace, "SELECT depth, ts + dur FROM slice WHERE dur > 0 ORDER BY ts")
    assert [depth for depth, _ in found] == list(range(600))
    assert [end for _, end in found] == sorted({end for _, end in found}, reverse=True)


def test_events_without_macros(app):
    app.run("without_macros", 20000)
    assert_sound(app.trace)
    names = column(app.trace, "SELECT name FROM slice WHERE depth = 0 AND dur >= 0 ORDER BY ts")
    assert names == [f"method{i}" for i in range(20000)] + ["farewell"]
    assert column(app.trace, "SELECT value FROM counter") == [20000]
    sql = "SELECT is_main_thread, tid = pid FROM thread_slice WHERE name = 'method0'"
    assert rows(app.trace, sql) == [(1, 0)]


SCHEMA = """
syntax = "proto2";
package perfetto.protos;
message TrackEvent { extensions 1000 to max; }
message TracePacket { extensions 900 to max; }
message State { optional string label = 1; }
extend TracePacket { optional State state = 9000; }
extend TrackEvent { optional string codec = 9001; }
"""


def test_custom_sources_and_typed_fields(app):
    def config(settings):
        return f"""buffers {{ size_kb: 64 }} buffers {{ size_kb: 64 name: 'state' }} {EVENTS}
            data_sources {{
                config {{ name: 'example.state' target_buffer_name: 'state' {settings} }} }}"""

    (app.folder / "app.proto").write_text(SCHEMA)
    protoc = [require_program("protoc"), "app.proto", "--descriptor_set_out=app.desc"]
    subprocess.run(protoc, cwd=app.folder, check=True)
    app.run("custom_source", config(""), config("legacy_config: 'detailed'"), output=None)
    for name, labels in [
        ("plain", ["start", "both", "one", "stop"]),
        ("detailed", ["detailed start", "both", "flush", "stop"]),
    ]:
        # The ring of the events has wrapped many times since the descriptors were written.
        trace = app.folder / f"{name}.pftrace"
        sql = "SELECT EXTRACT_ARG(arg_set_id, 'state.label') FROM custom_packet ORDER BY ts"
        assert column(trace, sql) == labels
        sql = "SELECT EXTRACT_ARG(arg_set_id, 'codec') FROM slice WHERE name = 'typed'"
        assert column(trace, sql) == ["h264"]
        assert stat(trace, "traced_buf_trace_writer_packet_loss") == 1
