"""The file that --html writes, without a browser."""

import pytest
from harness import vivace
from pages import data_of, flat_trace, hostile, slow_start, write_page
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
    first, second, systrace = tmp_path / "a.pftrace", tmp_path / "b.pftrace", tmp_path / "c.html"
    for path in first, second, systrace:
        path.write_bytes(slow_start())
    assert "is not a report" in vivace("analyze", "--html", first, second, status=2).stderr
    assert "the trace itself" in vivace("analyze", "--html", systrace, systrace, status=2).stderr
    assert first.read_bytes() == systrace.read_bytes() == slow_start()
    for _ in range(2):
        vivace("analyze", first, "--html", tmp_path / "report")
    assert data_of(tmp_path / "report")["title"] == "a.pftrace"


@pytest.mark.parametrize(
    "path, message",
    [("missing/r.html", "No such file"), ("/dev/full", "No space left"), (".", "Is a directory")],
)
def test_a_failure_to_write_is_reported(tmp_path, path, message):
    assert message in analyze(slow_start(), "--html", tmp_path / path, status=2).stderr
