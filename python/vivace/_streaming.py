"""Many traces, of which only a few are in memory at a time."""

from __future__ import annotations

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from vivace._native import TraceProcessorException
from vivace._sources import Source, failure_text, find_traces
from vivace._threads import core_count, result_of
from vivace.common.query_result_iterator import QueryResultIterator
from vivace.trace_processor.api import TraceProcessor, TraceProcessorConfig
from vivace.trace_uri_resolver.registry import TraceListReference

if TYPE_CHECKING:
    import pyarrow.fs

T = TypeVar("T")

# So that the workers need not wait while the caller handles a result, or for one slow trace.
RESULTS_PER_WORKER = 2


@dataclass(frozen=True)
class TraceResult(Generic[T]):
    """What came of one trace: a `value`, or else an `error` that says why there is none."""

    metadata: dict[str, str]
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    _value: T | None = field(default=None, repr=False)

    @property
    def path(self) -> str | None:
        return self.metadata.get("_path")

    @property
    def value(self) -> T:
        """Raises the error, if there is one, so that it cannot go unnoticed."""
        if self.error is not None:
            raise TraceProcessorException(self.error)
        return cast(T, self._value)


def map_traces(
    function: Callable[[TraceProcessor], T],
    traces: TraceListReference,
    *,
    workers: int | None = None,
    config: TraceProcessorConfig | None = None,
    filesystem: pyarrow.fs.FileSystem | None = None,
) -> Iterator[TraceResult[T]]:
    """Loads each trace, calls the function on it and closes it; yields the results in order.

    `traces` is a folder, a bucket's URL, a resolver, or an iterable of those and of traces. There
    is a worker for each core by default, and each holds one trace at a time.
    """
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    config = config or TraceProcessorConfig()
    sources = find_traces(traces, config.resolver_registry, filesystem)
    return Visitor(function, config).visit_all(sources, workers or core_count())


def query_traces(
    traces: TraceListReference,
    sql: str,
    *,
    workers: int | None = None,
    config: TraceProcessorConfig | None = None,
    filesystem: pyarrow.fs.FileSystem | None = None,
) -> Iterator[TraceResult[QueryResultIterator]]:
    """As `map_traces`, for a query. SQL that fails even on an empty trace raises at once."""
    rehearse(sql, config)
    return map_traces(
        lambda tp: tp.query(sql), traces, workers=workers, config=config, filesystem=filesystem
    )


def rehearse(sql: str, config: TraceProcessorConfig | None) -> QueryResultIterator:
    with TraceProcessor(config=config) as empty:
        return empty.query(sql)


class Visitor(Generic[T]):
    """Applies a function to traces, and knows which are open so that it can stop early."""

    def __init__(self, function: Callable[[TraceProcessor], T], config: TraceProcessorConfig):
        self._function, self._config = function, config
        self._open: set[TraceProcessor] = set()
        self._stopped = threading.Event()

    def visit(self, source: Source) -> TraceResult[T]:
        try:
            tp = TraceProcessor(source.trace, config=self._config, metadata=source.metadata)
        except (TraceProcessorException, OSError) as error:
            return TraceResult(source.metadata, failure_text(source.metadata, error))
        self._open.add(tp)
        try:
            if self._stopped.is_set():
                raise TraceProcessorException("interrupted")
            return TraceResult(source.metadata, None, tp.warnings, self._function(tp))
        except TraceProcessorException as error:
            return TraceResult(source.metadata, failure_text(source.metadata, error), tp.warnings)
        finally:
            self._open.remove(tp)
            tp.close()

    def visit_all(self, sources: Iterable[Source], workers: int) -> Iterator[TraceResult[T]]:
        pool = ThreadPoolExecutor(workers, "vivace")
        visits = (pool.submit(self.visit, source) for source in sources)
        try:
            ahead = deque(itertools.islice(visits, workers * RESULTS_PER_WORKER))
            while ahead:
                yield result_of(ahead.popleft())
                ahead.extend(itertools.islice(visits, 1))
        finally:
            self._stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for tp in list(self._open):
                tp.close()
