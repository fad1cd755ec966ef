"""Many traces: all loaded, or a few at a time."""

import gzip
import itertools
import os
import threading

import pytest
from traces import chrome

import vivace
from vivace import BatchTraceProcessor, FailureHandling, TraceProcessorException

COUNT = "SELECT count(*) AS n FROM slice"
FAILS_ON_TWO = "SELECT abs(-9223372036854775807 - (count(*) = 2)) > 0 AS n FROM slice"


def slices(count):
    return chrome(*(dict(ph="X", tid=1, name="s", ts=i * 9, dur=1) for i in range(count))).encode()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / ".git").mkdir()
    (tmp_path / "a.json").write_bytes(slices(1))
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(slices(2)))
    (tmp_path / "c.txt").write_text("Notes on these runs\n")
    (tmp_path / "deep/d.json").write_bytes(slices(3))
    (tmp_path / "e.json").symlink_to("gone")
    (tmp_path / ".DS_Store").touch()
    (tmp_path / ".git/HEAD").touch()
    os.mkfifo(tmp_path / "pipe")
    return tmp_path


def test_streaming_gives_each_file_in_order_with_its_value_or_its_error(folder):
    results = list(vivace.query_traces(folder, COUNT))
    names = ["a.json", "b.json.gz", "c.txt", "deep/d.json", "e.json"]
    assert [result.path for result in results] == [str(folder / name) for name in names]
    assert [next(result.value).n for result in results if not result.error] == [1, 2, 3]
    assert "c.txt: not a trace" in results[2].error and "No such file" in results[4].error
    with pytest.raises(TraceProcessorException, match="c.txt"):
        print(results[2].value)


def test_sql_that_is_wrong_everywhere_raises_and_otherwise_one_trace_fails(folder):
    with pytest.raises(TraceProcessorException, match="no such table"):
        vivace.query_traces(folder, "SELECT * FROM slise")
    first, second, *_ = vivace.query_traces(folder, FAILS_ON_TWO)
    assert not first.error and "b.json.gz" in second.error and "overflow" in second.error


def test_a_folder_that_is_missing_or_empty_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        list(vivace.query_traces(tmp_path / "absent", COUNT))
    with pytest.raises(TraceProcessorException, match="holds no files"):
        list(vivace.query_traces(tmp_path, COUNT))


def test_streaming_runs_in_parallel_and_only_a_little_ahead():
    taken, together = itertools.count(), threading.Barrier(3, timeout=60)
    endless = (slices(1) for _ in taken)
    results = vivace.map_traces(lambda tp: (together.wait(), tp)[1], endless, workers=3)
    finished = [result.value for result in itertools.islice(results, 30)]
    together.abort()
    results.close()
    assert next(taken) <= 30 + 3 * 2
    with pytest.raises(TraceProcessorException, match="closed"):
        finished[-1].query(COUNT)


def test_a_fault_in_the_users_function_is_raised():
    with pytest.raises(ZeroDivisionError):
        list(vivace.map_traces(lambda tp: 1 / 0, [slices(1)]))


def test_a_batch_raises_for_an_unreadable_trace_unless_told_to_count_it(folder):
    with pytest.raises(TraceProcessorException, match="c.txt"):
        BatchTraceProcessor(folder)
    counting = FailureHandling.INCREMENT_STAT
    config = vivace.BatchTraceProcessorConfig(
        load_failure_handling=counting, execute_failure_handling=counting
    )
    with BatchTraceProcessor(folder, config) as batch:
        assert batch.query_single_result(COUNT) == [1, 2, 3]
        assert batch.query_and_flatten_polars(FAILS_ON_TWO).rows() == [
            (1, str(folder / "a.json")),
            (1, str(folder / "deep/d.json")),
        ]
    stats = batch.stats()
    assert (stats.load_failures, stats.execute_failures, len(stats.errors)) == (2, 1, 3)
    assert "b.json.gz" in stats.errors[-1]


def test_a_single_result_must_be_one_cell():
    with pytest.raises(TraceProcessorException, match="not 2 and 1"):
        BatchTraceProcessor([slices(2)]).query_single_result("SELECT id FROM slice")


def test_a_name_that_is_not_utf8_spoils_nothing(tmp_path):
    (tmp_path / os.fsdecode(b"l\xe9.json")).write_bytes(slices(2))
    with BatchTraceProcessor(tmp_path) as batch:
        assert batch.query_and_flatten(COUNT).values.tolist() == [[2, f"{tmp_path}/l\ufffd.json"]]
    assert [next(found.value).n for found in vivace.query_traces(tmp_path.as_uri(), COUNT)] == [2]
