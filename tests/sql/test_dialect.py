"""What PerfettoSQL adds to SQLite: statements, operators and functions."""

import pytest
from harness import query, vivace
from sql_traces import APP
from traces import chrome

SPANS = """
    CREATE TABLE a(ts INT, dur INT, cpu INT, x TEXT);
    INSERT INTO a VALUES (10, 10, 0, 'p'), (30, 0, 0, 'q'), (40, -1, 0, 'r'), (0, 9, NULL, 's');
    CREATE PERFETTO VIEW b AS SELECT 15 AS ts, 30.5 AS dur, 0 AS cpu, 'y' AS y;"""


def run(sql, *options, **checks):
    return vivace("query", *options, "-", sql, input=APP.encode(), **checks)


def error_of(sql, *options):
    return run(sql, *options, status=2).stderr.splitlines()


def test_a_table_is_typed_and_can_be_replaced_and_dropped():
    sql = """CREATE PERFETTO TABLE t(us DOUBLE, name STRING, id JOINID(slice.id)) AS
          SELECT id, name, dur / 1000 AS us FROM slice;
        CREATE OR REPLACE PERFETTO TABLE t AS SELECT * FROM t WHERE id = 1;
        CREATE PERFETTO INDEX i ON t(name, us); DROP PERFETTO INDEX i ON t;"""
    assert run(sql + "SELECT * FROM t").stdout.splitlines()[1] == '1,"measure",3.000000'
    assert "no such table: t" in error_of(sql + "DROP TABLE t; SELECT * FROM t")[0]
    assert query(APP, sql + "BEGIN; DROP TABLE t; ROLLBACK; SELECT id FROM t") == [(1,)]
    assert "may not be modified" in error_of(sql + "DELETE FROM t")[0]


def test_a_table_keeps_values_of_any_type():
    values = "(1, 1, 1 << 63, x'00'), (2.5, 'a', NULL, NULL)"
    sql = f"CREATE PERFETTO TABLE t AS VALUES {values};"
    types = "SELECT typeof(column1), column2, column3, hex(column4) FROM t"
    assert query(APP, sql + types) == [("real", 1, -(2**63), "00"), ("real", "a", None, "")]


def test_a_table_can_be_wide():
    columns = ", ".join(f"id + {n} AS c{n}" for n in range(300))
    sql = f"CREATE PERFETTO TABLE t AS SELECT {columns} FROM slice;"
    assert query(APP, sql + "SELECT c0 FROM t WHERE c299 = 300 ORDER BY c280") == [(1,)]


def test_a_view_follows_its_source_and_can_replace_a_table():
    sql = """CREATE TABLE s(a); CREATE PERFETTO TABLE v AS SELECT 0 AS n;
        CREATE OR REPLACE PERFETTO VIEW v(n LONG) AS SELECT count(*) AS n FROM s;
        INSERT INTO s VALUES (1); SELECT n FROM v"""
    assert query(APP, sql) == [(1,)]


def test_what_a_module_brought_can_be_dropped_and_replaced():
    sql = """SELECT IMPORT('slices.with_context');
        DROP VIEW IF EXISTS thread_slice; CREATE VIEW thread_slice AS SELECT 1 AS a;
        CREATE OR REPLACE PERFETTO VIEW process_slice AS SELECT 2 AS b, 3 AS b;
        SELECT * FROM thread_slice, process_slice"""
    assert query(APP, sql) == [(1, 2, 3)]


def test_macros_nest_and_take_tables():
    sql = """CREATE PERFETTO MACRO minus(x Expr) RETURNS Expr AS -$x;
        CREATE PERFETTO MACRO top(t TableOrSubquery, c ColumnName) RETURNS TableOrSubquery AS
          (SELECT minus!(minus!($c)) AS best, '$c, m!()' AS text FROM $t ORDER BY $c DESC LIMIT 1);
        CREATE PERFETTO FUNCTION f(x LONG) RETURNS LONG AS SELECT cast_int!($x / 1_000.0);
        SELECT f(best), text FROM top!((SELECT ts, dur FROM slice), dur -- the longest
        )"""
    assert query(APP, sql) == [(9, "$c, m!()")]


def test_an_error_in_a_macro_shows_the_call_and_the_body():
    define = "CREATE PERFETTO MACRO m(x Expr) RETURNS Expr AS\n$x + nope;\n"
    assert error_of(define + "SELECT 1, m!(ts) FROM slice") == [
        "vivace: SQL:3:11: no such column: nope",
        "  SELECT 1, m!(ts) FROM slice",
        "            ^",
        "in the macro m!, at SQL:2:6",
        "  $x + nope;",
        "       ^",
    ]
    assert error_of(define + "SELECT m!(tz) FROM slice")[0].endswith("3:11: no such column: tz")


@pytest.mark.parametrize(
    "sql, cause, at",
    [
        ("CREATE PERFETTO TABLE t(a LONG) AS SELECT 1 AS b", "has no column a", "a LONG"),
        ("CREATE PERFETTO VIEW v(a LONG) AS SELECT 1 a, 2 b", "lacks the column b", "SELECT"),
        ("CREATE PERFETTO TABLE t(a LONG) AS SELECT 'x' a", "a number, but gets text", "SELECT"),
        ("CREATE PERFETTO TABLE t AS SELECT ts, ts FROM slice", "named ts", "SELECT"),
        ("CREATE PERFETTO TABLE t AS SELECT tz FROM slice", "no such column", "tz"),
        ("CREATE PERFETTO TABLE t AS PRAGMA page_size", "expected a SELECT", "PRAGMA"),
        ("CREATE TABLE t(a); CREATE PERFETTO VIEW T AS SELECT 1", "exists already", "T AS"),
        ("CREATE PERFETTO INDEX i ON slice(tz)", "no such column", "tz"),
        ("DROP PERFETTO INDEX i ON slice", "no such index", "i ON"),
        ("CREATE PERFETTO THING", "expected TABLE, VIEW", "THING"),
        ("SELECT cast_in!(1)", "no such macro", "cast_in"),
        ("SELECT cast_int!(1, 2)", "takes 1 argument", "cast_int"),
        ("SELECT cast_int!((1)", "closing parenthesis", "cast_int"),
        ("SELECT cast_int!(1) + tz", "no such column", "tz"),
        ("CREATE PERFETTO MACRO m() RETURNS Expr AS m!(); SELECT 1 + m!()", "64 deep", "m!()"),
        ("CREATE VIRTUAL TABLE j USING SPAN_JOIN(slice, sched)", "both tables have", "(slice"),
        ("CREATE VIRTUAL TABLE j USING SPAN_JOIN(instant, nope)", "no such table", "nope"),
        ("CREATE VIRTUAL TABLE j USING SPAN_JOIN(thread, sched)", "no column ts", "(thread"),
        ("SELECT * FROM ancestor_slice(99)", "no slice has the id 99", "SELECT"),
        ("SELECT * FROM descendant_slice", "lacks its argument", "SELECT"),
        ("SELECT name REGEXP '(' FROM slice", "bad regular expression", "SELECT"),
        ("SELECT base64_decode('A!')", "text in base64", "SELECT"),
        ("SELECT CREATE_FUNCTION('f()', INT, '')", "expected a string", "INT"),
        ("SELECT CREATE_FUNCTION('f()', 'INT', 'SELECT tz')", "no such column", "tz"),
        ("SELECT percentile(dur, 101) FROM slice", "from 0 to 100", "SELECT"),
    ],
)
def test_errors_point_at_their_cause(sql, cause, at):
    message, line, caret, *_ = error_of(sql)
    assert cause in message
    assert line[caret.index("^") :].startswith(at)


@pytest.mark.parametrize("body", ["$x $x", "ignore!($x) ignore!($x)"])
def test_macros_that_explode_are_refused(body):
    sql = "CREATE PERFETTO MACRO ignore(x Expr) RETURNS Expr AS 1;"
    sql += f"CREATE PERFETTO MACRO m0(x Expr) RETURNS Expr AS {body};"
    for n in range(40):
        sql += f"CREATE PERFETTO MACRO m{n + 1}(x Expr) RETURNS Expr AS m{n}!($x) m{n}!($x);"
    assert "macros expand to more than 16 MB" in error_of(sql + "SELECT m40!(1)")[0]


@pytest.mark.parametrize("arguments", ["", ",,,", "cast_int, 0, (1)", "nope, 0, (1)"])
def test_a_bad_call_of_the_macro_for_lists_is_refused(arguments):
    assert "_each! takes a macro" in error_of(f"SELECT _each!({arguments})")[0]


def test_triggers_keep_their_semicolons():
    sql = """CREATE TABLE t(a); CREATE TABLE log(a);
        CREATE TRIGGER g AFTER INSERT ON t BEGIN
          INSERT INTO log VALUES (CASE WHEN 1 THEN 2 END); INSERT INTO log VALUES (3);
        END; INSERT INTO t VALUES (1); SELECT * FROM log"""
    assert query(APP, sql) == [(2,), (3,)]


def test_functions_can_recurse_and_stand_beside_or():
    sql = """CREATE PERFETTO FUNCTION f(n LONG) RETURNS LONG AS SELECT iif($n, 2 * f($n - 1), 1);
        CREATE PERFETTO FUNCTION g(n LONG) RETURNS TABLE(a LONG, b LONG) AS SELECT $n, f($n);
        SELECT b FROM g(4) WHERE a = 4 OR b = 0"""
    assert query(APP, sql) == [(16,)]


def test_a_parameter_that_is_declared_real_is_one():
    sql = "CREATE PERFETTO FUNCTION half(x DOUBLE) RETURNS DOUBLE AS SELECT $x / 2; SELECT half(1)"
    assert query(APP, sql) == [(0.5,)]


def test_functions_can_be_created_in_the_older_way():
    sql = """SELECT CREATE_FUNCTION('next(x INT)', 'INT', 'SELECT $x + 1;');
        SELECT CREATE_VIEW_FUNCTION('pair(x INT)', 'a INT, b STRING', 'SELECT next($x), ''it'' ');
        SELECT * FROM pair(2)"""
    assert query(APP, sql) == [(3, "it")]


def test_span_joins_keep_instants_and_unfinished_spans():
    join = "CREATE VIRTUAL TABLE j USING span_left_join(a PARTITIONED cpu, b PARTITIONED cpu);"
    assert query(APP, SPANS + join + "SELECT * FROM j") == [
        (10, 5, 0, "p", None),
        (15, 5, 0, "p", "y"),
        (30, 0, 0, "q", "y"),
        (40, -1, 0, "r", "y"),
    ]


@pytest.mark.parametrize("condition", ["depth = 1", "depth IN (SELECT 1)", "(depth = 1 OR ts < 0)"])
def test_nested_spans_join_alike_however_they_are_filtered(condition):
    sql = f"""CREATE VIEW nested AS SELECT ts, dur, depth FROM slice;
        CREATE VIEW halves AS SELECT column1 AS ts, 3000 AS dur FROM (VALUES (0), (3000));
        CREATE VIRTUAL TABLE j USING SPAN_JOIN(nested, halves);
        SELECT ts, dur FROM j WHERE {condition} ORDER BY ts"""
    assert query(APP, sql) == [(2000, 1000), (3000, 2000)]


def test_a_span_join_sees_its_sources_change():
    join = """CREATE VIRTUAL TABLE j USING SPAN_JOIN(a PARTITIONED cpu, b PARTITIONED cpu);
        CREATE PERFETTO FUNCTION n() RETURNS LONG AS SELECT count(*) FROM j;
        CREATE TABLE before AS SELECT n() AS n; DELETE FROM a WHERE x = 'p';"""
    assert query(APP, SPANS + join + "SELECT n, n() FROM before") == [(3, 2)]
    circle = "DROP VIEW b; CREATE VIEW b AS SELECT ts, dur, cpu, y FROM j; SELECT * FROM j"
    assert "more than 64 deep" in error_of(SPANS + join + circle)[0]


def test_a_span_join_reads_a_view_with_a_window():
    sql = """CREATE PERFETTO VIEW steps AS
          SELECT ts, lead(ts, 1, 50) OVER (ORDER BY ts) - ts AS dur, x FROM a;
        CREATE VIRTUAL TABLE j USING SPAN_JOIN(steps, b); SELECT ts, dur, x FROM j"""
    assert query(APP, SPANS + sql) == [(15, 15, "p"), (30, 10, "q"), (40, 5, "r")]


def test_flows_are_followed_through_relatives():
    def event(name, tid, ts, dur, **flow):
        return dict(ph="X", name=name, tid=tid, ts=ts, dur=dur, **flow)

    trace = chrome(
        event("send", 1, 1, 2, bind_id=1, flow_out=True),
        event("receive", 2, 4, 5, bind_id=1, flow_in=True),
        event("forward", 2, 5, 1, bind_id=2, flow_out=True),
        event("finish", 3, 7, 1, bind_id=2, flow_in=True),
    )
    sql = "SELECT name FROM {} AS f JOIN slice ON slice.id = f.slice_in"
    assert query(trace, sql.format("following_flow(0)")) == [("receive",), ("finish",)]
    assert query(trace, sql.format("preceding_flow(3)")) == [("finish",), ("receive",)]
    assert query(trace, sql.format("directly_connected_flow(0)")) == [("receive",)]
    assert query(trace, sql.format("following_flow(NULL)")) == []


@pytest.mark.parametrize(
    "expression, value",
    [
        ("trace_end() - trace_start() = trace_dur() AND trace_start() = 1000", 1),
        ("slice_is_ancestor(0, 1) || slice_is_ancestor(1, 0) || slice_is_ancestor(0, 0)", "100"),
        ("hash(1, 'hello', 42)", 4730678220997103486),
        (r"'frame 12' REGEXP '^\w+ \d+$' AND NOT regexp('A', 'a') AND regexp('A', 'a', 'i')", 1),
        (r"regexp_extract('a=1 b=22', 'b=(\d+)') || regexp_extract('é1', '.')", "22é"),
        (r"regexp_replace_simple('a1b22', '(\d)+', '<\1>')", "a<1>b<2>"),
        ("regexp_replace_simple('abbc', 'b*', '-')", "-a-c-"),
        ("reverse('aé日') || unhex(' 0xFF')", "日éa255"),
        ("concat('a', NULL, 1) || concat_ws('-', 1, NULL, 2) || octet_length('é')", "a11-22"),
        ("if(0, 'a', 1, 'b', 'c') || coalesce(iif(0, 1), 'd')", "bd"),
        ("base64_encode(x'00ff10') || base64_encode(x'ff') || base64_encode(x'')", "AP8Q/w=="),
        (
            "hex(base64_decode('AP8Q')) || hex(base64_decode('_-8')) || hex(base64_decode('/w=='))",
            "00FF10FFEFFF",
        ),
        ("to_timecode(3723004005006)", "01:02:03 004 005 006"),
        ("percentile(dur, 25) + median(dur) + percentile_disc(dur, 0.9) FROM slice", 13500.0),
        ("string_agg(name, '>') FROM slice", "draw>measure"),
    ],
)
def test_functions(expression, value):
    assert query(APP, f"SELECT {expression}") == [(value,)]


def test_percentiles_and_last_non_null_slide_with_a_window():
    sql = """SELECT median(column2) OVER w, last_non_null(column2) OVER w
        FROM (VALUES (1, 9), (2, 1), (3, NULL), (4, NULL), (5, 4))
        WINDOW w AS (ORDER BY column1 ROWS 1 PRECEDING)"""
    assert query(APP, sql) == [(9, 9), (5, 1), (1, 1), (None, None), (4, 4)]


def test_a_percentile_of_many_values():
    numbers = "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 1001)"
    sql = "SELECT percentile(i * 37 % 1001, 12.25), percentile_cont(i % 2, 1) FROM n"
    assert query(APP, numbers + sql) == [(122.5, 1)]


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "my modules" / "team"
    (folder / "draw").mkdir(parents=True)
    (folder / "units.sql").write_bytes(
        "-- é\r\nCREATE PERFETTO MACRO us(x Expr) RETURNS Expr AS $x/1000\r\n".encode("utf-8-sig")
    )
    (folder / "draw/slow.sql").write_text(
        "INCLUDE PERFETTO MODULE team.units;\n"
        "CREATE PERFETTO TABLE slow AS SELECT name FROM slice WHERE us!(dur) > 5"
    )
    (folder / "._units.sql").write_bytes(b"\0\5\26\7")
    return folder


def test_modules_come_from_the_users_folders(package):
    sql = "INCLUDE PERFETTO MODULE team.*; SELECT * FROM slow"
    assert run(sql, "--add-sql-package", f"{package}/").stdout == '"name"\n"draw"\n'
    renamed = "INCLUDE PERFETTO MODULE com.ours.units; SELECT us!(2000) AS n"
    assert run(renamed, "--add-sql-package", f"{package}@com.ours").stdout == '"n"\n2\n'
    hint = error_of("SELECT * FROM slow", "--add-sql-package", package)[-1]
    assert hint == "hint: add INCLUDE PERFETTO MODULE team.draw.slow;"
    assert "No such file" in error_of("SELECT 1", "--add-sql-package", package / "none")[0]
    assert "give a name" in error_of("SELECT 1", "--add-sql-package", package.parent)[0]


@pytest.mark.parametrize(
    "text, cause",
    [
        (b"\nCREATE PERFETTO VIEW v AS SELECT tz", "units.sql:2:34: no such column: tz"),
        (b"INCLUDE PERFETTO MODULE team.draw.slow", "team.draw.slow includes itself"),
        (b"SELECT 1", "a module cannot return rows"),
        ("SELECT 1".encode("utf-16"), "units.sql: the SQL is in UTF-16"),
    ],
)
def test_an_error_in_a_module_shows_who_included_it(package, text, cause):
    (package / "units.sql").write_bytes(text)
    lines = error_of("INCLUDE PERFETTO MODULE team.draw.slow", "--add-sql-package", package)
    assert cause in lines[0]
    assert lines[-2:] == [f"included at {package}/draw/slow.sql:1:25", "included at SQL:1:25"]


def test_files_can_be_allowed(tmp_path):
    attach = f"ATTACH '{tmp_path}/a.db' AS a; CREATE TABLE a.t AS SELECT name FROM slice"
    write = f"SELECT __intrinsic_file_write('{tmp_path}/b', x'41')"
    assert "may not read or write files" in error_of(write)[0]
    assert not list(tmp_path.iterdir())
    run(f"{attach}; {write}", "--allow-sql-file-access")
    assert b"measure" in (tmp_path / "a.db").read_bytes()
    assert (tmp_path / "b").read_bytes() == b"A"


NUMBERED = """CREATE PERFETTO TABLE t AS
      WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 900)
      SELECT '0' || i AS name, i AS ts, 9 AS dur FROM n;
    CREATE TABLE wanted(number INT, ts INT); INSERT INTO wanted VALUES (5, 5);"""
MATCHES = "SELECT count(*) AS n FROM t WHERE ((name, ts) IN (SELECT * FROM wanted))"


@pytest.mark.parametrize(
    "sql",
    [
        MATCHES,
        f"SELECT ({MATCHES})",
        "SELECT count(*) FROM t WHERE dur AND (name, ts) IN wanted",
        f"CREATE VIEW v AS {MATCHES}; SELECT n FROM v",
        f"CREATE PERFETTO VIEW v AS {MATCHES}; SELECT n FROM v",
        f"CREATE PERFETTO TABLE v AS {MATCHES}; SELECT n FROM v",
        f"CREATE TABLE v(n); INSERT INTO v {MATCHES}; SELECT n FROM v",
        f"CREATE PERFETTO FUNCTION f() RETURNS LONG AS {MATCHES}; SELECT f()",
    ],
)
def test_text_in_a_row_value_is_compared_with_a_number_as_a_number(sql):
    assert query(APP, NUMBERED + sql) == [(1,)]


def test_a_span_join_compares_as_its_own_columns_do():
    sql = """CREATE VIEW a AS SELECT ts, dur, name, CAST(ts AS TEXT) AS label FROM t WHERE ts = 3;
        CREATE VIEW b AS SELECT 0 AS ts, 99 AS dur; CREATE VIRTUAL TABLE j USING SPAN_JOIN(a, b);
        CREATE TABLE copy AS SELECT * FROM j; SELECT count(*) FROM {} WHERE {}"""
    for condition in ["name = CAST(3 AS INT)", "label > 5"]:
        answers = [query(APP, NUMBERED + sql.format(name, condition)) for name in ("j", "copy")]
        assert answers == [[(1,)], [(1,)]]


def test_the_rows_of_a_table_are_numbered():
    sql = (
        "SELECT a._auto_id, b.name FROM t a JOIN t b ON b._auto_id = a._auto_id + 1 WHERE a.ts < 3"
    )
    assert query(APP, NUMBERED + sql) == [(0, "02"), (1, "03")]
    assert query(APP, NUMBERED + "SELECT * FROM t WHERE _auto_id > 898") == [("0900", 900, 9)]
    assert query(APP, "CREATE PERFETTO TABLE t AS SELECT 7 AS _auto_id; SELECT * FROM t") == [(7,)]


@pytest.mark.parametrize("call", ["ancestor_slice(1)", "f(0)"])
def test_a_table_function_keeps_its_argument_among_many_conditions(call):
    sql = f"""CREATE PERFETTO FUNCTION f(n LONG) RETURNS TABLE(id LONG) AS SELECT $n;
        SELECT id FROM {call} WHERE {" AND ".join(f"id != {n}" for n in range(1, 20))}"""
    assert query(APP, sql) == [(0,)]


def test_sql_can_ask_which_tables_exist():
    setup = "INCLUDE PERFETTO MODULE slices.self_dur; CREATE VIEW v AS SELECT 1;"
    wanted = "name IN ('slice', 'slice_self_dur', 'thread_slice', 'v') ORDER BY name"
    for table in ["sqlite_master", "sqlite_schema", "perfetto_tables"]:
        sql = f"{setup} WITH t AS (SELECT name FROM {table}) SELECT * FROM t WHERE {wanted}"
        assert query(APP, sql) == [("slice",), ("slice_self_dur",), ("v",)]


def test_text_stays_in_utf_8():
    assert query(APP, "PRAGMA encoding = 'UTF-16'; SELECT 'é'") == [("é",)]


def test_two_calls_of_a_random_function_stay_two():
    sql = "SELECT DISTINCT randomblob(16) AS a, randomblob(16) AS b FROM slice"
    assert query(APP, f"SELECT sum(a = b) FROM ({sql})") == [(0,)]
