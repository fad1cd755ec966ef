"""Rules, through the agent, which applies them as the other fronts do."""

import pytest

from jvm import AGENT, call_tree, instrument, java, read_folder

PUTS = ["put(int)", "put(String,int[])", "put(java.util.Date)", "put(java.sql.Date)"]


@pytest.fixture
def traced(classes, trace, tmp_path):
    def slices(rules, program):
        (tmp_path / "rules").write_text(rules)
        java([classes], f"-javaagent:{AGENT}=rules={tmp_path / 'rules'}", program, trace=trace)
        return [line.strip().removeprefix("Names.") for line in call_tree(trace)]

    return slices


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("include app.Names.put", PUTS),
        ("include app.Names.put(String, int[])", [PUTS[1]]),
        ("include app.Names.put(Date)", PUTS[2:]),
        ("include app.Names.main(String[])\ninclude app.Name", ["main"]),
        ("include app/Names$Nested", ["Names$Nested.run"]),
        ("include @*.Names$Marked", ["get", "Names$Nested.run"]),
        ("exclude @app.Names$Marked\nexclude *.put\ninclude app", ["main", "getDigits"]),
        ("include app.*Size\ninclude-trivial *", ["getSize", "setSize"]),
        ("exclude app.Names.*(*)\nexclude app.*$\ninclude app.Names.get", []),
    ],
)
def test_patterns(rules, expected, traced):
    assert traced(rules, "app.Names") == expected


def test_a_rule_is_found_among_thousands_that_start_alike(traced):
    near = [f"app.Names.{name}"[:size] for name in [*PUTS, "main"] for size in range(30)]
    decoys = [f"include {start}{rest}\n" for start in near for rest in ("!", "~", "*~", "0*")] * 5
    rules = "".join(decoys) + "include app.Names.put(int)\ninclude a*.main"
    assert traced(rules, "app.Names") == ["main", PUTS[0]]


def test_wait_sites_have_rules_of_their_own(traced):
    rules = """include app.Waiting.sleeps
               include app.Waiting.joins
               exclude-wait app.Waiting.sleeps
               include-wait app.Waiting.waits"""
    expected = [*["Main Thread Wait"] * 3, "Waiting.sleeps", "Waiting.joins"]
    assert traced(rules, "app.Waiting") == expected + ["Main Thread Join"] * 3


def test_a_file_from_windows_means_the_same(classes, tmp_path):
    rules = tmp_path / "rules"
    rules.write_bytes(b"\xef\xbb\xbfinclude\tapp.Exits  # why\r\n\r\n# caf\xe9\r\n exclude *.after")
    instrument(classes, tmp_path / "a", "--rules", rules)
    instrument(classes, tmp_path / "b", "--include", "app.Exits", "--exclude=*.after")
    assert read_folder(tmp_path / "a") == read_folder(tmp_path / "b")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"include app\napp.Names\n", "rules:2: unknown rule 'app.Names'"),
        (b"exclude # nothing\n", "rules:1: 'exclude' needs a pattern"),
        ("include app".encode("utf-16"), "rules: not UTF-8"),
    ],
)
def test_a_bad_file_is_refused(content, message, classes, tmp_path):
    (tmp_path / "rules").write_bytes(content)
    done = instrument(classes, tmp_path / "out", "--rules", tmp_path / "rules", status=2)
    assert message in done.stderr
