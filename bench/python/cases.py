"""cases.py CLIENT ENGINE CASE TRACE RUNS prints the seconds of each run, as JSON.

CLIENT is the package to import, vivace or perfetto, and ENGINE the program that the second starts.
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

SLICES = "SELECT id, ts, dur, name, track_id FROM slice"
FRAMES = {
    "pandas": f"{SLICES} LIMIT 1000000",
    "typed": f"{SLICES} LIMIT 1000000",
    "join": """SELECT s.ts, s.dur / 1e6 AS ms, s.cpu, t.name, t.tid
               FROM sched s JOIN thread t USING (utid) LIMIT 1000000""",
    "wide": f"SELECT {', '.join(['ts, dur, name, depth, parent_id'] * 4)} FROM slice LIMIT 200000",
    "texts": "SELECT name || ' at ' || ts AS label, name FROM slice LIMIT 500000",
}
BY_NAME = "SELECT name, count(*), sum(dur) FROM slice GROUP BY name ORDER BY 3 DESC LIMIT 10"

client, engine, case, trace, runs = sys.argv[1:]


def open_trace(source: object) -> Any:
    api = importlib.import_module(f"{client}.trace_processor")
    return api.TraceProcessor(trace=source, config=api.TraceProcessorConfig(bin_path=engine))


def ask_once(source: object) -> None:
    with open_trace(source) as tp:
        tp.query("SELECT count(*) FROM slice")


def ask_a_stream() -> None:
    with open(trace, "rb") as file:
        ask_once(file)


def ask_each_copy() -> None:
    results = importlib.import_module(client).query_traces(trace, BY_NAME)
    if any(len(result.value) != 10 for result in results):
        raise SystemExit("a trace gave the wrong rows")


def ask_on_spark() -> list[float]:
    """On two local workers, once a first call has warmed them up."""
    session = importlib.import_module("pyspark.sql").SparkSession
    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    with session.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
        query = importlib.import_module("vivace.spark").query
        copies = sorted(Path(trace).iterdir())
        query(spark, copies[:8], BY_NAME).collect()
        return [seconds(lambda: query(spark, trace, BY_NAME).collect())]


def work_on(tp: Any) -> Callable[[], object]:
    if case in FRAMES:
        options = {"typed": True} if (case, client) == ("typed", "vivace") else {}
        return lambda: tp.query(FRAMES[case]).as_pandas_dataframe(**options)
    return {
        "iterate": lambda: sum(row.dur for row in tp.query(f"{SLICES} LIMIT 500000")),
        "tiny": lambda: [next(tp.query(f"{SLICES} WHERE id = {i}")).name for i in range(1000)],
        "tiny_frames": lambda: [
            tp.query(f"{SLICES} WHERE id >= {i} LIMIT 10").as_pandas_dataframe()
            for i in range(1000)
        ],
    }[case]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()  # noqa: F841 (it is freed after the clock is read)
    return time.perf_counter() - start


def repeated(work: Callable[[], object]) -> list[float]:
    work()  # imports what it needs
    return [seconds(work) for _ in range(int(runs))]


def main() -> list[float]:
    if case == "import":
        return [seconds(lambda: importlib.import_module(f"{client}.trace_processor"))]
    if case == "copies":
        return [seconds(ask_each_copy)]
    if case == "spark":
        return ask_on_spark()
    if case in ("open", "stream"):
        return repeated(ask_a_stream if case == "stream" else lambda: ask_once(trace))
    with open_trace(trace) as tp:
        return repeated(work_on(tp))


print(json.dumps(main()))
