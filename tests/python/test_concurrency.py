"""Threads, Ctrl-C and fork."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from tracing_service import PATIENCE, eventually

import vivace

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) / os.sysconf("SC_CLK_TCK")


def wait_for_work(pid):
    """An endless query is the only thing that goes on using the CPU."""
    before = cpu_seconds(pid)
    eventually(lambda: cpu_seconds(pid) > before + 0.2)


@pytest.fixture
def busy(trace, tmp_path):
    """A processor on which another thread is in an endless query, and the future of that."""
    begun = tmp_path / "begun.db"
    config = vivace.TraceProcessorConfig(enable_sql_file_access=True)
    with ThreadPoolExecutor(1) as pool, vivace.TraceProcessor(trace, config=config) as tp:
        query = pool.submit(tp.query, f"ATTACH '{begun}' AS begun; {ENDLESS}")
        eventually(begun.exists)
        yield tp, query


def test_threads_that_share_a_processor_get_their_own_answers(tp):
    def ask(number):
        assert tp.analyze()["startups"]
        return next(tp.query(f"SELECT {number} + count(*) * 0 AS x FROM slice")).x

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(200))) == list(range(200))


@pytest.mark.parametrize("stop", ["interrupt", "close"])
def test_another_thread_runs_beside_a_query_and_can_stop_it(busy, stop):
    tp, query = busy
    getattr(tp, stop)()
    assert "interrupted" in str(query.exception(PATIENCE))
    if stop == "interrupt":
        assert len(tp.query("SELECT * FROM slice"))


def test_closing_at_any_moment_is_safe(startup):
    with ThreadPoolExecutor(4) as pool:
        for pause in range(40):
            tp = vivace.TraceProcessor(startup)
            queries = [pool.submit(tp.query, ENDLESS) for _ in range(3)]
            time.sleep(pause * 2e-5)
            tp.close()
            assert not wait(queries, PATIENCE).not_done
            assert all(type(q.exception()) is vivace.TraceProcessorException for q in queries)


@pytest.mark.parametrize(
    "call",
    [
        "tp.query(ENDLESS)",
        "tp.query('CREATE VIEW v AS ' + ENDLESS), tp.export(sys.argv[2], 'sqlite', ['v'])",
        "batch.execute(lambda tp: tp.query(ENDLESS))",
        "list(vivace.map_traces(lambda tp: tp.query(ENDLESS), [sys.argv[1]] * 9))",
    ],
)
@pytest.mark.parametrize("library", ["os", "polars"], ids=["python's handler", "another's"])
def test_ctrl_c_stops_a_query_and_the_next_one_works(call, library, trace, tmp_path, importable):
    script = f"""
import signal, sys, vivace
signal.signal(signal.SIGINT, signal.default_int_handler)
import {library}
ENDLESS = {ENDLESS!r}
tp, batch = vivace.TraceProcessor(sys.argv[1]), vivace.BatchTraceProcessor([sys.argv[1]] * 5)
try:
    print("ready", flush=True)
    {call}
except KeyboardInterrupt:
    print(next(tp.query("SELECT 7 AS x")).x, batch.query_single_result("SELECT 8")[-1])
"""
    command = [sys.executable, "-c", script, trace, tmp_path / "export.db"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            wait_for_work(child.pid)
            child.send_signal(signal.SIGINT)
            assert (child.communicate(timeout=PATIENCE)[0], child.returncode) == ("7 8\n", 0)
        finally:
            child.kill()


def test_ctrl_c_stops_the_wait_for_a_trace(tmp_path, importable):
    os.mkfifo(tmp_path / "pipe")
    script = (
        "import signal, sys, vivace; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "vivace.TraceProcessor(sys.argv[1])"
    )
    command = [sys.executable, "-c", script, tmp_path / "pipe"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        with open(tmp_path / "pipe", "wb"):
            child.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in child.communicate(timeout=PATIENCE)[1]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_idle_processors_and_is_told_of_busy_ones(tp, trace, busy):
    batch = vivace.BatchTraceProcessor([trace] * 2)
    wait_for_work(os.getpid())  # a statement that is only starting may hold a lock of SQLite's
    if not (child := os.fork()):
        status = 1
        try:
            signal.alarm(PATIENCE)
            assert tp.analyze() == vivace.TraceProcessor(trace).analyze()
            assert batch.query_single_result("SELECT 1") == [1, 1]
            with pytest.raises(vivace.TraceProcessorException, match="forked"):
                busy[0].query("SELECT 1")
            busy[0].close()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
