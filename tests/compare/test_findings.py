"""What a comparison finds, and what it leaves alone."""

import importlib.util
import json
import random
import subprocess

import pytest
from harness import RELEASE, ROOT
from runs import MS, app, names, result, trace_of, write, write_runs, write_sides


def test_the_culprit_comes_first_and_its_callers_not_at_all(tmp_path):
    write_sides(tmp_path, app(), app(parse=25))
    (found,) = result(tmp_path, "regression")["regressions"]
    assert (found["name"], found["path"]) == ("parse", ["main", "load"])
    assert 4 * MS < found["low_ns"] < found["delta_ns"] < found["high_ns"] < 6 * MS
    assert found["delta_ns"] == pytest.approx(5 * MS, rel=0.1)
    assert len(found["changes"]["self"]["samples"]["test"]) == 10
    assert found["changes"]["cpu"] is None


def test_the_worst_comes_first_and_improvements_are_listed(tmp_path):
    write_sides(tmp_path, app(), app(parse=25, step0=14, draw=20))
    found = result(tmp_path, "regression")
    assert names(found["regressions"]) == ["step0", "parse"]
    assert names(found["improvements"]) == ["draw"]


def test_the_path_is_the_one_that_changed(tmp_path):
    def calls(late):
        return [("main", 1, ("early", 1, ("read", 50)), ("late", 1, ("read", late)))]

    write_sides(tmp_path, calls(5), calls(20))
    assert result(tmp_path, "regression")["regressions"][0]["path"] == ["main", "late"]


def test_a_change_below_the_minimum_effect_is_none(tmp_path):
    write_sides(tmp_path, app(), app(draw=31.2, step0=4.8), noise=0.002)
    result(tmp_path, "no_regression")
    assert names(result(tmp_path, "regression", "--min-effect", "2%")["regressions"]) == ["draw"]
    assert names(result(tmp_path, "regression", "--min-effect=.5ms")["regressions"]) == ["step0"]


def test_a_short_program_has_a_smaller_minimum(tmp_path):
    write_sides(tmp_path, app(), app(parse=30), scale=0.02)
    assert names(result(tmp_path, "regression")["regressions"]) == ["parse"]


@pytest.mark.parametrize(
    "slower, cause",
    [([(30, 5)], "cpu"), ([(20, 15)], "waiting"), ([(20, 5), (20, 5)], "calls")],
)
def test_the_cause_is_told(tmp_path, slower, cause):
    base, test = ([("main", (1, 0), *(("work", t) for t in ts))] for ts in ([(20, 5)], slower))
    write_sides(tmp_path, base, test)
    (found,) = result(tmp_path, "regression")["regressions"]
    assert (found["name"], found["cause"]) == ("work", cause)


def test_work_that_waits_for_a_busy_cpu_is_still_work(tmp_path):
    write_sides(tmp_path, [("work", (20, 100))], [("work", (30, 150))])
    assert result(tmp_path, "regression")["regressions"][0]["cause"] == "cpu"


def test_cpu_time_proves_what_a_busy_machine_hides(tmp_path):
    rng = random.Random(1)
    for side, cpu in ("base", 20), ("test", 25):
        runs = [[("work", (cpu, rng.uniform(0, 60)))] for _ in range(10)]
        write(tmp_path / side, [trace_of(run, rng) for run in runs])
    (found,) = result(tmp_path, "regression")["regressions"]
    assert found["measure"] == "self_cpu"
    assert found["delta_ns"] == pytest.approx(5 * MS, rel=0.15)


def test_work_in_place_of_waiting_is_no_regression(tmp_path):
    write_sides(tmp_path, [("work", (10, 20))], [("work", (20, 10))])
    result(tmp_path, "no_regression")


@pytest.mark.parametrize("wait", ["Main Thread Sleep", "monitor contention with owner a (12) at b"])
def test_a_wait_counts_for_the_method_that_made_it(tmp_path, wait):
    write_sides(tmp_path, app(("fetch", 1, (wait, 10))), app(("fetch", 1, (wait, 30))))
    (found,) = result(tmp_path, "regression")["regressions"]
    assert (found["name"], found["cause"]) == ("fetch", "waiting")


def test_who_waits_for_the_culprit_comes_after_it(tmp_path):
    for side, download, wait in ("base", 40, 40), ("test", 60, 62):
        calls = app(("await", 1, ("Main Thread Wait", wait)))
        write_runs(tmp_path / side, calls, worker=[("download", download)], noise=0.005)
    assert names(result(tmp_path, "regression")["regressions"]) == ["download", "await"]


def test_who_keeps_busy_until_the_culprit_is_done_comes_after_it(tmp_path):
    for side, parse, spin in ("base", 20, 118), ("test", 50, 152):
        write_runs(tmp_path / side, app(parse=parse), worker=[("spin", spin)], noise=0.005)
    assert names(result(tmp_path, "regression")["regressions"]) == ["parse", "spin"]


def test_many_small_increases_add_up_in_their_caller(tmp_path):
    def calls(each):
        parts = [(f"part{n}", each) for n in range(20)]
        return app(("inflate", 1, *parts), *((f"other{n}", 3) for n in range(60)))

    write_sides(tmp_path, calls(1), calls(1.6))
    (found,) = result(tmp_path, "regression")["regressions"]
    assert (found["name"], found["measure"], found["cause"]) == ("inflate", "wall", "callees")


def test_new_and_vanished_methods(tmp_path):
    write_sides(tmp_path, app(("old", 4)), app(("fresh", 15), ("tiny", 0.01)))
    found = result(tmp_path, "regression")
    assert [(row["name"], row["cause"]) for row in found["regressions"]] == [("fresh", "new")]
    assert names(found["new_methods"]) == ["fresh", "tiny"]
    assert names(found["vanished_methods"]) == ["old"]


@pytest.mark.parametrize("after", [("renamed", 20), ("old", 5, ("extracted", 15))])
def test_renaming_or_extracting_makes_nothing_slower(tmp_path, after):
    write_sides(tmp_path, app(("old", 20)), app(after))
    assert result(tmp_path, "no_regression")["new_methods"][0]["trend"] == "moved"


def test_a_lone_number_does_not_split_a_method_but_digits_in_a_name_do(tmp_path):
    for side, slower in ("base", 0), ("test", 10):
        runs = [
            [(f"Choreographer#doFrame {n + slower}", 10 + slower), (f"job#{n} of x", 5)]
            + [("sha1", 10), ("sha256", 10 + 2 * slower)]
            for n in range(5)
        ]
        write(tmp_path / side, map(trace_of, runs))
    found = result(tmp_path, "regression")
    assert names(found["regressions"]) == ["sha256", "Choreographer#doFrame"]
    assert sorted(names(found["methods"]))[1:] == ["job#N of x", "sha1", "sha256"]


@pytest.mark.parametrize(
    "scale, options, regressions",
    [(1.11, [], []), (1.11, ["--interleaved"], ["(whole run)"]), (1.6, [], ["(whole run)"])],
)
def test_a_shift_of_the_whole_run_is_reported_once(tmp_path, scale, options, regressions):
    write_runs(tmp_path / "base", app())
    write_runs(tmp_path / "test", app(), scale=scale)
    found = result(tmp_path, "regression" if regressions else "no_regression", *options)
    assert names(found["regressions"]) == regressions
    assert found["shift"]["test_ns"] / found["shift"]["base_ns"] == pytest.approx(scale, rel=0.02)
    assert "whole run" in found["headline"]


@pytest.mark.parametrize("scale", [0.87, 1.15])
def test_a_regression_shows_through_a_shift(tmp_path, scale):
    write_runs(tmp_path / "base", app())
    write_runs(tmp_path / "test", app(parse=26), scale=scale)
    (found,) = result(tmp_path, "regression")["regressions"]
    assert found["name"] == "parse"
    assert found["delta_ns"] == pytest.approx(6 * MS, rel=0.15)


def test_a_sleep_is_not_blamed_when_the_rest_gets_faster(tmp_path):
    write_runs(tmp_path / "base", app(("sleep", 100)))
    write_runs(tmp_path / "test", app(("sleep", 125)), scale=0.8)
    result(tmp_path, "no_regression")


def test_a_slower_majority_is_no_shift(tmp_path):
    base = [(name, 20) for name in "abcde"]
    write_sides(tmp_path, base, [(name, 24 if name in "abc" else 20) for name in "abcde"])
    found = result(tmp_path, "regression")
    assert (sorted(names(found["regressions"])), found["shift"]) == (["a", "b", "c"], None)


def test_one_bad_run_neither_raises_nor_hides_an_alarm(tmp_path):
    write_sides(tmp_path, app(), app(parse=25), count=9)
    write(tmp_path / "base", [trace_of(app(parse=200))])
    write(tmp_path / "test", [trace_of(app(draw=900))])
    assert names(result(tmp_path, "regression")["regressions"]) == ["parse"]


def test_one_against_one_goes_by_thresholds_and_says_so(tmp_path):
    write_sides(tmp_path, app(), app(parse=30, draw=33), count=1)
    found = result(tmp_path, "regression")
    assert names(found["regressions"]) == ["parse"]
    assert found["by_thresholds"] and found["regressions"][0]["low_ns"] is None
    assert "weak" in found["headline"] and "weak" in found["notes"][0]


@pytest.mark.parametrize("times", [[30, 60, 100, 300, 900, 2000, 40, 35], range(40, 200, 20)])
def test_a_slowdown_that_varies_widely_does_not_hide_in_its_own_spread(tmp_path, times):
    write_runs(tmp_path / "base", app(), count=8)
    rng = random.Random(1)
    write(tmp_path / "test", [trace_of(app(parse=time), rng) for time in times])
    (found,) = result(tmp_path, "regression", "--budget", "parse=+10%")["regressions"]
    assert found["name"] == "parse" and found["over_budget"] and found["low_ns"] > 5 * MS


def test_an_unproven_doubling_is_a_suspect(tmp_path):
    write_runs(tmp_path / "base", app(), count=8)
    write_runs(tmp_path / "test", app(), count=5)
    write_runs(tmp_path / "test", app(parse=200), count=3)
    assert names(result(tmp_path, "no_regression")["suspects"]) == ["parse"]


def test_one_spike_in_three_runs_is_no_suspect(tmp_path):
    write_runs(tmp_path / "base", app(), count=3)
    write_runs(tmp_path / "test", app(), count=2)
    write_runs(tmp_path / "test", app(parse=200), count=1)
    assert result(tmp_path, "no_regression")["suspects"] == []


def test_names_that_vary_are_compared_together(tmp_path):
    rng = random.Random(1)
    for side, time in ("base", 20), ("test", 120):
        write(tmp_path / side, [trace_of(app((f"{side}_{n}", time)), rng) for n in range(8)])
    (found,) = result(tmp_path, "regression")["regressions"]
    assert found["name"] == "(names that vary)" and "one of them is 'test_" in found["text"]
    assert found["delta_ns"] == pytest.approx(100 * MS, rel=0.05)


def left_open(calls, opened, ms, tid=1):
    """Runs in which calls begin after all the others, and the trace ends that much later."""
    rng = random.Random(ms)
    more = [dict(ph="B", name=name, pid=1, tid=tid, ts=10**6) for name in opened]
    more.append(dict(ph="i", name="end", pid=1, tid=3, ts=10**6 + ms * 1000))
    traces = [json.loads(trace_of(calls, rng))["traceEvents"] for _ in range(8)]
    return [json.dumps(events + more) for events in traces]


@pytest.mark.parametrize(
    "opened, culprit",
    [(["save"], "save"), (["save", "Main Thread Wait"], "save"), (["save", "flush"], "flush")],
)
def test_a_call_that_no_longer_ends_is_a_regression(tmp_path, opened, culprit):
    write_runs(tmp_path / "base", app() + [("save", 20)])
    write(tmp_path / "test", left_open(app(), opened, 9000))
    found = result(tmp_path, "regression", "--budget", "save=25ms")
    worst = found["regressions"][0]
    assert (worst["name"], worst["test_ns"]) == (culprit, pytest.approx(9000 * MS, rel=0.02))
    assert "never ends" in worst["text"] and found["budgets"][0]["exceeded"]
    assert found["improvements"] == []


def test_mending_a_hang_is_an_improvement(tmp_path):
    write(tmp_path / "base", left_open(app(), ["save"], 9000))
    write_runs(tmp_path / "test", app() + [("save", 20)])
    assert names(result(tmp_path, "no_regression")["improvements"]) == ["save"]


@pytest.mark.parametrize("in_base, tid", [(["loop"], 1), ([], 2)])
def test_a_loop_is_no_hang(tmp_path, in_base, tid):
    write(tmp_path / "base", left_open(app(), in_base, 1000, tid))
    write(tmp_path / "test", left_open(app(), ["loop"], 9000, tid))
    assert "loop" not in names(result(tmp_path, "no_regression")["methods"])


def test_a_new_loop_around_the_same_work_is_no_hang(tmp_path):
    rng, loop = random.Random(1), dict(ph="B", name="loop", pid=1, tid=1, ts=-1)
    end = dict(ph="i", name="end", pid=1, tid=3, ts=1_200_000)
    for side, more in ("base", [end]), ("test", [loop, end]):
        runs = [json.loads(trace_of(app(("frame", 700)), rng))["traceEvents"] for _ in range(8)]
        write(tmp_path / side, [json.dumps(more + events) for events in runs])
    assert "loop" not in names(result(tmp_path, "no_regression")["methods"])


def test_a_trace_that_ends_inside_one_of_many_calls_raises_no_suspicion(tmp_path):
    calls = app() + [("frame", 10)] * 20
    write_runs(tmp_path / "base", calls)
    write(tmp_path / "test", left_open(calls, ["frame"], 2))
    assert result(tmp_path, "no_regression")["suspects"] == []


def simulated_culprits(folder, count, slower, **noise):
    spec = importlib.util.spec_from_file_location("sim", ROOT / "bench/compare/simulation.py")
    simulation = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(simulation)
    for seed in range(count):
        sides = simulation.write_sides(folder, seed, simulation.Noise(**noise), slower, methods=200)
        command = [RELEASE / "vivace", "compare", *sides, "--format", "json", "--top", "1"]
        found = json.loads(subprocess.run(command, capture_output=True).stdout)
        assert found["verdict"] != "no_evidence"
        yield names(found["regressions"])


def test_equal_builds_rarely_raise_an_alarm_though_the_machine_drifts(tmp_path):
    alarms = list(simulated_culprits(tmp_path, 100, 1, batch=0.15, uneven=True))
    assert alarms.count([]) >= 99


def test_a_quarter_more_in_20_ms_ranks_first(tmp_path):
    assert list(simulated_culprits(tmp_path, 60, 1.25)).count(["com.example.Culprit.run"]) >= 57
