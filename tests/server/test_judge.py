"""What the server makes of one package: its trust, its trigger and its cause."""

import itertools
import json
import subprocess

import pytest
from harness import ROOT, SANITIZED
from packages import APP, EVENTS, METADATA, MS, PID, TRACE, janky_trace, package, package_of
from scenes import (
    BLOCKED,
    OTHER,
    RUNNABLE,
    SYSTEM,
    begin,
    binder_call,
    call,
    contention,
    processes,
    run,
    wake,
)
from server_api import ask, fetch, set_analysis
from traces import BEGIN, END, ftrace, packet, switch, thread_track, track_event

from server import Local, Server

MAIN, WORKER, RENDER = PID, PID + 1, PID + 2
NAMES = itertools.count()


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("judge")) as server:
        yield server


def verdict(server, files):
    package_id = server.upload(files)
    server.drain()
    found = ask(server, f"packages/{package_id}")
    return (found["package"]["incident"] or found["package"]) | (found["detail"] or {})


def of_frames(server, trace, *frames_ms, **metadata):
    frames = [(start * MS, (stop - start) * MS) for start, stop in frames_ms]
    return verdict(server, package_of(next(NAMES), processes() + trace, frames, **metadata))


def of_trigger(server, trace, at_ms, **metadata):
    return verdict(server, package_of(next(NAMES), processes() + trace, [], at_ms * MS, **metadata))


def test_the_players_own_package_is_strong_evidence(judge, tmp_path):
    """Which of its frames are slow, and beside what, is up to the scheduler."""
    example = ROOT / "examples/player"
    policy = json.loads((example / "field.json").read_text())
    policy["presets"]["ui_jank_field_v3"]["config"] = str(example / "jank.pbtxt")
    policy |= dict(folder="state", device_root="root", device_model="Lab rig")
    (tmp_path / "policy.json").write_text(json.dumps(policy))
    subprocess.run([SANITIZED / "field-player", "60", tmp_path / "policy.json"], check=True)
    folder = min((tmp_path / "state/spool").iterdir())
    found = verdict(judge, {path.name: path.read_bytes() for path in folder.iterdir()})
    assert found["evidence"] == "strong" and found["cause"]["title"].startswith("Time in ")
    assert (found["device"], found["page"], found["scenario"]) == ("Lab rig", "Player", "playback")
    assert found["match"]["matched_by"] == "session_id" and found["duration_ns"] > 16 * MS


def test_a_thread_that_waits_in_step_with_the_decoder_is_not_blamed(judge):
    frames, trace = [(10, 35), (35, 60), (60, 85)], b""
    for start, stop in frames:
        trace += call(start, stop, WORKER, "DecodeFrame")
        trace += call(start + 1, stop + 1, MAIN, "WaitForBuffer")
    found = of_frames(judge, trace, *frames)
    assert (found["cause"]["title"], found["duration_ns"]) == ("Time in DecodeFrame", 25 * MS)
    assert found["blame"]["thread"] == "worker"


CAUSES = {
    "running:in inflate": run(10, 60, MAIN)
    + call(10, 60, MAIN, "draw", call(12, 55, MAIN, "inflate")),
    "runnable:": call(10, 60, MAIN, "draw")
    + switch(9 * MS, 0, MAIN)
    + switch(15 * MS, MAIN, OTHER, RUNNABLE)
    + switch(55 * MS, OTHER, MAIN)
    + switch(61 * MS, MAIN, 0),
    "io:in load": call(10, 60, MAIN, "load")
    + run(9, 15, MAIN, BLOCKED)
    + ftrace(55 * MS, 0, sched_blocked_reason=dict(pid=MAIN, io_wait=1))
    + wake(55, MAIN)
    + run(56, 61, MAIN),
    "lock:in draw behind a.Cache.fill": call(
        10, 60, MAIN, "draw", contention(12, 55, MAIN, WORKER)
    ),
    "binder:in draw": call(10, 60, MAIN, "draw", binder_call(12, 55, MAIN, SYSTEM + 1)),
    "slow:in layout": call(
        10,
        60,
        MAIN,
        "layout",
        *(call(at, at + 9, MAIN, f"view{chr(at + 80)}x") for at in (11, 21, 31, 41)),
    ),
}


@pytest.mark.parametrize("signature", CAUSES)
def test_each_kind_of_cause_is_named(judge, signature):
    found = of_frames(judge, CAUSES[signature], (10, 60))
    assert (found["cause"]["signature"], found["evidence"]) == (signature, "strong")
    assert sum(found["blame"]["parts"].values()) == found["duration_ns"] == 50 * MS


def test_a_thread_that_sleeps_for_another_passes_the_blame_on(judge):
    trace = call(10, 60, MAIN, "Choreographer#doFrame 7", call(12, 59, MAIN, "postAndWait"))
    trace += run(9, 13, MAIN) + wake(57, MAIN, by=RENDER) + run(58, 61, MAIN)
    trace += run(5, 70, RENDER, cpu=1) + call(13, 57, RENDER, "shader_compile")
    found = of_frames(judge, trace, (10, 60))
    assert found["cause"]["title"] == "CPU work in shader_compile"
    assert found["blame"]["thread"] == "RenderThread"


def test_the_thread_whose_slices_fit_the_frames_is_blamed(judge):
    trace = call(1, 200, MAIN, "waitForResult") + call(10, 30, WORKER, "update")
    trace += call(30, 60, WORKER, "draw") + call(40, 90, RENDER, "prefetch")
    assert of_frames(judge, trace, (10, 60))["cause"]["signature"] == "slow:in draw"


def test_a_hang_is_the_work_in_hand_and_not_the_loop_around_it(judge):
    trace = begin(0, MAIN, "loop") + call(20_000, 20_050, MAIN, "earlier")
    trace += begin(21_000, MAIN, "onClick") + contention(21_010, 23_500, MAIN, WORKER)
    trace += call(15_000, 24_000, WORKER, "sync")
    found = of_trigger(judge, trace, 23_000, trigger="app_hang")
    assert found["cause"]["title"] == "Lock wait in onClick behind a.Cache.fill"
    assert (found["duration_ns"], found["evidence"]) == (3000 * MS, "strong")


def test_a_detectors_wait_tells_its_work_from_what_ran_beside_it(judge):
    beside = call(15_000, 24_000, RENDER, "sync") + call(22_990, 22_999, MAIN, "tick")
    timeout = call(22_500, 23_400, WORKER, "prepare") + beside
    found = of_trigger(judge, timeout, 23_000, trigger_reason="operation_timeout_500ms")
    assert (found["cause"]["signature"], found["duration_ns"]) == ("slow:in prepare", 900 * MS)
    untraced = run(21_000, 24_000, MAIN) + beside
    found = of_trigger(judge, untraced, 23_000, trigger_reason="main_thread_blocked_2000ms")
    assert (found["cause"]["title"], found["blame"]["dur_ns"]) == ("CPU work", 2000 * MS)
    assert found["duration_ns"] is None


def test_no_plain_copy_of_a_trace_is_needed_on_disk(tmp_path):
    backend = Local(tmp_path / "data")
    backend.environment = {"TMPDIR": str(tmp_path / "absent")}
    with Server(tmp_path, backend=backend) as server:
        server.new_token("upload", APP)
        set_analysis(server, APP, summary_sql="SELECT COUNT(*) AS events FROM ftrace_event")
        assert of_frames(server, run(10, 60, MAIN), (10, 60))["metrics"] == dict(events=2)


@pytest.mark.parametrize(
    ("names", "subject"),
    [
        (["Choreographer#doFrame 191185", "Choreographer#doFrame"], "Choreographer#doFrame"),
        (["DecodeFrame_123", "DecodeFrame-7", "DecodeFrame@7f3a9c10"], "DecodeFrame"),
        (["a.h264.Codec$$Lambda26.run 0x7f00", "a.h264.Codec$$Lambda26.run"], None),
        (["get 123e4567-e89b-abcd-a456-426614174000 now", "get 17 now"], "get N now"),
        (["Load (/data/app/~~aB==/x-Q==/base.apk)", "Load (/a/base.apk)"], "Load (base.apk)"),
        (["relayoutWindow#first=true/vis=false", "relayoutWindow#first=false"], "relayoutWindow"),
        (["GET https://a.org/u/al?key=x ok", "GET https://me:pw@a.org ok"], "GET https://a.org ok"),
        (["GET /v1/feed?api_key=x", "GET /v2/feed"], "GET feed"),
    ],
)
def test_a_signature_leaves_out_what_differs_between_devices(judge, names, subject):
    found = [verdict(judge, package(next(NAMES), work=name))["cause"] for name in names]
    assert {cause["signature"] for cause in found} == {f"slow:in {subject or names[1]}"}


def test_a_name_of_any_bytes_gives_a_short_printable_cause(judge):
    found = verdict(judge, package(next(NAMES), work=b"\x1b[2J\xff<b>" + b"x" * 100_000))
    assert found["cause"]["title"].startswith(r"Time in \x1b[N\xff<b>xxx")
    assert len(json.dumps(found)) < 5000
    wide = verdict(judge, package(next(NAMES), work="解码" * 200))
    assert set(wide["cause"]["title"].removeprefix("Time in ")) <= set("解码….")


def test_a_frame_lasts_only_as_long_as_the_trace_shows(judge):
    trace, frames = janky_trace()

    def with_claim(start, ms):
        found = verdict(judge, package_of(next(NAMES), trace, [(start, ms * MS), *frames]))
        return found["duration_ns"], found["weak_reasons"]

    lacking = (30 * MS, ["The trace does not hold the slowest frame."])
    assert with_claim(frames[0][0], 3_600_000) == with_claim(50 * MS, 900) == lacking
    assert with_claim(50 * MS, 40) == with_claim(frames[-1][0], 50) == (30 * MS, [])
    assert (
        verdict(judge, package_of(next(NAMES), trace, [(MS, MS)], sum(frames[-1])))["duration_ns"]
        is None
    )


def test_trust_is_worked_out_and_not_believed(judge):
    denied = verdict(judge, package(next(NAMES), weak=True))
    assert (denied["evidence"], denied["trust"]["track_event_trust_level"]) == ("weak", "weak")
    assert denied["weak_reasons"] == ["Events were lost in the window (trace_truncated)."]
    modest = package(next(NAMES)) | {"trace_stats.json": b'{"track_event_trust_level": "weak"}'}
    assert verdict(judge, modest)["evidence"] == "strong"


def test_loss_counts_in_the_window_and_in_the_frames_only(judge):
    def lossy(at_ms):
        bundle = dict(cpu=0, lost_events=1, previous_bundle_end_timestamp=(at_ms - 1) * MS)
        event = dict(timestamp=at_ms * MS, pid=0, cpu_idle=dict(state=1, cpu_id=0))
        return packet(ftrace_events=bundle | dict(event=event)) + call(20_000, 20_050, MAIN, "draw")

    frame = (20_000, 20_050)
    assert of_frames(judge, lossy(5000), frame)["evidence"] == "strong"
    assert of_frames(judge, lossy(15_000), frame)["evidence"] == "weak"
    narrow = dict(window_start_elapsed_realtime_ns=20_049 * MS)
    assert of_frames(judge, lossy(20_020), frame, **narrow)["evidence"] == "weak"


def test_a_trace_that_shows_nothing_of_the_incident_is_weak(judge):
    work = call(10, 60, MAIN, "draw")
    reasons = {
        "does not show the app": of_frames(judge, work, (10, 60), pid=999),
        "does not reach the trigger": of_trigger(judge, work, 60_000),
        "wrote no events": of_frames(judge, call(10, 60, OTHER, "draw"), (10, 60)),
        "does not hold the slow frames": of_frames(judge, work, (500, 560)),
    }
    for reason, found in reasons.items():
        assert found["evidence"] == "weak" and reason in found["weak_reasons"][0]
        assert (found["cause"]["title"], found["blame"]) == ("No cause found", None)


def test_the_trigger_is_matched_by_the_best_means_at_hand(judge):
    def event(start, stop, name, **ids):
        notes = [dict(name=key, string=value) for key, value in ids.items()]
        return track_event(start * MS, 9, BEGIN, name, annotations=notes) + track_event(
            stop * MS, 9, END
        )

    trace = thread_track(9, PID, PID) + event(10, 20, "tap", action_id="a-1")
    trace += event(30, 40, "fetch", session_id="s-1") + event(53, 60, "draw")
    marked = trace + packet(timestamp=51 * MS, sequence=1, trigger=dict(name="app_ui_jank"))
    matches = [
        of_trigger(judge, trace, 50, action_id="a-1", session_id="s-1"),
        of_trigger(judge, trace, 50, action_id="a-2", session_id="s-1"),
        of_trigger(judge, trace, 50),
        of_trigger(judge, marked, 50),
        of_trigger(judge, trace, 99_000),
    ]
    assert [tuple(found["match"].values()) for found in matches] == [
        (50 * MS, "tap", -30, "action_id"),
        (50 * MS, "fetch", -10, "session_id"),
        (50 * MS, "draw", 3, "elapsed_realtime"),
        (51 * MS, "draw", 2, "trigger_packet"),
        (None, None, None, "none"),
    ]


def test_a_trace_on_another_clock_is_placed_by_its_trigger(judge):
    trace, frames = janky_trace("Inflate")
    shifted = [(start + 3_600_000 * MS, dur) for start, dur in frames]
    found = verdict(judge, package_of(next(NAMES), trace, shifted))
    assert (found["cause"]["signature"], found["evidence"]) == ("slow:in Inflate", "strong")


def test_unknown_metadata_is_dropped_and_only_two_files_are_needed(judge):
    files = package(next(NAMES), from_the_future="secret")
    found = verdict(judge, {name: files[name] for name in (METADATA, TRACE)})
    assert found["evidence"] == "strong" and "from_the_future" not in found["metadata"]
    typed = package(next(NAMES))
    typed[EVENTS] = b"\xef\xbb\xbf" + typed[EVENTS].replace(b"\n", b"\r\n\r\n")
    assert verdict(judge, typed)["duration_ns"] == 30 * MS


def test_a_package_without_a_trace_in_it_is_kept_aside(judge):
    files = package(next(NAMES)) | {TRACE: b"plain words"}
    found = verdict(judge, files)
    assert found["status"] == "rejected" and f"{TRACE}: not a trace" in found["error"]
    assert fetch(judge, f"packages/{found['id']}/trace").body == b"plain words"
    assert "not a trace" in ask(judge, f"packages/{found['id']}/report", expect=422)["error"]


def test_the_default_summary_lists_the_longest_slices(judge):
    summary = verdict(judge, package(next(NAMES)))["summary"]
    assert summary["rows"] == [["Frame", 13, 120, 30], ["DecodeFrame", 13, 107, 29]]


def test_an_apps_sql_and_dictionary_give_metrics_and_grades(judge):
    dictionary = json.loads((ROOT / "examples/player/phases.json").read_text())
    sql = """SELECT 1 AS earlier;
        SELECT COUNT(*) AS slow_frames, 'x' AS word, NULL AS none, 2 AS "odd name"
        FROM slice, incident WHERE name = 'Frame' AND dur > 16e6 AND ts < trigger_ts"""
    settings = dict(summary_sql=sql, dictionary=dictionary)
    judge.new_token("upload", "own")
    assert set_analysis(judge, "own", **settings) == settings == ask(judge, "analysis", app="own")
    found = verdict(judge, package(next(NAMES), package_name="own"))
    means = dict(decode_dur_ms=pytest.approx(107 / 13), decode_max_ms=29)
    assert found["metrics"] == means | dict(earlier=1, slow_frames=3)
    assert found["grades"]["missing_identity"] == 13
    assert found["summary"]["rows"] == [[3, "x", None, 2]]
    assert ask(judge, "percentiles", app="own", metric="slow_frames")["all"]["p50"] == 3
    assert ask(judge, "analysis", app=APP) == dict(summary_sql=None, dictionary=None)


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT id FROM slice UNION ALL SELECT i FROM n)"


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELECT json(name) FROM slice", "malformed JSON"),
        (f"{ENDLESS} SELECT COUNT(*) FROM n", "more than 2 s of CPU time"),
        (f"{ENDLESS} SELECT i FROM n", None),
    ],
)
def test_sql_that_goes_wrong_spoils_only_the_summary(judge, sql, error):
    judge.new_token("upload", "wrong")
    set_analysis(judge, "wrong", summary_sql=sql)
    found = verdict(judge, package(next(NAMES), package_name="wrong"))
    summary = found["summary"]
    assert found["evidence"] == "strong"
    assert error in summary["error"] if error else summary["is_cut"] and len(summary["rows"]) == 100


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        (dict(summary_sql="SELECT nope FROM slice"), "no such column: nope"),
        (dict(summary_sql="ATTACH 'x.db' AS x"), "may not read or write files"),
        (dict(dictionary=dict(name="a")), "dictionary: "),
        (dict(sql="SELECT 1"), "only the text summary_sql"),
    ],
)
def test_bad_settings_are_refused(judge, settings, error):
    judge.new_token("upload", "refused")
    refusal = set_analysis(judge, "refused", 400, **settings)["error"]
    assert error in refusal and "--allow" not in refusal
    assert ask(judge, "analysis", app="refused") == dict(summary_sql=None, dictionary=None)
