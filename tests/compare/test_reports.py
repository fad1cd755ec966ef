"""Each form of the report tells the same, and names stay text in all of them."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from runs import MS, app, compare, names, write, write_sides

NAMES = [
    "=HYPERLINK(A1)",
    " @SUM(1)",
    '-1+2,"x"',
    "<img src=x onerror=alert(1)> & ]]>",
    "a|b\\|c `d` ``e``",
    "[x](https://example.com) *y* @team www.example.com",
    "bell\x07 \x1b[31m\nline\x00\ttab \uffff",
    "{name} %s%n é 名",
]
PRINTABLE = [*NAMES[:6], "bell\\x07 \\x1b[31m\\x0aline\\x00\\x09tab \uffff", NAMES[7]]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    write_sides(folder, app(), app(parse=25, draw=20), noise=0)
    return folder


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """The names regress, each less than the one before."""
    folder = tmp_path_factory.mktemp("hostile")
    steady = [(f"steady{n}", 5) for n in range(20)]
    base = [(NAMES[3] + "!", 1, *steady, *((name, 10) for name in NAMES))]
    test = [(NAMES[3] + "!", 1, *steady, *((name, 90 - 5 * n) for n, name in enumerate(NAMES)))]
    write_sides(folder, base, test, count=3, noise=0, process=NAMES[5])
    return folder


def report(folder, form, *options, status=1):
    return compare(folder, "--format", form, *options, status=status).stdout


def test_text_begins_with_the_verdict(plain):
    text = report(plain, "text")
    assert text.startswith("Regression: parse is 5.0 ms slower (+25%).\n10 base and 10 test runs")
    assert "path: main > load > parse" in text
    assert text.index("Regressions") < text.index("Improvements") < text.index("draw")


def test_one_command_writes_every_form(plain, tmp_path):
    forms = ["json", "markdown", "junit", "csv"]
    compare(plain, *(f"--{form}={tmp_path / form}" for form in forms), status=1)
    for form in forms:
        assert (tmp_path / form).read_text() == report(plain, form)


def test_junit_counts_its_cases(plain):
    budgets = ["--budget=draw=1s", "--budget=load=1ms", "--budget=none=1s"]
    (suite,) = ElementTree.fromstring(report(plain, "junit", *budgets))
    outcomes = [(case.get("name"), case[0].tag) for case in suite]
    assert outcomes == [
        *[(name, "failure") for name in ("verdict", "parse", "load")],
        *[("draw", "system-out"), ("load", "failure"), ("none", "error")],
    ]
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["6", "4", "1"]


def test_no_evidence_is_an_error_in_junit_and_first_in_markdown(tmp_path):
    write(tmp_path / "base", [b""])
    write(tmp_path / "test", [b""])
    assert ElementTree.fromstring(report(tmp_path, "junit", status=3)).find(".//error") is not None
    assert report(tmp_path, "markdown", status=3).startswith("### No evidence")


def test_csv_has_every_method(plain):
    rows = list(csv.DictReader(io.StringIO(report(plain, "csv"))))
    assert (len(rows), rows[0]["name"], rows[-1]["name"]) == (12, "parse", "draw")
    assert (rows[-1]["self_delta_ns"], rows[-1]["cpu_delta_ns"]) == (str(-10 * MS), "")


def test_names_in_json_are_exact(hostile):
    assert names(json.loads(report(hostile, "json"))["regressions"]) == NAMES


def test_names_cannot_steer_a_terminal(hostile):
    text = report(hostile, "text")
    assert all(name in text for name in PRINTABLE)
    assert not any(letter < " " for letter in text.replace("\n", ""))


def test_names_in_junit_are_text(hostile):
    cases = ElementTree.fromstring(report(hostile, "junit")).iter("testcase")
    expected = [name.replace("\uffff", "\\uffff") for name in PRINTABLE]
    assert [case.get("name") for case in cases][1:] == expected


def test_names_in_csv_are_no_formulas(hostile):
    rows = list(csv.DictReader(io.StringIO(report(hostile, "csv"))))
    assert [row["name"] for row in rows[:8]] == ["'" + name for name in NAMES[:3]] + PRINTABLE[3:]


def test_names_in_markdown_are_no_markup(hostile):
    markdown = report(hostile, "markdown", *(f"--budget={name}=1ms" for name in NAMES[:6]))
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    spans = [span for block in blocks for span in block.children or []]
    assert sum(block.type == "tr_open" for block in blocks) == 1 + len(NAMES)
    assert {span.content for span in spans if span.type == "html_inline"} == {"<!---->"}
    allowed = {"text", "code_inline", "html_inline", "strong_open", "strong_close"}
    assert {span.type for span in spans} <= allowed
    code = [span.content for span in spans if span.type == "code_inline"][: len(NAMES)]
    assert code == [name.replace("\\|", "\\ |") for name in PRINTABLE]
    for span in spans:
        live = ["@team", "https://", "www.example"]
        assert span.type != "text" or not any(each in span.content for each in live)


def test_markdown_fits_a_comment_however_much_regressed(tmp_path):
    def calls(time):
        return [(f"{'名<' * 90}_{n}", time if n % 2 else 10) for n in range(2000)]

    write_sides(tmp_path, calls(10), calls(20), count=3, noise=0)
    markdown = report(tmp_path, "markdown", "--top", 0)
    assert len(markdown) < 65536 and "And 985 more." in markdown
