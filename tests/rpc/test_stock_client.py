"""PyPI's perfetto package, unchanged, with vivace as its trace processor."""

import gzip
import http.client
import os
import random
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from harness import RELEASE, SANITIZED, query
from perfetto.batch_trace_processor.api import BatchTraceProcessor, BatchTraceProcessorConfig
from perfetto.trace_processor import TraceProcessor, TraceProcessorConfig, TraceProcessorException
from perfetto.trace_processor.api import SqlPackage
from perfetto.trace_processor.platform import PlatformDelegate
from traces import chrome, text_line

from server import reserve_port

SLICES = "SELECT name, dur FROM slice"
EXPECTED = [("draw", 10), ("décode", 11), ("draw", 12)]
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {})"


def config(**options):
    return TraceProcessorConfig(bin_path=str(SANITIZED / "vivace"), **options)


def rows(processor, sql):
    return [tuple(vars(row).values()) for row in processor.query(sql)]


def pieces(data, size):
    return (data[at : at + size] for at in range(0, len(data), size))


@pytest.fixture(autouse=True)
def held_ports(monkeypatch):
    """The client frees the port that it chooses, so something else could take it meanwhile."""
    monkeypatch.setenv("no_proxy", "localhost")
    with ExitStack() as held:

        def choose(_, port):
            return "localhost", held.enter_context(reserve_port()).getsockname()[1]

        monkeypatch.setattr(PlatformDelegate, "get_bind_addr", choose)
        yield


@pytest.fixture
def processor(serve, trace):
    with TraceProcessor(addr=serve(trace)) as connected:
        yield connected


@pytest.mark.parametrize("options", [{}, dict(ingest_ftrace_in_raw=True, enable_dev_features=True)])
def test_client_starts_the_server(trace, options):
    with TraceProcessor(trace=str(trace), config=config(**options)) as processor:
        assert rows(processor, SLICES) == EXPECTED
        frame = processor.query(SLICES).as_pandas_dataframe()
        assert frame.groupby("name").dur.sum().to_dict() == {"draw": 22, "décode": 11}


@pytest.mark.parametrize("build", [SANITIZED, RELEASE], ids=["from main", "before libc"])
def test_client_starts_the_early_listener(trace, build):
    early = TraceProcessorConfig(bin_path=str(build / "vivace-tp"))
    with TraceProcessor(trace=str(trace), config=early) as processor:
        assert rows(processor, SLICES) == EXPECTED
        environment = Path(f"/proc/{processor.http.subprocess.pid}/environ").read_bytes()
        assert b"VIVACE_LISTENER=" in environment


def test_batch_of_traces(tmp_path, trace_of):
    paths = [tmp_path / f"{count}.pftrace" for count in (1, 2, 3)]
    for path in paths:
        path.write_bytes(trace_of(*["work"] * int(path.stem)))
    settings = BatchTraceProcessorConfig(tp_config=config())
    with BatchTraceProcessor(list(map(str, paths)), settings) as batch:
        assert batch.query_single_result("SELECT count(*) FROM slice") == [1, 2, 3]
        assert len(batch.query_and_flatten(SLICES)) == 6


def test_packages_and_file_access(trace, tmp_path):
    (tmp_path / "queries").mkdir()
    (tmp_path / "queries/long.sql").write_text(
        "CREATE PERFETTO VIEW long AS SELECT max(dur) FROM slice;"
    )
    attach = f"ATTACH '{tmp_path}/notes.db' AS notes"
    packages = [SqlPackage(str(tmp_path / "queries"), "mine")]
    with TraceProcessor(trace=str(trace), config=config(add_sql_packages=packages)) as processor:
        assert rows(processor, "INCLUDE PERFETTO MODULE mine.long; SELECT * FROM long") == [(12,)]
        with pytest.raises(TraceProcessorException):
            processor.query(attach)
    with TraceProcessor(trace=str(trace), config=config(enable_sql_file_access=True)) as processor:
        processor.query(f"{attach}; CREATE TABLE notes.t(x)")
    assert (tmp_path / "notes.db").exists()


def test_refused_flag_reaches_the_user():
    with pytest.raises(TraceProcessorException, match="--crop-track-events is not supported"):
        TraceProcessor(config=config(extra_flags=["--crop-track-events"]))


def test_status_names_the_trace(processor, trace):
    status = processor.http.status()
    assert (status.loaded_trace_name, status.api_version) == (str(trace), 14)


def test_every_type_of_cell(processor):
    sql = """SELECT NULL a, -9223372036854775808 b, 1.5 c, '' d, x'00ff' e, x'' f,
        'cut' || char(0) || 'off' g, 'last' h, CAST(x'61ff' AS TEXT) i"""
    assert rows(processor, sql) == [(None, -(2**63), 1.5, "", b"\0\xff", b"", "cut", "last", "a")]


def test_many_batches(processor):
    sql = f"{NUMBERS.format(40000)} SELECT i, 'n' || i s, iif(i % 2, i / 2.0, NULL) r FROM n"
    assert rows(processor, sql) == [(i, f"n{i}", i / 2 if i % 2 else None) for i in range(1, 40001)]


def test_rows_are_those_of_the_last_statement(processor):
    assert rows(processor, "SELECT 1 a; SELECT 2 b, 3 c;; -- the end") == [(2, 3)]
    assert rows(processor, "SELECT 1; CREATE TABLE t(x)") == []
    assert rows(processor, "INSERT INTO t VALUES (4), (5) RETURNING x; SELECT sum(x) FROM t") == [
        (9,)
    ]
    assert processor.query(f"{SLICES} WHERE 0").column_names == ["name", "dur"]


def test_errors_leave_the_server_usable(processor):
    with pytest.raises(TraceProcessorException, match="no such table: absent"):
        processor.query("SELECT * FROM absent")
    with pytest.raises(TraceProcessorException, match="holds no statement"):
        processor.query("-- to do")
    late = f"{NUMBERS.format(100000)} SELECT abs(-9223372036854775807 - i / 90000) FROM n"
    for sql in (late, f"{late}; SELECT 1"):
        with pytest.raises(TraceProcessorException, match="integer overflow"):
            processor.query(sql)
    assert rows(processor, SLICES) == EXPECTED


def test_no_trace_gives_empty_tables(serve):
    with TraceProcessor(addr=serve()) as processor:
        tables = rows(processor, "SELECT name FROM pragma_module_list WHERE name GLOB '*slice'")
        assert ("slice",) in tables
        assert rows(processor, "SELECT * FROM slice, sched, counter, args") == []
        assert rows(processor, "SELECT * FROM trace_bounds") == [(0, 0)]


@pytest.mark.parametrize("size", [1, 17, 1000])
def test_pieces_are_cut_anywhere(serve, trace, size):
    text = "".join(
        text_line(n, 1, f"tracing_mark_write: {m}") for n, m in enumerate(["B|1|a", "E"])
    )
    json = chrome(dict(ph="X", name="a", ts=1, dur=2))
    address = serve()
    for data in (
        trace.read_bytes(),
        gzip.compress(trace.read_bytes()),
        text.encode(),
        json.encode(),
    ):
        with TraceProcessor(trace=pieces(data, size), addr=address) as processor:
            assert rows(processor, SLICES) == query(data, SLICES) != []


def test_trace_larger_than_a_piece(serve, tmp_path, trace_of):
    names = [f"{n:0>50000}" for n in range(70)]
    (tmp_path / "large").write_bytes(trace_of(*names))
    with TraceProcessor(trace=str(tmp_path / "large"), addr=serve()) as processor:
        assert rows(processor, "SELECT name FROM slice") == [(name,) for name in names]


@pytest.mark.parametrize(
    "data", [b"this is no trace at all", random.Random(1).randbytes(3 << 20)], ids=["text", "noise"]
)
def test_file_that_is_no_trace(serve, trace, data):
    address = serve(trace)
    with pytest.raises(TraceProcessorException, match="not a trace"):
        TraceProcessor(trace=pieces(data, 1 << 20), addr=address)
    with TraceProcessor(trace=str(trace), addr=address) as processor:
        assert rows(processor, SLICES) == EXPECTED


def test_failure_at_the_end_of_the_file_fails_queries(serve):
    with TraceProcessor(trace=pieces(b"tiny", 4), addr=serve()) as processor:
        with pytest.raises(TraceProcessorException, match="was not loaded: not a trace"):
            processor.query(SLICES)


@pytest.mark.parametrize("size", [20, 1000])
def test_upload_that_was_given_up_is_not_continued(serve, trace, trace_of, size):
    def interrupted():
        yield from pieces(trace_of("stale", "stale")[:-3], size)
        raise KeyboardInterrupt

    address = serve()
    with pytest.raises(KeyboardInterrupt):
        TraceProcessor(trace=interrupted(), addr=address)
    with TraceProcessor(trace=str(trace), addr=address) as processor:
        assert rows(processor, SLICES) == EXPECTED


def test_export(processor, tmp_path):
    processor.export(str(tmp_path / "out.db"), "sqlite")
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        assert database.execute(SLICES).fetchall() == EXPECTED
    with pytest.raises(http.client.IncompleteRead):
        processor.export(str(tmp_path / "out.tar"), "arrow_tar")


def test_what_is_missing_says_so(processor):
    with pytest.raises(TraceProcessorException, match="no v1 metrics"):
        processor.metric(["android_startup"])
    with pytest.raises(TraceProcessorException, match="no trace summaries"):
        processor.trace_summary([])
    processor.enable_metatrace()
    with pytest.raises(TraceProcessorException, match="does not trace itself"):
        processor.disable_and_read_metatrace()


@pytest.mark.skipif("PERFETTO_TP" not in os.environ, reason="needs PERFETTO_TP")
def test_same_answers_as_perfetto(processor, trace):
    peer = TraceProcessorConfig(bin_path=os.environ["PERFETTO_TP"])
    with TraceProcessor(trace=str(trace), config=peer) as reference:
        for sql in (
            "SELECT ts, dur, name, depth, parent_id, dur / 4.0 r, x'01' b FROM slice",
            "SELECT 'cut' || char(0) || 'off' a, 'next' b",
            "SELECT 1 WHERE 0; SELECT 2 a;",
            "INCLUDE PERFETTO MODULE slices.with_context",
        ):
            assert rows(processor, sql) == rows(reference, sql)
