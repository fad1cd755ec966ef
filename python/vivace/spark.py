"""One query over many traces, on Apache Spark. Every executor needs this package too.

The first job loads each trace once, on an executor, and keeps its rows there as Arrow. The driver
learns only which traces failed and what kinds of value each column has. From those it makes one
schema, to which the DataFrame casts the kept rows.
"""

from __future__ import annotations

import functools
import operator
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from vivace import _native
from vivace._optional import needs
from vivace._sources import Source, StoredTrace, as_utf8, find_traces
from vivace._streaming import Visitor, rehearse
from vivace.trace_processor.api import TraceProcessorConfig, TraceWarning
from vivace.trace_uri_resolver.registry import TraceListReference

with needs("pyspark pyarrow pandas"):
    import pyarrow as pa
    from pyspark import StorageLevel
    from pyspark.sql.pandas.types import from_arrow_schema

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

__all__ = ["Problem", "query"]

TASKS_PER_CORE = 2
TRACES_PER_TASK = 500
ROWS_PER_PIECE = 10_000
# Spark cannot store a column of no type, so one that is NULL throughout is text.
TYPES = {"n": pa.string(), "l": pa.int64(), "g": pa.float64(), "U": pa.string(), "Z": pa.binary()}


class Problem(NamedTuple):
    path: str
    message: str  # it names the path
    skipped: bool  # or else the trace is damaged, and its rows are those that could be read


class _Summary(NamedTuple):
    """All that the driver hears of a trace."""

    kinds: list[int]  # of the values in each column
    problems: list[Problem]


def _warn(problem: Problem) -> None:
    warnings.warn(("skipped " if problem.skipped else "") + problem.message, TraceWarning, 3)


def query(
    spark: SparkSession,
    traces: TraceListReference,
    sql: str,
    *,
    config: TraceProcessorConfig | None = None,
    filesystem: pa.fs.FileSystem | None = None,
    on_problem: Callable[[Problem], object] = _warn,
) -> DataFrame:
    """Runs the query on every trace now, and returns all rows, with their trace in `_path`.

    `traces` is a folder that all executors see, a bucket's URL, a resolver, or a list of those and
    of paths. Each unreadable or damaged trace is passed to `on_problem`, which warns by default.
    """
    config = config or TraceProcessorConfig()
    rehearsal = rehearse(sql, config)
    sources = list(map(_for_executors, find_traces(traces, config.resolver_registry, filesystem)))
    labels = list(dict.fromkeys(["_path", *(key for each in sources for key in each.metadata)]))
    names = rehearsal.as_arrow_table().column_names
    if taken := {name.lower() for name in names} & {label.lower() for label in labels}:
        raise _native.TraceProcessorException(f"the column name {taken.pop()} is kept for metadata")

    context = spark.sparkContext
    tasks = max(context.defaultParallelism * TASKS_PER_CORE, len(sources) // TRACES_PER_TASK)
    kept = context.parallelize(sources, tasks).flatMap(
        functools.partial(_visit, sql, config, labels)
    )
    kept.persist(StorageLevel.DISK_ONLY)
    summaries = kept.filter(lambda item: isinstance(item, _Summary)).collect()
    for summary in summaries:
        for problem in summary.problems:
            on_problem(problem)

    kinds = [summary.kinds for summary in summaries if summary.kinds] or [rehearsal._rows.kinds()]
    types = [_common_type(column) for column in zip(*kinds, strict=True)]
    schema = pa.schema([*zip(names, types, strict=True), *((name, pa.string()) for name in labels)])
    pieces = kept.filter(lambda item: isinstance(item, bytes)).map(lambda piece: (piece,))
    return spark.createDataFrame(pieces, "piece binary").mapInArrow(
        functools.partial(_unpack, schema), from_arrow_schema(schema)
    )


def _for_executors(source: Source) -> Source:
    if isinstance(source.trace, str | os.PathLike):
        return Source(os.path.abspath(source.trace), source.metadata)
    if isinstance(source.trace, StoredTrace):
        return source
    raise TypeError(f"Spark takes paths and URLs, not {type(source.trace).__name__}")


def _common_type(kinds: Iterable[int]) -> pa.DataType:
    return TYPES[_native.arrow_format(functools.reduce(operator.or_, kinds))]


def _visit(
    sql: str, config: TraceProcessorConfig, labels: list[str], source: Source
) -> Iterator[_Summary | bytes]:
    result = Visitor(lambda tp: tp.query(sql), config).visit(source)
    path = source.metadata["_path"]
    if result.error is not None:
        yield _Summary([], [Problem(path, result.error, skipped=True)])
        return
    damage = [Problem(path, f"{path}: {text}", skipped=False) for text in result.warnings]
    yield _Summary(result.value._rows.kinds(), damage)

    values = [_label_text(source.metadata.get(label)) for label in labels]
    for batch in result.value.as_arrow_table().to_batches(ROWS_PER_PIECE):
        for label, value in zip(labels, values, strict=True):
            batch = batch.append_column(label, pa.repeat(value, len(batch)))
        yield _pack(batch)


def _label_text(value: object) -> pa.Scalar:
    return pa.scalar(None if value is None else as_utf8(str(value)), pa.string())


def _pack(batch: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def _unpack(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for piece in batch.column(0):
            rows = pa.ipc.open_stream(piece.as_buffer()).read_next_batch()
            yield pa.record_batch(list(map(_widened, rows.columns, schema.types)), schema=schema)


def _widened(column: pa.Array, type: pa.DataType) -> pa.Array:
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    if is_number and type == pa.binary():
        column = column.cast(pa.string())
    return column.cast(type)
