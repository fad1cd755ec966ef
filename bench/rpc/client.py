"""One job through Perfetto's own Python client. Prints its seconds.

usage: client.py PROGRAM TRACE JOB
"""

import sys
import time
from collections.abc import Callable
from typing import Any

from perfetto.batch_trace_processor.api import BatchTraceProcessor, BatchTraceProcessorConfig
from perfetto.trace_processor import TraceProcessor, TraceProcessorConfig

BY_NAME = "SELECT name, count(*), sum(dur) FROM slice GROUP BY name"
STARTS = 10


def load(config: TraceProcessorConfig, trace: str) -> int:
    with TraceProcessor(trace=trace, config=config) as processor:
        return len(processor.query(BY_NAME))


def load_in_turn(config: TraceProcessorConfig, trace: str) -> int:
    return sum(load(config, trace) for _ in range(STARTS))


def load_batch(config: TraceProcessorConfig, trace: str) -> int:
    with BatchTraceProcessor([trace] * STARTS, BatchTraceProcessorConfig(config)) as batch:
        return len(batch.query_and_flatten(BY_NAME))


def many_rows(processor: TraceProcessor) -> int:
    result: Any = processor.query("SELECT id, ts, dur, name FROM slice LIMIT 1000000")
    return len(result.as_pandas_dataframe())


def many_queries(processor: TraceProcessor) -> int:
    lookups = (f"SELECT ts, dur, name FROM slice WHERE id = {row}" for row in range(1000))
    return sum(len(processor.query(lookup)) for lookup in lookups)


def timed(job: Callable[[], int]) -> None:
    start = time.perf_counter()
    if not job():
        raise SystemExit("the job gave no rows")
    print(time.perf_counter() - start)


def main(program: str, trace: str, job: str) -> None:
    config = TraceProcessorConfig(bin_path=program)
    loads = {each.__name__: each for each in (load, load_in_turn, load_batch)}
    queries = {each.__name__: each for each in (many_rows, many_queries)}
    if job in loads:
        timed(lambda: loads[job](config, trace))
    else:
        with TraceProcessor(trace=trace, config=config) as processor:
            timed(lambda: queries[job](processor))


if __name__ == "__main__":
    main(*sys.argv[1:])
