"""Which runs a comparison uses, and when it has no evidence."""

import random

import pytest
import scenes
from harness import vivace
from runs import MS, app, compare, names, result, trace_of, write, write_runs, write_sides
from traces import chrome


def startup(work, kind="cold", package=scenes.PACKAGE, before=0):
    """The main thread runs throughout."""
    start, end = 10 + before, 50 + before + work
    inside = scenes.call(start + 10, start + 10 + work, scenes.APP, "App.onCreate")
    return (
        scenes.processes(33)
        + scenes.launch(5, end, f"completed-{kind}", package=package)
        + scenes.call(start, end - 20, scenes.APP, "bindApplication", inside)
        + scenes.call(end - 20, end - 10, scenes.APP, "activityStart")
        + scenes.call(end - 10, end - 1, scenes.APP, "activityResume")
        + scenes.call(6, 6 + work * 3, scenes.OTHER, "unrelated")
        + scenes.run(start, end, scenes.APP)
    )


def startups(work, count=5, **options):
    return [startup(work + run % 3, **options) for run in range(count)]


def reasons(found, side):
    return [run["left_out"] for run in found["runs"][side]]


def test_a_slower_startup_is_put_down_to_its_method(tmp_path):
    write(tmp_path / "base", startups(100))
    write(tmp_path / "test", startups(140))
    found = result(tmp_path, "regression")
    (culprit,) = found["regressions"]
    assert (culprit["name"], culprit["cause"]) == ("App.onCreate", "cpu")
    assert (found["process"], found["start_type"]) == (scenes.PACKAGE, "cold")
    assert (found["startup"]["delta_ns"], found["startup"]["trend"]) == (40 * MS, "slower")


def test_a_slower_startup_that_no_method_explains_is_a_regression(tmp_path):
    write(tmp_path / "base", startups(100))
    write(tmp_path / "test", startups(100, before=40))
    assert names(result(tmp_path, "regression")["regressions"]) == ["(startup)"]
    result(tmp_path, "no_regression", "--budget", "startup=+50ms")
    result(tmp_path, "regression", "--budget", "startup=+50ms", "--budget", "startup=180ms")


def test_start_types_are_never_mixed(tmp_path):
    write(tmp_path / "base", startups(100, 4) + startups(20, 6, kind="warm"))
    write(tmp_path / "test", startups(100, 8) + startups(20, 2, kind="warm"))
    found = result(tmp_path, "no_regression")
    assert found["start_type"] == "cold"
    assert reasons(found, "test") == [None] * 8 + ["start_type"] * 2


def test_a_regression_in_the_rarer_start_type_is_found(tmp_path):
    write(tmp_path / "base", startups(100, 6) + startups(20, 4, kind="warm"))
    write(tmp_path / "test", startups(100, 6) + startups(50, 4, kind="warm"))
    assert result(tmp_path, "regression")["start_type"] == "warm"


@pytest.mark.parametrize(
    "test, words",
    [
        (startups(20, kind="warm"), "start types are never mixed"),
        (startups(100, package="com.other"), "shows com.other, not com.example"),
        ([b""] * 3, "the file is empty"),
        ([chrome()] * 3, "no finished slice"),
        ([chrome(dict(ph="B", ts=1, name="a"))] * 3, "no finished slice"),
        ([], "no test traces"),
        (startups(100, 2) + [b""] * 7, "only 2 of 9 test runs"),
    ],
    ids=["warm", "package", "zero bytes", "no events", "no slices", "no files", "mostly empty"],
)
def test_no_evidence(tmp_path, test, words):
    write(tmp_path / "base", startups(100))
    write(tmp_path / "test", test)
    found = result(tmp_path, "no_evidence")
    assert words in found["headline"] and found["regressions"] == []


@pytest.mark.parametrize("empty", ["", "[]", chrome(), '{"traceEvents": [{"na', "# tracer: nop\n"])
def test_an_empty_trace_that_is_named_is_no_evidence_either(tmp_path, empty):
    (tmp_path / "empty").write_text(empty)
    vivace("compare", "--base", tmp_path / "empty", "--test", tmp_path / "empty", status=3)


def test_another_program_is_no_evidence_even_without_names(tmp_path):
    write_sides(tmp_path, app(), [("main", 1, ("mix", 300), ("play", 30), ("seek", 3))])
    assert set(reasons(result(tmp_path, "no_evidence"), "test")) == {"wrong_app"}


def test_a_missing_process_is_no_evidence(tmp_path):
    write_sides(tmp_path, app(), app(), process="player")
    assert "nearest are player" in result(tmp_path, "no_evidence", "--process", "playr")["headline"]


@pytest.mark.parametrize(
    "base, test, options",
    [
        ("./old", "./new", []),
        ("com.example", "com.example.debug", []),
        (None, "app", []),
        ("com.a.free", "com.a.paid", ["--process", "com.a.free", "--test-process", "com.a.paid"]),
    ],
)
def test_builds_may_have_different_process_names(tmp_path, base, test, options):
    write_runs(tmp_path / "base", app(), process=base)
    write_runs(tmp_path / "test", app(parse=30), process=test)
    assert names(result(tmp_path, "regression", *options)["regressions"]) == ["parse"]


def test_an_app_that_stops_early_is_no_evidence(tmp_path):
    write_sides(tmp_path, app(), [("main", 5, ("load", 3))])
    assert "stop early" in result(tmp_path, "no_evidence")["headline"]


@pytest.mark.parametrize("cut_sides", [["test"], ["base", "test"]])
def test_cut_off_traces_are_no_evidence(tmp_path, cut_sides):
    write_sides(tmp_path, app(), app(), count=3)
    for path in [path for side in cut_sides for path in (tmp_path / side).iterdir()]:
        path.write_bytes(path.read_bytes()[:-333])
    assert set(reasons(result(tmp_path, "no_evidence"), "test")) == {"damaged"}


def test_a_few_bad_runs_do_not_lose_the_others(tmp_path):
    write_sides(tmp_path, app(), app(parse=30))
    bad = [b"", trace_of(app())[:500], trace_of([("other", 5)]), "notes, not a trace"]
    write(tmp_path / "test", bad)
    found = result(tmp_path, "regression")
    assert reasons(found, "test")[10:] == ["empty", "damaged", "wrong_app", "unreadable"]
    assert found["used"] == {"base": 10, "test": 10}
    assert "10.trace" in found["notes"][0]


def test_a_file_named_twice_is_one_run(tmp_path):
    write_sides(tmp_path, app(), app(parse=22), count=1)
    base, test = [tmp_path / "base/0.trace"] * 5, [tmp_path / "test/0.trace"] * 5
    assert "1 base and 1 test run" in vivace("compare", "--base", *base, "--test", *test).stdout


def test_names_that_differ_in_every_run_are_one_row(tmp_path):
    rng = random.Random(1)
    for side in "base", "test":
        runs = [app(*((f"x{rng.random()}", 0.01) for _ in range(50))) for _ in range(5)]
        write(tmp_path / side, map(trace_of, runs))
    assert len(result(tmp_path, "no_regression")["methods"]) == 13


def test_times_near_the_limit_do_not_overflow(tmp_path):
    for side, dur in ("base", 1), ("test", 4 * 10**15):
        events = [dict(ph="X", tid=t, name=n, ts=0, dur=dur) for t in range(4) for n in "abcdef"]
        write(tmp_path / side, [chrome(*events)] * 3)
    for form in "text", "json", "markdown", "junit", "csv":
        compare(tmp_path, "--format", form, "--budget", "*=+10%", "--budget", "f=1s", status=1)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("--base base", "needs --base and --test"),
        ("--base --test test", "--base needs at least one trace"),
        ("--base base --test nowhere", "nowhere: No such file"),
        ("--base base --test notes", "notes: not a trace"),
        ("base --test test", "base must follow --base or --test"),
        ("--base base --test test --min-effect 5", "needs one of the units"),
        ("--base base --test test --budget parse", "not NAME=LIMIT"),
        ("--base base --test test --format yaml", "'yaml' is none of"),
        ("--base base --test test --csv nowhere/a.csv", "nowhere/a.csv"),
    ],
)
def test_bad_usage(tmp_path, arguments, words):
    write_sides(tmp_path, app(), app(), count=1)
    (tmp_path / "notes").write_text("hello")
    assert words in vivace("compare", *arguments.split(), cwd=tmp_path, status=2).stderr
