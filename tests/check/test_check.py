import csv
import json

import pytest
from harness import ROOT, vivace
from traces import BEGIN, CLEARED, COUNTER, END, INSTANT, ftrace, packet, thread_track, track_event

DICTIONARY = ROOT / "examples/player/phases.json"
PLANTED = ROOT.parent / "shared/conformance/traces/trackevent/player.pftrace"
PHASES = ["DecodeFrame", "UploadTexture", "RenderSubmit"]
THREAD = thread_track(1, 10, 11, "player")
MS = 1_000_000


def phase(name, ms, dur_ms=1, track=1, flow=(), **arguments):
    annotations = [
        {"name": key, {int: "int", float: "double", str: "string"}[type(value)]: value}
        for key, value in arguments.items()
    ]
    more = dict(categories="app", annotations=annotations, flow_ids=list(flow))
    begin = track_event(ms * MS, track, BEGIN, name, **more)
    return begin + (track_event((ms + dur_ms) * MS, track, END) if dur_ms is not None else b"")


def frame(number, names=PHASES, **more):
    """It begins at 100 ms for each of its number, with a phase of 1 ms every 2 ms."""
    arguments = dict(session_id=1, stream_id=1, frame_id=number, codec="h264", surface_id=2)
    arguments |= dict(texture_bytes=50) | more
    arguments = {key: value for key, value in arguments.items() if value is not None}
    return b"".join(phase(name, 100 * number + 2 * i, **arguments) for i, name in enumerate(names))


def check(trace, *options, status=0, dictionary=DICTIONARY):
    chosen = ["--dictionary", dictionary] if dictionary else []
    done = vivace("check", "-", *chosen, "--format=json", *options, input=trace, status=status)
    return json.loads(done.stdout)


def reasons(result):
    return [
        (unit["identity"]["frame_id"], unit["evidence_grade"], unit["reason"])
        for unit in result["incomplete"]
    ]


FLAWED = (
    THREAD
    + frame(1)
    + frame(2, PHASES[:2])
    + frame(3, PHASES + PHASES[:1])
    + frame(4, PHASES[:1], stream_id=None)
    + frame(5, PHASES[:2])
    + phase("RenderSubmit", 510, None, session_id=1, stream_id=1, frame_id=5, surface_id=2)
)


def test_each_flaw_has_its_grade_and_only_complete_frames_are_timed():
    result = check(FLAWED, status=1)
    assert reasons(result) == [
        ("2", "partial", "no RenderSubmit"),
        ("3", "partial_or_duplicate", "DecodeFrame occurs 2 times"),
        ("4", "missing_identity", "DecodeFrame has no stream_id"),
        ("5", "partial_or_duplicate", "RenderSubmit never ends"),
    ]
    assert result["incomplete"][0]["missing_marker"] == "RenderSubmit"
    assert {unit["end_to_end_ns"] for unit in result["incomplete"]} == {None}
    times = result["scopes"][0]["end_to_end_ns"]
    assert (times["count"], times["max"]) == (1, 5 * MS)
    metrics = result["metrics"]
    assert (metrics["upload_bytes"], metrics["submit_dur_ms"]) == (200, 1)
    assert metrics["wait_for_buffer_ms"] is None


@pytest.mark.skipif(not PLANTED.exists(), reason="needs the conformance traces")
def test_the_planted_frames_of_a_trace_from_perfettos_sdk():
    result = check(PLANTED.read_bytes(), status=1)
    planted = {
        "no RenderSubmit": [17, 64, 128, 201, 255],
        "DecodeFrame occurs 2 times": [33, 150, 270],
        "DecodeFrame has no stream_id": [50, 99, 180, 222],
        "no DecodeFrame": [50, 99, 180, 222],
        "RenderSubmit never ends": [300],
    }
    found = sorted((reason, int(number)) for number, _, reason in reasons(result))
    assert found == sorted((why, number) for why, numbers in planted.items() for number in numbers)
    assert (result["grades"]["complete"], result["grades"]["missing_identity"]) == (287, 4)


def test_identity_includes_the_process_and_the_stream_but_not_the_type_of_number():
    trace = THREAD + thread_track(2, 20, 21) + frame(1, PHASES[:2])
    trace += phase("RenderSubmit", 110, session_id=1, stream_id=1, frame_id=1.0)
    trace += phase("RenderSubmit", 120, session_id=1, stream_id=2, frame_id=1)
    trace += phase("RenderSubmit", 130, track=2, session_id=1, stream_id=1, frame_id=1)
    grades = check(trace, status=1)["grades"]
    assert (grades["complete"], grades["partial"]) == (1, 2)


def test_an_id_of_the_wrong_type_is_named():
    trace = THREAD + frame(1, PHASES[:2]) + frame(1, PHASES[2:], frame_id="1")
    (warning,) = check(trace, status=1)["warnings"]
    assert (
        warning["text"]
        == "The argument frame_id is text in 1 RenderSubmit event, but its type is int."
    )


def test_a_missing_argument_decides_a_grade_only_if_the_dictionary_says_so(tmp_path):
    trace = THREAD + frame(1, codec=None)
    assert [warning["kind"] for warning in check(trace)["warnings"]] == ["missing_argument"]
    strict = tmp_path / "strict.json"
    strict.write_text(DICTIONARY.read_text().replace('"allow"', '"downgrade"'))
    result = check(trace, dictionary=strict, status=1)
    assert reasons(result) == [("1", "partial", "no DecodeFrame.codec")]


def test_a_window_chooses_frames_and_cuts_none():
    result = check(FLAWED, "--from", 103 * MS, "--to", 150 * MS)
    assert result["grades"]["complete"] == sum(result["grades"].values()) == 1


def test_nothing_to_judge():
    assert check(THREAD + phase("Other", 1), status=3)["trace_quality_status"] == "complete"
    assert check(FLAWED, "--from", "9s", status=3)["trace_quality_status"] == "empty"


def test_the_csv_has_a_row_for_each_phase_and_keeps_names_as_text():
    trace = thread_track(1, 10, 11, "=cmd()") + frame(2, PHASES[:2])
    options = ["--dictionary", DICTIONARY, "--format=csv", "--scenario", 'feed, "top"']
    rows = list(
        csv.reader(vivace("check", "-", *options, input=trace, status=1).stdout.splitlines())
    )
    assert rows[0][2:6] == ["frame_or_request_id", "phase", "start_ms", "dur_ms"]
    assert [row[1:] for row in rows[2:]] == [
        ['feed, "top"', "2", "UploadTexture", "2.000", "1.000", "'=cmd()", "", "partial", ""],
        ['feed, "top"', "2", "RenderSubmit", "", "", "", "", "partial", "RenderSubmit"],
    ]


def timeline_frame(token, ms, jank_type):
    start = dict(cookie=token, token=token, display_frame_token=token + 50, pid=10, layer_name="a")
    return packet(
        timestamp=ms * MS, frame_timeline=dict(actual_surface=dict(start, jank_type=jank_type))
    ) + packet(timestamp=(ms + 16) * MS, frame_timeline=dict(end=dict(cookie=token)))


def test_a_token_outranks_overlap_and_overlap_is_labelled():
    on_time, deadline_missed = 1, 64
    trace = THREAD + frame(1, vsync_id=8) + frame(2) + frame(3, vsync_id=99)
    for token, ms, jank_type in [(7, 100, on_time), (8, 120, deadline_missed), (9, 200, on_time)]:
        trace += timeline_frame(token, ms, jank_type)
    units = check(trace + timeline_frame(10, 300, on_time))["complete"]
    assert [(unit["frame_matched_by"], unit["frame_jank_type"]) for unit in units] == [
        ("vsync_token", "App Deadline Missed"),
        ("overlap", "None"),
        (None, None),
    ]


def test_queue_time_runs_from_one_slices_end_to_the_next_ones_start():
    trace = THREAD + phase("Push", 0, flow=[1]) + phase("Pop", 4, flow=[1])
    trace += phase("Push", 10, flow=[2]) + phase("Pop", 20, flow=[2])
    (queue,) = check(trace, dictionary=None)["queues"]
    assert (queue["from"], queue["to"]) == ("Push", "Pop")
    assert [queue["wait_ns"][key] for key in ("count", "min", "mean")] == [2, 3 * MS, 6 * MS]


def test_counters_are_weighted_by_time_and_hold_into_the_window():
    trace = packet(sequence=1, track_descriptor=dict(uuid=5, name="depth", counter={}))
    for ms, value in [(0, 100), (500, 0), (1900, 0), (1950, 0), (2000, 6), (3500, 50)]:
        trace += track_event(ms * MS, 5, COUNTER, counter_value=value)
    (counter,) = check(trace, "--from", "1s", "--to", "3s", dictionary=None)["counters"]
    figures = [counter[key] for key in ("peak", "peak_ns", "mean", "slope_per_second")]
    assert figures == pytest.approx([6, 1000 * MS, 3, 4.5])


def test_warnings_of_ids_in_names_and_of_the_write_budget():
    trace = THREAD + frame(1) + b"".join(phase(f"Load_{n}", 200 + n) for n in range(20))
    burst = track_event(900 * MS, 1, INSTANT, "WaitForBuffer", categories="camera")
    texts = {
        each["kind"]: each["text"] for each in check(trace + burst * 10001, status=1)["warnings"]
    }
    assert "'Load_19'" in texts["id_in_name"]
    assert "'WaitForBuffer' is written up to 10001 times a second" in texts["over_budget"]


@pytest.mark.parametrize("form", ["Load {:08x}", "Load 0x{:X}", "{:04x}-4c1d-request"])
def test_a_hexadecimal_id_in_a_name_is_an_id(form):
    ids = [0xA1B + 0x1F3D * n for n in range(30)]
    trace = THREAD + b"".join(phase(form.format(id), 2 * n) for n, id in enumerate(ids))
    assert [each["kind"] for each in check(trace, dictionary=None)["warnings"]] == ["id_in_name"]


def test_words_of_hexadecimal_letters_are_no_ids():
    names = [f"{a}{b}d 1" for a in "abcdef" for b in "abcdef"]
    trace = THREAD + b"".join(phase(name, 2 * n) for n, name in enumerate(names))
    assert check(trace, dictionary=None)["warnings"] == []


def trust(trace, *options, status):
    result = check(trace, *options, status=status, dictionary=None)
    decisions = {stat["name"]: stat["decision"] for stat in result["stats"]}
    return result["trace_quality_status"], result["track_event_trust_level"], decisions


def test_a_window_that_a_ring_has_overwritten_is_partial():
    wrapped = packet(trace_stats=dict(buffer_stats=[dict(chunks_overwritten=12)]))
    trace = THREAD + phase("Idle", 0) + b"".join(map(frame, range(50, 70))) + wrapped
    assert (
        check(trace, "--to", "2s", dictionary=None, status=1)["trace_quality_status"] == "partial"
    )
    assert "whole from about 5004.0 ms" in " ".join(
        vivace("check", "-", input=trace).stdout.split()
    )


def test_a_ring_that_wrapped_is_not_thereby_weak():
    wrapped = packet(trace_stats=dict(buffer_stats=[{}, dict(chunks_overwritten=12)]))
    expected = ("complete", "strong", {"traced_buf_chunks_overwritten": "none"})
    assert trust(THREAD + frame(1) + wrapped, status=0) == expected
    (stat,) = check(THREAD + frame(1) + wrapped)["stats"]
    assert (stat["idx"], stat["idx_semantics"], stat["value"]) == (1, "buffer", 12)


@pytest.mark.parametrize(
    ("start_ms", "end_ms", "is_inside"), [(100, 150, False), (300, 400, True), (502, 700, False)]
)
def test_a_gap_counts_only_where_it_lies(start_ms, end_ms, is_inside):
    gap = packet(sequence=1, previous_packet_dropped=1, flags=CLEARED)
    trace = (
        THREAD + frame(1) + frame(2) + phase("Long", 0, 800, track=2) + frame(2) + gap + frame(5)
    )
    window = ["--from", start_ms * MS, "--to", end_ms * MS]
    _, level, decisions = trust(trace, *window, status=int(is_inside))
    assert level == ("weak" if is_inside else "strong")
    assert (decisions["traced_buf_sequence_packet_loss"] == "outside_window") != is_inside


def test_thousands_of_losses_leave_the_time_between_them_complete():
    idle = dict(cpu_idle=dict(state=1))
    losses = [start * MS + 100 * n for start in (50, 300, 700) for n in range(1500)]
    trace = THREAD + phase("Long", 0, 999)
    for ts in losses:
        trace += ftrace(ts - 10, 0, **idle)
        trace += packet(ftrace_events=dict(cpu=0, lost_events=1, event=dict(timestamp=ts, **idle)))
    for start_ms, end_ms in [(51, 299), (301, 699), (701, 999)]:
        assert trust(trace, "--from", start_ms * MS, "--to", end_ms * MS, status=0)[0] == "complete"
    for ts in losses[::1499]:
        assert trust(trace, "--from", ts - 5, "--to", ts - 5, status=1)[0] == "partial"


def test_lost_kernel_events_leave_the_apps_own_strong():
    idle = dict(cpu_idle=dict(state=1))
    after_loss = dict(cpu=0, lost_events=1, event=dict(timestamp=400 * MS, **idle))
    trace = THREAD + frame(1) + ftrace(50 * MS, 0, **idle) + packet(ftrace_events=after_loss)
    decisions = {"ftrace_cpu_has_data_loss": "degrade_system_metrics"}
    assert trust(trace, "--to", 110 * MS, status=1) == ("partial", "strong", decisions)


def test_a_truncated_trace_is_weak():
    assert trust((THREAD + frame(1))[:-3], status=1)[:2] == ("partial", "weak")


def test_the_text_and_the_analysis_tell_the_same():
    options = ["-", "--dictionary", DICTIONARY]
    text = vivace("check", *options, input=FLAWED, status=1).stdout
    assert "1 complete, 1 partial, 2 partial_or_duplicate, 1 missing_identity" in text
    assert text in vivace("analyze", *options, input=FLAWED).stdout
    analysis = json.loads(vivace("analyze", *options, "--format=json", input=FLAWED).stdout)
    assert reasons(analysis["evidence"]) == reasons(check(FLAWED, status=1))


def test_a_frame_that_hangs_is_in_every_later_window():
    hung = phase("DecodeFrame", 5, None, track=2, session_id=1, stream_id=1, frame_id=0)
    result = check(THREAD + hung + frame(9), "--from", 800 * MS, status=1)
    assert [number for number, *_ in reasons(result)] == ["0"]


def test_a_burst_across_the_turn_of_a_second_is_over_budget():
    burst = [track_event(ms * MS, 1, INSTANT, "DecodeFrame") * 600 for ms in (1050, 1150)]
    warnings = check(THREAD + frame(1) + b"".join(burst), status=1)["warnings"]
    assert "over_budget" in [each["kind"] for each in warnings]
