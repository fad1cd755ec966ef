"""A loaded trace."""

import itertools
import json
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self, TypeVar

from vivace import _loading, _options, _parquet, _threads
from vivace._native import TraceProcessorException as TraceProcessorException
from vivace._options import Path
from vivace.common.query_result_iterator import QueryResultIterator, Row
from vivace.trace_uri_resolver.registry import ResolverRegistry, TraceReference, resolve
from vivace.trace_uri_resolver.resolver import TraceUriResolver

T = TypeVar("T")


class TraceWarning(UserWarning):
    """A trace is damaged or unreadable, so results may lack some of it."""


@dataclass
class SqlPackage:
    """A folder of SQL modules, and the first part of their names if that is not the folder's."""

    path: Path
    package: str | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path) + (f"@{self.package}" if self.package else "")


@dataclass
class TraceProcessorConfig:
    """The fields of Perfetto's class, in its order.

    Only `resolver_registry`, `add_sql_packages` and `enable_sql_file_access` matter here; the
    others are about starting a server.
    """

    bin_path: str | None = None
    unique_port: bool = True
    verbose: bool = False
    ingest_ftrace_in_raw: bool = False
    enable_dev_features: bool = False
    resolver_registry: ResolverRegistry | None = None
    load_timeout: int = 30
    extra_flags: Sequence[str] | None = None
    add_sql_packages: Sequence[Path | SqlPackage] | None = None
    fetch_latest_trace_processor: bool = False
    enable_sql_file_access: bool = False


class TraceProcessor:
    """Loads a trace into this process. Threads may share it, and their calls then take turns.

    `trace` is a path, bytes, a binary file, a generator of bytes or a resolver. With none, the
    tables are empty. Damage that loading met is listed in `warnings`.
    """

    def __init__(
        self,
        trace: TraceReference | None = None,
        addr: str | None = None,
        config: TraceProcessorConfig | None = None,
        file_path: str | None = None,
        metadata: dict[str, str] | None = None,
        remote: str | None = None,
    ) -> None:
        if addr or remote:
            raise TraceProcessorException(
                "vivace runs in this process, so it takes trace= and not addr= or remote=; "
                "Perfetto's own client can reach a server"
            )
        if trace is not None and file_path is not None:
            raise TraceProcessorException("give trace or file_path, not both")
        self.config = config or TraceProcessorConfig()
        self.resolver_registry = self.config.resolver_registry or ResolverRegistry()
        found = _only_trace(file_path if trace is None else trace, self.resolver_registry)
        self.metadata = dict(metadata or found.metadata)
        self._export_mode = _loading.mode_for_copies(found.trace)
        self._connection = _loading.load(found.trace)
        packages = tuple(map(os.fsencode, self.config.add_sql_packages or ()))
        self._connection.configure(packages, self.config.enable_sql_file_access)
        self._turn = threading.RLock()
        _processors.add(self)

        damage = map(self._connection.warning, itertools.count())
        self.warnings = list(map(str, itertools.takewhile(bool, damage)))
        for text in self.warnings:
            warnings.warn(f"{self.metadata.get('_path', 'trace')}: {text}", TraceWarning, 2)

    def query(self, sql: str) -> QueryResultIterator:
        """Runs the statements, and returns the rows of the last."""
        with self._turn:
            return QueryResultIterator(self._connection.query(sql))

    def analyze(
        self,
        *,
        process: str | int | None = None,
        threshold: float | str = "10ms",
        top: int = 50,
        exact_names: bool = False,
        dictionary: Path | None = None,
    ) -> dict[str, Any]:
        """What is slow, and why: the JSON of `vivace analyze`. A `top` of 0 keeps every row."""
        options = (
            None if process is None else str(process),
            _options.nanoseconds("threshold", threshold),
            _options.not_negative("top", top),
            exact_names,
            _options.optional_path(dictionary),
        )
        report: dict[str, Any] = json.loads(self._run(lambda: self._connection.analyze(*options)))
        return report

    def check(
        self,
        *,
        dictionary: Path | None = None,
        start: float | str | None = None,
        end: float | str | None = None,
    ) -> dict[str, Any]:
        """How far the trace can be trusted: the JSON of `vivace check`.

        Its added key "outcome" is "passed", "failed" or "no_evidence". `start` and `end` are
        timestamps, or times such as "1.5s" since the trace began.
        """
        phases = _options.optional_path(dictionary)
        window = _options.moment("start", start), _options.moment("end", end)
        outcome, text = self._run(lambda: self._connection.check(phases, *window))
        return {"outcome": outcome, **json.loads(text)}

    def tables(self) -> list[str]:
        """The tables and views of the trace, of included modules and of earlier statements."""
        with self._turn:
            return self._connection.tables()

    def export(
        self, output_path: Path, export_format: str, tables: Iterable[str] | None = None
    ) -> None:
        """Writes tables, or all, as one "sqlite" database or as a folder of "parquet" files."""
        if tables is None:
            tables = self.tables()
        names = [tables] if isinstance(tables, str) else list(tables)
        if not names:
            raise TraceProcessorException("there is no table to export")
        if export_format == "sqlite":
            path, encoded = os.fsencode(output_path), tuple(map(str.encode, names))
            with self._turn:
                self._connection.export_sqlite(path, encoded, self._export_mode)
        elif export_format == "parquet":
            _parquet.write_tables(self.query, names, output_path, self._export_mode)
        else:
            raise TraceProcessorException(f"the format {export_format!r} is not sqlite or parquet")

    def interrupt(self) -> None:
        """Makes the query that another thread is running fail soon."""
        self._connection.interrupt()

    def close(self) -> None:
        """Frees the trace, and interrupts a query that is running. Results stay valid."""
        self._connection.close()

    def metric(self, *arguments: object, **options: object) -> NoReturn:
        """Perfetto's metrics, summaries and metatraces do not exist here."""
        raise TraceProcessorException(
            "vivace has no metrics, trace summaries or metatraces; use query() or analyze()"
        )

    trace_summary = enable_metatrace = disable_and_read_metatrace = metric

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, work: Callable[[], T]) -> T:
        def in_turn() -> T:
            with self._turn:
                return work()

        return _threads.interruptibly(in_turn)

    QueryResultIterator = QueryResultIterator
    Row = Row


def _only_trace(
    trace: TraceReference | None, registry: ResolverRegistry
) -> TraceUriResolver.Result:
    found = resolve(_loading.EMPTY_TRACE if trace is None else trace, registry)
    if len(found) != 1:
        raise TraceProcessorException(
            f"trace= stands for {len(found)} traces, not one; BatchTraceProcessor takes many"
        )
    return found[0]


def _renew_locks() -> None:
    """A forked child has none of the threads that held them."""
    for processor in _processors:
        processor._turn = threading.RLock()


_processors: weakref.WeakSet[TraceProcessor] = weakref.WeakSet()
os.register_at_fork(after_in_child=_renew_locks)
