"""Loading, errors, options, reports and export."""

import gzip
import io
import json
import sqlite3
import threading
from contextlib import closing

import pyarrow.parquet
import pytest
import runs
from harness import vivace as command
from traces import switch

import vivace
from vivace import TraceProcessor, TraceProcessorConfig, TraceProcessorException

NAMES = "SELECT name FROM slice ORDER BY ts, depth"


def names(tp):
    return [row.name for row in tp.query(NAMES)]


def pieces(data, size):
    yield from (data[at : at + size] for at in range(0, len(data), size))


@pytest.mark.parametrize(
    "form",
    [
        str,
        lambda path: path.read_bytes(),
        lambda path: memoryview(bytearray(path.read_bytes())),
        lambda path: io.BytesIO(gzip.compress(path.read_bytes())),
        lambda path: pieces(path.read_bytes(), 7),
        lambda path: iter([b"", path.read_bytes()]),
        lambda path: [path],
    ],
)
def test_every_form_of_a_trace_loads_alike(form, trace, tp):
    assert names(TraceProcessor(trace=form(trace))) == names(tp) != []


def test_a_file_is_read_from_where_it_stands(startup, tmp_path, tp):
    (tmp_path / "trace").write_bytes(b"header\n" + startup)
    with open(tmp_path / "trace", "rb") as file:
        file.readline()
        assert names(TraceProcessor(file)) == names(tp)


def test_a_generator_runs_on_the_callers_thread_and_its_error_is_passed_on(startup):
    def failing():
        for _ in range(2000):
            assert threading.current_thread() is threading.main_thread()
            yield startup
        raise ConnectionError("the download broke")

    with pytest.raises(ConnectionError, match="the download broke"):
        TraceProcessor(failing())


def test_an_endless_stream_that_is_no_trace_is_refused():
    with pytest.raises(TraceProcessorException, match="not a trace"):
        TraceProcessor(iter(lambda: b"\xfe" * 65536, None))


def test_what_is_no_trace_gets_an_error_that_names_it(tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(TraceProcessorException, match="empty: the file is empty"):
        TraceProcessor(tmp_path / "empty")
    with pytest.raises(TraceProcessorException, match="empty"):
        TraceProcessor(b"")
    with pytest.raises(FileNotFoundError, match="absent"):
        TraceProcessor(tmp_path / "absent")
    with pytest.raises(IsADirectoryError):
        TraceProcessor(tmp_path)
    with pytest.raises(TypeError, match="open files with 'rb'"):
        TraceProcessor(io.StringIO("{}"))
    with pytest.raises(TypeError, match="a trace is a path"):
        TraceProcessor(3)
    with pytest.raises(TraceProcessorException, match="2 traces, not one"):
        TraceProcessor(["a", "b"])


def test_a_damaged_trace_loads_with_a_warning(startup):
    with pytest.warns(vivace.TraceWarning, match="truncated") as caught:
        tp = TraceProcessor(startup[:-3])
    assert caught.pop(vivace.TraceWarning).filename == __file__
    assert "truncated" in tp.warnings[0] and "fill" in names(tp)


def test_an_error_in_sql_shows_its_place_and_spoils_nothing(tp):
    with pytest.raises(TraceProcessorException, match="(?s)no such column: nme.*\\^"):
        tp.query("SELECT nme FROM slice")
    with pytest.raises(TraceProcessorException, match="overflow"):
        tp.query("SELECT abs(-9223372036854775807 - (id = 3)) FROM slice")
    with pytest.raises(TraceProcessorException, match="NUL"):
        tp.query("SELECT 1\0")
    with pytest.raises(TraceProcessorException, match="holds no statement"):
        tp.query("-- to do")
    assert "fill" in names(tp)


def test_what_only_a_server_has_is_refused_by_name(tp):
    for option in "addr", "remote":
        with pytest.raises(TraceProcessorException, match=f"not .*{option}="):
            TraceProcessor(**{option: "localhost:0"})
    with pytest.raises(TraceProcessorException, match="no metrics"):
        tp.metric(["android_cpu"])


def test_a_closed_processor_refuses_calls_but_its_results_remain(tp):
    result = tp.query(NAMES)
    tp.close()
    tp.close()
    for call in lambda: tp.query("SELECT 1"), tp.analyze, tp.check, tp.tables:
        with pytest.raises(TraceProcessorException, match="closed"):
            call()
    assert next(result).name == "startProcess"


def test_sql_packages(tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/answers.sql").write_text("CREATE PERFETTO VIEW answer AS SELECT 42 AS x;")
    folder = tmp_path / "team"
    for package, name in (folder, "team"), (vivace.SqlPackage(str(folder), "ours"), "ours"):
        tp = TraceProcessor(config=TraceProcessorConfig(add_sql_packages=[package]))
        tp.query(f"INCLUDE PERFETTO MODULE {name}.answers")
        assert next(tp.query("SELECT x FROM answer")).x == 42
    with pytest.raises(TraceProcessorException, match="absent"):
        TraceProcessor(config=TraceProcessorConfig(add_sql_packages=[tmp_path / "absent"]))


def test_sql_touches_files_only_if_allowed(tp, tmp_path):
    sql = f"ATTACH '{tmp_path}/other.db' AS other; CREATE TABLE other.t(x)"
    with pytest.raises(TraceProcessorException):
        tp.query(sql)
    assert not list(tmp_path.iterdir())
    TraceProcessor(config=TraceProcessorConfig(enable_sql_file_access=True)).query(sql)
    assert (tmp_path / "other.db").exists()


def printed(*arguments, status=0):
    return json.loads(command(*arguments, "--format", "json", status=status).stdout)


def test_analyze_gives_the_commands_json(tp, trace):
    assert tp.analyze() == printed("analyze", trace)
    chosen = tp.analyze(process=200, threshold="1ms", top=3, exact_names=True)
    options = "--process", 200, "--threshold", "1ms", "--top", 3, "--exact-names"
    assert chosen == printed("analyze", trace, *options) != tp.analyze()
    assert tp.analyze(threshold=30e6) == printed("analyze", trace, "--threshold", "30ms")


@pytest.mark.parametrize(
    "options, message",
    [
        (dict(process="com.exampel"), "com.example"),
        (dict(threshold="10"), "threshold: .*unit"),
        (dict(top=-1), "top: -1 is negative"),
        (dict(dictionary="absent.json"), "absent.json"),
    ],
)
def test_analyze_names_a_bad_option(tp, options, message):
    with pytest.raises(TraceProcessorException, match=message):
        tp.analyze(**options)


def test_check_gives_the_commands_json_and_its_outcome(tp, trace):
    assert tp.check() == {"outcome": "passed", **printed("check", trace)}
    window = printed("check", trace, "--from", "10ms", "--to", 50_000_000)
    assert tp.check(start="10ms", end=5e7) == {"outcome": "passed", **window}
    assert TraceProcessor().check()["outcome"] == "no_evidence"


def test_compare_gives_the_commands_json(tmp_path):
    runs.write_sides(tmp_path, runs.app(), runs.app(parse=26))
    base, test = tmp_path / "base", sorted((tmp_path / "test").iterdir())
    report = vivace.compare(base, test, budgets="draw=1ms", min_effect=["2ms", "10%"], top=4)
    options = "--budget", "draw=1ms", "--min-effect", "2ms", "--min-effect", "10%", "--top", 4
    assert report == printed("compare", "--base", base, "--test", *test, *options, status=1)
    assert "parse" in runs.names(report["regressions"])
    with pytest.raises(TraceProcessorException, match="budgets: "):
        vivace.compare(base, test, budgets=["draw"])
    with pytest.raises(TraceProcessorException, match="at least one trace"):
        vivace.compare(base, [])
    with pytest.raises(TypeError, match="min_effect takes texts or paths, not float"):
        vivace.compare(base, test, min_effect=0.1)
    with pytest.raises(TypeError, match="test takes texts or paths, not bytes"):
        vivace.compare(base, [test[0].read_bytes()])


def test_export_to_sqlite(tp, tmp_path):
    tp.export(tmp_path / "trace.db", "sqlite")
    with closing(sqlite3.connect(tmp_path / "trace.db")) as database:
        assert [name for (name,) in database.execute(NAMES)] == names(tp)


def test_export_to_parquet(tp, tmp_path):
    tp.query('CREATE VIEW "../odd""name" AS SELECT 1 AS x')
    tp.export(tmp_path / "out", "parquet")
    assert len(list((tmp_path / "out").iterdir())) == len(tp.tables())
    stored = pyarrow.parquet.read_table(tmp_path / "out/slice.parquet")
    assert stored.equals(tp.query("SELECT * FROM slice").as_arrow_table())
    assert (tmp_path / "out/..%2Fodd%22name.parquet").exists()


@pytest.mark.parametrize("format", ["sqlite", "parquet", "arrow_tar"])
def test_a_failed_export_leaves_no_file(tp, tmp_path, format):
    with pytest.raises(TraceProcessorException, match="absent|not sqlite or parquet"):
        tp.export(tmp_path / "out", format, ["slice", "absent"])
    with pytest.raises(TraceProcessorException, match="no table to export"):
        tp.export(tmp_path / "out", format, [])
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


@pytest.mark.parametrize("format", ["sqlite", "parquet"])
def test_an_export_is_as_private_as_its_trace(startup, tmp_path, format):
    (tmp_path / "trace").touch(0o600)
    (tmp_path / "trace").write_bytes(startup)
    TraceProcessor(tmp_path / "trace").export(tmp_path / "out", format, "slice")
    modes = [path.stat().st_mode & 0o777 for path in tmp_path.rglob("*") if path.is_file()]
    assert modes == [0o600, 0o600]


def test_parquet_has_the_arguments_of_kernel_events(tmp_path):
    with TraceProcessor(trace=switch(10, 1, 2)) as kernel:
        kernel.export(tmp_path, "parquet")
    assert "next_pid" in pyarrow.parquet.read_table(tmp_path / "args.parquet")["key"].to_pylist()


@pytest.mark.parametrize("form", [bytes, bytearray])
def test_kernel_events_can_be_read_whatever_became_of_the_input(form):
    given = form(bytearray(switch(10, 1, 2)))
    with TraceProcessor(given) as kernel:
        if form is bytearray:
            given[:] = bytes(len(given))
        del given
        assert [row.name for row in kernel.query("SELECT name FROM raw")] == ["sched_switch"]
