import resource
import signal
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import pytest
from harness import SANITIZED, query, vivace
from traces import switch
from tracing_service import eventually

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


def select(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def names(path):
    return [name for (name,) in select(path, "SELECT name FROM sqlite_master")]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out é.db"


def test_every_table_is_copied(trace, out):
    vivace("export", trace, "-o", out)
    assert {"slice", "slices", "thread", "args", "sched", "trace_bounds"} <= set(names(out))
    assert select(out, "PRAGMA integrity_check") == [("ok",)]
    for name in names(out):
        assert select(out, f"SELECT * FROM {name}") == query(trace, f"SELECT * FROM {name}")


def test_perfettos_forms(trace, out):
    for arguments in (["-e", out, trace], ["export", "sqlite", "-o", out, trace]):
        vivace(*arguments)
        assert select(out, "SELECT sum(dur) FROM slice") == [(33,)]
        out.unlink()


def test_modules_and_own_tables(trace, out):
    sql = """INCLUDE PERFETTO MODULE slices.with_context;
        CREATE PERFETTO FUNCTION f(n LONG) RETURNS TABLE(m LONG) AS SELECT $n m;
        CREATE VIEW "a ""b" AS SELECT '05' "c ""d", 5.0 e, x'00' f, NULL g, '' h, x'' i, 1 i"""
    vivace("-Q", sql, "-e", out, trace)
    assert select(out, "SELECT DISTINCT thread_name FROM thread_slice") == [("main",)]
    assert select(out, 'SELECT * FROM "a ""b"') == [("05", 5.0, b"\0", None, "", b"", 1)]
    assert "f" not in names(out)


def test_large_tables_and_second_names(tmp_path, out):
    events = [switch(10 * n, n % 7, (n + 1) % 7) for n in range(1, 3000)]
    (tmp_path / "sched").write_bytes(b"".join(events))
    vivace("-Q", "CREATE TABLE slices AS SELECT 1", "-e", out, tmp_path / "sched")
    for name in ("sched", "sched_slice", "thread_state", "ftrace_event", "raw"):
        sql = f"SELECT * FROM {name}"
        assert select(out, sql) == query(tmp_path / "sched", sql) != []
    views = select(out, "SELECT name FROM sqlite_master WHERE type = 'view'")
    assert views == [("raw",), ("sched_slice",)]
    assert select(out, "SELECT * FROM slices") == [(1,)]
    with_fields = "SELECT count(*) FROM raw JOIN args USING (arg_set_id) WHERE key = 'next_pid'"
    assert select(out, with_fields) == [(len(events),)]
    for form in ["-e", out], ["export", "sqlite", "-o", out]:
        out.unlink()
        vivace(*form, "--no-ftrace-raw", tmp_path / "sched")
        assert not {"raw", "ftrace_event"} & set(names(out))
        assert select(out, "SELECT * FROM args WHERE key = 'next_pid'") == []


def test_values_of_every_size_are_stored_exactly(trace, out):
    """Around each width of an integer, and each size at which a row spills into more pages."""
    integers = [sign * 2**bits + by for bits in range(63) for sign in (1, -1) for by in (-1, 0)]
    sizes = [size + by for size in (57, 8186, 32728, 36850, 65492, 200000) for by in range(-9, 9)]
    sql = f"""CREATE TABLE t(number INTEGER, text TEXT); CREATE VIEW mixed AS
            SELECT * FROM t UNION ALL SELECT '05', 2.5 UNION ALL SELECT -9223372036854775808, x'00';
        INSERT INTO t(number) VALUES {", ".join(f"({each})" for each in integers)};
        INSERT INTO t(text) VALUES {", ".join(f"(printf('%.{size}c.', 'a'))" for size in sizes)};
        CREATE VIEW wide AS SELECT {", ".join(map(str, range(300)))}"""
    vivace("-Q", sql, "-e", out, trace)
    assert select(out, "PRAGMA integrity_check") == [("ok",)]
    rows = [(each, None) for each in integers] + [(None, "a" * size + ".") for size in sizes]
    assert select(out, "SELECT * FROM t") == rows
    assert select(out, "SELECT * FROM mixed") == [*rows, ("05", 2.5), (-(2**63), b"\0")]
    assert select(out, "SELECT type FROM pragma_table_info('t')") == [("INTEGER",), ("TEXT",)]
    assert select(out, "SELECT * FROM wide") == [tuple(range(300))]


@pytest.mark.parametrize(
    ("count", "size"),
    [(2500, 17000), pytest.param(11000, 100000, marks=pytest.mark.heavy)],
    ids=["two levels of parents", "past the page that holds SQLite's locks"],
)
def test_large_database(trace, out, count, size):
    view = f"CREATE VIEW v AS {NUMBERS} SELECT i, zeroblob({size}) b FROM n LIMIT {count}"
    vivace("-Q", view, "-e", out, trace, timeout=900)
    assert select(out, "PRAGMA integrity_check") == [("ok",)]
    found = f"SELECT count(*) FROM v JOIN v w ON w.rowid = v.i WHERE w.b = zeroblob({size})"
    assert select(out, found) == [(count,)]
    out.unlink()


def test_view_that_fails_part_way(trace, out):
    view = f"CREATE VIEW bad AS {NUMBERS} SELECT abs(-9223372036854775800 - i) FROM n"
    assert "export bad: integer overflow" in vivace("-Q", view, "-e", out, trace, status=2).stderr
    assert list(out.parent.iterdir()) == [trace]


def test_chosen_tables_replace_a_database(trace, out):
    vivace("export", trace, "-o", out)
    out.chmod(0o600)
    vivace("export", trace, "-o", out, "-t", "thread", "-t", "slices", "-t", "thread")
    assert names(out) == ["thread", "slices"]
    assert out.stat().st_mode & 0o777 == 0o600


def test_name_that_looks_like_a_uri(trace):
    vivace("export", trace, "-o", "file:a?mode=memory", cwd=trace.parent)
    assert "slice" in names(trace.parent / "file:a?mode=memory")


def test_nothing_is_lost_on_failure(trace, out, tmp_path):
    def small_disk(size):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    vivace("export", trace, "-o", out)
    (tmp_path / "link").symlink_to(trace)
    (tmp_path / "busy.db-wal").write_text("")
    before = files(tmp_path)
    for arguments, cause in (
        (["-o", trace], "is not a database"),
        (["-o", tmp_path / "link"], "is not a database"),
        (["-o", tmp_path], "not a regular file"),
        (["-o", tmp_path / "busy.db"], "in use"),
        (["-o", tmp_path / "no/out.db"], "No such file"),
        (["-o", tmp_path / "out.parquet"], "writes SQLite"),
        (["-o", out, "-t", "slice", "-t", "absent"], "no such table: absent"),
    ):
        assert cause in vivace("export", trace, *arguments, status=2).stderr
    view = f"CREATE VIEW endless AS {NUMBERS} SELECT i FROM n"
    for size, cause in (4096, "I/O error"), (100000, "File too large"):
        options = dict(status=2, preexec_fn=partial(small_disk, size))
        assert cause in vivace("-Q", view, "-e", out, trace, **options).stderr
    assert files(tmp_path) == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_interruption_leaves_no_file(trace, out, tmp_path, ending):
    view = f"CREATE VIEW endless AS {NUMBERS} SELECT zeroblob(3000000) FROM n WHERE i < 3"
    with subprocess.Popen(
        [SANITIZED / "vivace", "-Q", view, "-e", out, trace],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as export:
        eventually(
            lambda: any(each.stat().st_size > 1 << 20 for each in tmp_path.glob("*.partial"))
        )
        export.send_signal(ending)
    assert export.returncode == -ending
    assert list(tmp_path.iterdir()) == [trace]
