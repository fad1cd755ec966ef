"""The file that --html writes, without a browser."""

import json

import pytest
from harness import vivace
from pages import data_of, flat_trace, hostile, slow_start, write_page, write_runs
from scenes import APP, MS, analyze, call, launch, processes, result

PRUNED = 4


def weights(tree, side, key="wall_ns"):
    names = [tree["names"][name] for name in tree["name"]]
    return dict(zip(names, tree["sides"][side][key], strict=True))


def test_the_page_holds_the_json_report_and_the_text_is_still_printed(tmp_path):
    path = tmp_path / "report.html"
    assert analyze(slow_start(), "--html", path).stdout == analyze(slow_start()).stdout
    options = ["--process", "com.example", "--top", 3]
    assert data_of(write_page(tmp_path, slow_start(), *options))["report"] == result(
        slow_start(), *options
    )


def test_the_second_side_is_clipped_to_the_startup(tmp_path):
    across = call(190, 260, APP, "across", call(195, 200, APP, "in"), call(220, 230, APP, "out"))
    before = call(1, 15, APP, "before", call(2, 4, APP, "early"))
    trace = processes(33) + launch(10, 210) + before + across
    tree = data_of(write_page(tmp_path, trace))["tree"]
    names = ["before", "early", "across", "in", "out"]
    assert [weights(tree, 0)[name] / MS for name in names] == [14, 2, 70, 5, 10]
    assert [weights(tree, 1)[name] / MS for name in names] == [5, 0, 20, 5, 0]
    assert tree["cpu_source"] is None
    assert weights(tree, 0, "unseen_ns") == weights(tree, 0)


def test_no_name_can_end_the_data(tmp_path):
    text = write_page(tmp_path, hostile()).read_text()
    assert text.count("</script") == text.count("<script") == 2
    assert "<!--" not in text and "<img" not in text and "\u202e" not in text


@pytest.mark.parametrize("padding", ["", "<" * 400])
def test_the_lightest_paths_are_pruned_and_totals_stay(tmp_path, padding):
    count = 5000 if padding else 40000
    names = [f"m{n}{padding}" for n in range(count)]
    path = write_page(tmp_path, flat_trace(names, lambda n: n + 1))
    assert path.stat().st_size < 5 * 10**6
    tree = data_of(path)["tree"]
    wall = tree["sides"][0]["wall_ns"]
    [rest] = [node for node, kind in enumerate(tree["kind"]) if kind == PRUNED]
    dropped = tree["pruned_paths"]
    assert 0 < dropped < count
    assert wall[rest] == dropped * (dropped + 1) // 2 * 1000
    assert tree["sides"][0]["calls"][rest] == dropped
    assert wall[0] == (count * (count + 1) // 2 + 5) * 1000


def test_a_huge_name_is_cut_between_characters(tmp_path):
    path = write_page(tmp_path, flat_trace(['é"\x01😀' * 200000], lambda _: 50000))
    assert path.stat().st_size < 200_000
    assert data_of(path)["report"]["methods"][1]["name"].endswith("...")


def test_only_the_longest_of_many_startups_are_kept(tmp_path):
    launches = b"".join(launch(n * 1000, n * 1000 + n, number=n) for n in range(1, 251))
    data = data_of(write_page(tmp_path, processes(33) + launches))
    assert [row["dur_ns"] // MS for row in data["report"]["startups"]] == list(range(250, 50, -1))
    assert data["startups_left_out"] == 50


def test_a_trace_is_never_overwritten(tmp_path):
    first, second = tmp_path / "a.html", tmp_path / "b.pftrace"
    for path in first, second:
        path.write_bytes(hostile())
    sides = ["--base", second, "--test", second]
    for command in (
        ["analyze", "--html", first, second],
        ["analyze", "--html", first, first],
        ["compare", *sides, "--html", first],
        ["compare", *sides, "--json", first],
    ):
        assert "is a trace" in vivace(*command, status=2).stderr
        assert first.read_bytes() == hostile()


def test_any_report_is_overwritten(tmp_path):
    trace, path = tmp_path / "a.pftrace", tmp_path / "report"
    trace.write_bytes(hostile())
    for form in "html", "json", "markdown", "junit", "csv":
        vivace("compare", "--base", trace, "--test", trace, f"--{form}", path)
    vivace("analyze", trace, "--html", path)
    assert data_of(path)["title"] == "a.pftrace"


def test_a_comparison_draws_the_median_of_each_path(tmp_path):
    sides = write_runs(tmp_path)
    path = tmp_path / "report.html"
    printed = vivace("compare", *sides, "--html", path, "--format", "json", status=1).stdout
    data = data_of(path)
    assert data["report"] == json.loads(printed)
    for key in "wall_ns", "cpu_ns":
        assert [weights(data["tree"], side, key)["Config.parse"] / MS for side in (0, 1)] == [
            20,
            35,
        ]
    assert [weights(data["tree"], side)["Old.cleanup"] / MS for side in (0, 1)] == [6, 0]
    assert [weights(data["tree"], side, "calls")["App.start"] for side in (0, 1)] == [1, 1]


@pytest.mark.parametrize(
    "path, message",
    [("missing/r.html", "No such file"), ("/dev/full", "No space left"), (".", "Is a directory")],
)
def test_a_failure_to_write_is_reported(tmp_path, path, message):
    assert message in analyze(slow_start(), "--html", tmp_path / path, status=2).stderr


def test_among_very_many_paths_one_of_many_short_calls_is_kept(tmp_path):
    names = [f"m{n}" for n in range(130_000)] + ["late"] * 1000
    tree = data_of(
        write_page(tmp_path, flat_trace(names, lambda n: 1 if n >= 130_000 else 10 + n % 500))
    )["tree"]
    wall = weights(tree, 0)
    assert wall["late"] == 1000 * 1000 and wall["m499"] == wall["m129999"] == 509_000
    assert wall["caller"] == sum(tree["sides"][0]["wall_ns"][4:]) + 5000
    assert 80_000 < tree["pruned_paths"] <= 100_003
