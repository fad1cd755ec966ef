"""vivace query: statements, output formats and errors."""

import json
import random

import pytest
from harness import query, vivace
from sql_traces import APP

VALUES = "SELECT -12 AS i, 2.5 AS r, 'say \"é\"' AS [t\"], NULL AS n, x'01ff' AS b"


def run(*arguments, **options):
    return vivace("query", "-", *arguments, input=APP.encode(), **options)


def error_of(sql):
    done = run(sql, status=2)
    assert done.stdout == ""
    return done.stderr.splitlines()


def test_csv():
    assert run(VALUES).stdout.splitlines() == [
        '"i","r","t""","n","b"',
        '-12,2.500000,"say ""é""","[NULL]","<raw bytes>"',
    ]


def test_csv_numbers_are_as_printf_writes_them():
    dice = random.Random(1)
    fractions = [(dice.randint(-(2**53), 2**53), dice.randint(0, 62)) for _ in range(1000)]
    fractions += [(n, shift) for n in (0, 1, -1, 3, 5, 2**40 - 1) for shift in (0, 7, 20, 21, 40)]
    rows = ",".join(f"({n},{shift})" for n, shift in fractions)
    sql = f"SELECT column1, column1 * 1.0 / (1 << column2) FROM (VALUES {rows})"
    assert run(sql).stdout.splitlines()[1:] == [f"{n},{n / 2**s:f}" for n, s in fractions]
    assert query(APP, "SELECT 1 << 63, ~(1 << 63), 10, 100") == [(-(2**63), 2**63 - 1, 10, 100)]


def test_rounding_does_not_depend_on_the_version_of_sqlite():
    formats = "printf('%.9g|%%|%5s|%*.*f|%.1e', 4294967295.0, 'a', 5, 1, 0.15, -125)"
    assert query(APP, f"SELECT {formats}") == [("4.2949673e+09|%|    a|  0.1|-1.3e+02",)]
    rounded = "SELECT round(2.675, 2), round(0.125, 2), round(-2.5), round(NULL), round('7.26', 1)"
    assert query(APP, rounded) == [(2.67, 0.13, -3.0, None, 7.3)]


def test_json():
    output = run("--format", "json", VALUES + ", 3 AS i; SELECT 1 WHERE 0").stdout
    first, end = json.JSONDecoder().raw_decode(output)
    assert first == [{"i": -12, "r": 2.5, 't"': 'say "é"', "n": None, "b": "01FF", "i:2": 3}]
    assert json.loads(output[end:]) == []


def test_table_aligns_and_keeps_control_characters_off_the_terminal():
    sql = "SELECT '日本' AS name, 5 AS n UNION ALL SELECT char(27) || 'c', 1000"
    assert run("--format=table", sql).stdout.splitlines() == [
        "name      n",
        "-----  ----",
        "日本      5",
        "\\x1bc  1000",
    ]


@pytest.mark.parametrize("style, extra_lines", [("csv", 1), ("table", 2), ("json", 2)])
def test_long_results_are_whole(style, extra_lines):
    sql = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 30000) SELECT i FROM n"
    assert len(run("--format", style, sql).stdout.splitlines()) == 30000 + extra_lines


def test_each_result_is_printed():
    sql = "-- first\nSELECT ';' AS a;; CREATE TABLE t(b); SELECT * FROM t; /* ; */ SELECT 2 AS c --"
    assert run(sql).stdout == '"a"\n";"\n\n"b"\n\n"c"\n2\n'


def test_a_file_from_windows_reads_like_any_other(tmp_path):
    sql = "INCLUDE PERFETTO MODULE time.conversion;\n-- é\nSELECT 'a\nb', time_to_us(\n2000)\n"
    path = tmp_path / "my requête.sql"
    path.write_bytes(sql.replace("\n", "\r\n").encode("utf-8-sig"))
    assert run("-f", path).stdout == run(sql).stdout
    path.write_bytes(b"-- old Mac\rSELECT 1 AS n\r")
    assert run("-f", path).stdout == '"n"\n1\n'
    path.write_bytes(sql.encode("utf-16"))
    assert "save it as UTF-8" in run("-f", path, status=2).stderr


def test_the_forms_and_flags_of_perfetto(tmp_path):
    trace, times = tmp_path / "app.json", tmp_path / "times"
    trace.write_text(APP)
    flags = ["-W", "--full-sort", "--no-ftrace-raw", "--perf-file", times]
    assert vivace("query", *flags, trace, input=b"SELECT 1 AS n").stdout == '"n"\n1\n'
    assert [part.isdigit() for part in times.read_text().split(",")] == [True, True]
    done = vivace("query", "-i", trace, "CREATE VIEW v AS SELECT 2 AS n", input=b"SELECT * FROM v")
    assert done.stdout == '"n"\n2\n'


def test_no_break_spaces_are_spaces_outside_quotes():
    assert query(APP, "SELECT\xa0'a\xa0b'\n\xa0\xa0FROM trace_bounds") == [("a\xa0b",)]


def test_an_unknown_table_names_its_module():
    assert error_of("SELECT thread_slice.name\n\tFROM thread_slice") == [
        "vivace: SQL:2:7: no such table: thread_slice",
        "   FROM thread_slice",
        "        ^",
        "hint: add INCLUDE PERFETTO MODULE slices.with_context;",
    ]


@pytest.mark.parametrize(
    "sql, cause, at, hint",
    [
        ("SELECT 'é', nope FROM slice", "no such column: nope", "nope", None),
        ("SELECT time_to_ms(1)", "no such function", "time_to_ms", "MODULE time.conversion"),
        ("SELECT * FROM slcie", "no such table", "slcie", "did you mean slice?"),
        ("INCLUDE PERFETTO MODULE slice.cputime", "no such module", "slice.", "slices.cpu_time?"),
        ("INCLUDE MODULE a", "expected PERFETTO MODULE", "MODULE", None),
        ("INCLUDE PERFETTO MODULE android.binder SELECT 1", "a semicolon", "SELECT", None),
        ("CREATE TABLE t(a); SELECT abs(1 << 63)", "integer overflow", "SELECT", None),
        ("SELECT sum(1 << 62) FROM slice GROUP BY ts / 1e99 > 1", "overflow", "SELECT", None),
        ("SELECT " + "1 + " * 200 + "nope", "no such column", "nope", None),
        ("SELECT EXTRACT_ARG('a', 1)", "takes an arg_set_id", "SELECT", None),
        ("CREATE PERFETTO FUNCTION f(a) RETURNS LONG AS SELECT 1", "expected a type", ")", None),
        ("CREATE PERFETTO FUNCTION f() RETURNS LONG AS SELECT $a", "parameter $a", "SELECT", None),
    ],
)
def test_errors_point_at_their_cause(sql, cause, at, hint):
    message, line, caret, *rest = error_of(sql)
    assert cause in message
    assert line[caret.index("^") :].startswith(at)
    assert hint in rest[0] if hint else not rest


def test_functions():
    definitions = """
        CREATE PERFETTO FUNCTION sum_to(n LONG) RETURNS LONG AS SELECT 0;
        CREATE OR REPLACE PERFETTO FUNCTION sum_to(n LONG) RETURNS LONG AS
          SELECT iif($n, $n + sum_to($n - 1), 0);
        CREATE PERFETTO FUNCTION children(id JOINID(slice.id)) RETURNS TABLE(child STRING) AS
          SELECT name FROM slice WHERE parent_id = $id;"""
    sql = "SELECT name, child, sum_to(4) FROM slice LEFT JOIN children(id)"
    assert query(APP, definitions + sql) == [("draw", "measure", 10), ("measure", None, 10)]
    assert "more than 500 deep" in error_of(definitions + "SELECT sum_to(-1)")[0]
    assert "lacks the argument id" in error_of(definitions + "SELECT * FROM children")[0]


def test_callers_see_a_replaced_function():
    define = "CREATE OR REPLACE PERFETTO FUNCTION all_n() RETURNS TABLE(n LONG) AS SELECT {};"
    caller = "CREATE PERFETTO FUNCTION one() RETURNS LONG AS SELECT n FROM all_n();"
    assert query(APP, define.format(1) + caller + define.format(2) + "SELECT one()") == [(2,)]


def test_modules_can_be_included_twice_and_by_prefix():
    sql = "include perfetto module slices.*; INCLUDE PERFETTO MODULE *;"
    assert query(APP, sql + "SELECT count(*) FROM slice_self_dur") == [(2,)]


@pytest.mark.parametrize(
    "sql", ["ATTACH '{}/a.db' AS a", "VACUUM INTO '{}/a.db'", "PRAGMA temp_store_directory = '{}'"]
)
def test_sql_cannot_touch_files(sql, tmp_path):
    cause, *_, hint = error_of(sql.format(tmp_path))
    assert "may not read or write files" in cause and "--allow-sql-file-access" in hint
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "needs a trace, and either SQL or -f"),
        (["-- nothing"], "holds no statement"),
        (["-f", "missing.sql"], "missing.sql"),
        (["--format", "xml", "SELECT 1"], "csv, table or json"),
        (["-f", "-"], "cannot both come from standard input"),
        (["-i", "SELECT 1"], "needs standard input to itself"),
    ],
)
def test_bad_usage(arguments, cause):
    assert cause in run(*arguments, status=2).stderr
