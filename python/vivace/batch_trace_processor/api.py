"""Many traces that all stay loaded, for one query after another."""

from __future__ import annotations

import abc
import enum
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar

from vivace._native import TraceProcessorException
from vivace._optional import needs
from vivace._sources import Source, as_utf8, failure_text, find_traces
from vivace._threads import core_count, result_of
from vivace.trace_processor.api import TraceProcessor, TraceProcessorConfig
from vivace.trace_uri_resolver.registry import TraceListReference

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

T = TypeVar("T")
Item = TypeVar("Item")
Metadata = dict[str, str]

INTERRUPT_PERIOD_S = 0.02


class FailureHandling(enum.Enum):
    RAISE_EXCEPTION = 0
    INCREMENT_STAT = 1  # go on without that trace


@dataclass
class BatchTraceProcessorConfig:
    tp_config: TraceProcessorConfig = field(default_factory=TraceProcessorConfig)
    load_failure_handling: FailureHandling = FailureHandling.RAISE_EXCEPTION
    execute_failure_handling: FailureHandling = FailureHandling.RAISE_EXCEPTION


@dataclass
class Stats:
    """The failures that were not raised. Each has a line in `errors` that names its trace."""

    load_failures: int = 0
    execute_failures: int = 0
    errors: list[str] = field(default_factory=list)


class BatchTraceProcessor:
    """Loads every trace, and runs each call on all of them in parallel.

    `traces` is a list, a resolver, a folder or a bucket's URL. For more traces than fit in memory,
    use `query_traces` or `map_traces`.
    """

    class Observer(abc.ABC):
        @abc.abstractmethod
        def trace_processed(self, metadata: Metadata, execution_time_seconds: float) -> None:
            """Called for each trace by the calls that flatten, on a worker's thread."""

    def __init__(
        self,
        traces: TraceListReference,
        config: BatchTraceProcessorConfig | None = None,
        observer: Observer | None = None,
    ) -> None:
        self.config = config or BatchTraceProcessorConfig()
        self.observer = observer
        self.closed = False
        self._stats = Stats()
        self._counting = threading.Lock()
        self._processors: list[TraceProcessor] = []
        sources = find_traces(traces, self.config.tp_config.resolver_registry)
        self._processors = [tp for tp in self._in_parallel(self._load, sources) if tp]

    @property
    def tps_and_metadata(self) -> list[tuple[TraceProcessor, Metadata]]:
        return [(tp, tp.metadata) for tp in self._processors]

    def query(self, sql: str) -> list[pd.DataFrame]:
        return self.execute(lambda tp: tp.query(sql).as_pandas_dataframe())

    def query_and_flatten(self, sql: str) -> pd.DataFrame:
        return self.execute_and_flatten(lambda tp: tp.query(sql).as_pandas_dataframe())

    def query_polars(self, sql: str) -> list[pl.DataFrame]:
        return self.execute(lambda tp: tp.query(sql).as_polars_dataframe())

    def query_and_flatten_polars(self, sql: str) -> pl.DataFrame:
        return self.execute_and_flatten_polars(lambda tp: tp.query(sql).as_polars_dataframe())

    def query_single_result(self, sql: str) -> list[Any]:
        """The only cell of each trace's result."""

        def only_cell(tp: TraceProcessor) -> Any:
            result = tp.query(sql)
            if (result.row_count, result.column_count) != (1, 1):
                raise TraceProcessorException(
                    "the query must give a single row and a single column, "
                    f"not {result.row_count} and {result.column_count}"
                )
            return getattr(next(result), result.column_names[0])

        return self.execute(only_cell)

    def execute(self, fn: Callable[[TraceProcessor], Any]) -> list[Any]:
        """The function's value for each trace, or an empty DataFrame for a counted failure."""
        return self._in_parallel(lambda tp: self._call(fn, tp, _empty_frame), self._processors)

    def execute_and_flatten(self, fn: Callable[[TraceProcessor], pd.DataFrame]) -> pd.DataFrame:
        """Joins the function's frames into one, with each trace's metadata as added columns."""
        with needs("pandas"):
            import pandas as pd
        frames = [frame.assign(**metadata) for frame, metadata in self._frames(fn)]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def execute_and_flatten_polars(
        self, fn: Callable[[TraceProcessor], pl.DataFrame]
    ) -> pl.DataFrame:
        with needs("polars"):
            import polars as pl
        frames = [
            frame.with_columns(pl.lit(value).alias(key) for key, value in metadata.items())
            for frame, metadata in self._frames(fn)
        ]
        return pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame()

    def metric(self, metrics: list[str]) -> list[Any]:
        return self.execute(lambda tp: tp.metric(metrics))

    def stats(self) -> Stats:
        return self._stats

    def close(self) -> None:
        self.closed = True
        for tp in self._processors:
            tp.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _load(self, source: Source) -> TraceProcessor | None:
        try:
            config = self.config.tp_config
            return TraceProcessor(source.trace, config=config, metadata=source.metadata)
        except Exception as error:
            if self.config.load_failure_handling == FailureHandling.RAISE_EXCEPTION:
                raise
            with self._counting:
                self._stats.load_failures += 1
                self._stats.errors.append(failure_text(source.metadata, error))
            return None

    def _call(
        self, fn: Callable[[TraceProcessor], T], tp: TraceProcessor, otherwise: Callable[[], T]
    ) -> T:
        try:
            return fn(tp)
        except TraceProcessorException as error:
            if self.config.execute_failure_handling == FailureHandling.RAISE_EXCEPTION:
                raise TraceProcessorException(failure_text(tp.metadata, error)) from None
            with self._counting:
                self._stats.execute_failures += 1
                self._stats.errors.append(failure_text(tp.metadata, error))
            return otherwise()

    def _frames(self, fn: Callable[[TraceProcessor], T]) -> list[tuple[T, Metadata]]:
        def observed(tp: TraceProcessor) -> tuple[T | None, Metadata]:
            began = time.perf_counter()
            frame = self._call(fn, tp, lambda: None)
            if self.observer:
                self.observer.trace_processed(tp.metadata, time.perf_counter() - began)
            return frame, _as_columns(tp.metadata)

        outcomes = self._in_parallel(observed, self._processors)
        return [(frame, metadata) for frame, metadata in outcomes if frame is not None]

    def _in_parallel(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """After an exception, Ctrl-C included, nothing is left running."""
        stopped = threading.Event()
        busy_threads: set[int] = set()  # Ctrl-C can come before a future is known here

        def unless_stopped(item: Item) -> T:
            busy_threads.add(threading.get_ident())
            try:
                if stopped.is_set():
                    raise CancelledError
                return work(item)
            finally:
                busy_threads.remove(threading.get_ident())

        with ThreadPoolExecutor(core_count(), "vivace") as pool:
            try:
                return list(map(result_of, [pool.submit(unless_stopped, item) for item in items]))
            finally:
                stopped.set()
                while busy_threads:
                    for tp in self._processors:
                        tp.interrupt()
                    time.sleep(INTERRUPT_PERIOD_S)


def _as_columns(metadata: Metadata) -> Metadata:
    return {
        key: as_utf8(value) if isinstance(value, str) else value for key, value in metadata.items()
    }


def _empty_frame() -> Any:
    with needs("pandas"):
        import pandas as pd
    return pd.DataFrame()
