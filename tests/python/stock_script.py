"""A script for Perfetto's client. test_stock_client.py also runs it with other imports."""

import io
import sys

import pandas as pd
import pyarrow as pa
from perfetto.batch_trace_processor.api import (
    BatchTraceProcessor,
    BatchTraceProcessorConfig,
    FailureHandling,
)
from perfetto.trace_processor import TraceProcessor, TraceProcessorConfig, TraceProcessorException
from perfetto.trace_uri_resolver import util
from perfetto.trace_uri_resolver.path import PathUriResolver
from perfetto.trace_uri_resolver.registry import ResolverRegistry
from perfetto.trace_uri_resolver.resolver import Constraint, ConstraintWithList, TraceUriResolver

program, path = sys.argv[1:]
QUERIES = [
    "SELECT ts, dur, name, category, depth FROM slice ORDER BY ts, name",
    "SELECT name, count(*), avg(dur) FROM slice GROUP BY name ORDER BY name",
    "SELECT 9007199254740993 a, 'é' b, x'00ff' c, 1 a UNION ALL SELECT NULL, NULL, 2.5, 'x'",
    "SELECT name, dur FROM slice WHERE 0",
    "CREATE VIEW long_slices AS SELECT name FROM slice WHERE dur > 2e7",
    "SELECT 1; SELECT count(*) AS n FROM long_slices",
    """WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
       SELECT i, iif(i % 3, 'n' || i, NULL) AS text, iif(i % 2, i, 'even') AS mixed FROM n""",
]


class Lab(TraceUriResolver):
    PREFIX = "lab"

    def __init__(self, phones):
        self.phones = phones

    def resolve(self):
        return [TraceUriResolver.Result(path, {"phone": phone}) for phone in self.phones]


class Builds(TraceUriResolver):
    PREFIX = "builds"

    def __init__(self, number: Constraint[int], branch: ConstraintWithList[str], clean: bool):
        print(number, branch, util.to_bool(clean))
        for join in util.and_list, util.or_list:
            lists = util.to_list(number), util.to_list(branch), [], None
            print([join(each, lambda c: f"x {c.op} {c.value}", "none") for each in lists])

    def resolve(self):
        return [TraceUriResolver.Result(Lab(["z"]), util.merge_dicts({"a": "1"}, {"phone": "y"}))]


class Counter(BatchTraceProcessor.Observer):
    phones = []

    def trace_processed(self, metadata, execution_time_seconds):
        self.phones.append(metadata["phone"])


def show(frame: pd.DataFrame):
    print(frame.columns, frame.index, frame.dtypes.tolist(), frame.to_numpy().tolist())


config = TraceProcessorConfig(bin_path=program, resolver_registry=None, load_timeout=60)
with TraceProcessor(trace=path, config=config) as tp:
    print(tp.metadata)
    for sql in QUERIES:
        result = tp.query(sql)
        print(len(result), result.column_names, result.column_count, next(result, None))
        print(list(result), list(result))
        show(result.as_pandas_dataframe())
        print(result.cell_count, result.cells.tolist())
    print(pa.table(tp.query(QUERIES[1])).to_pylist())
    try:
        tp.query("SELECT nothing_much FROM slice")
    except TraceProcessorException as error:
        print("no such column" in str(error))

with open(path, "rb") as file:
    data = file.read()
pieces = (data[at : at + 100] for at in range(0, len(data), 100))
for form in io.BytesIO(data), pieces, util.file_generator(path), [path]:
    tp = TraceProcessor(form, None, config)
    print(tp.metadata, [row.name for row in tp.query(QUERIES[0])])
    tp.close()

config.resolver_registry = ResolverRegistry(resolvers=[Lab, Builds, PathUriResolver])
for found in config.resolver_registry.resolve("builds:number>3;number<=9;branch!=a,b;clean=TRUE"):
    print(found.metadata, b"".join(found.generator) == data)
for wrong in "builds:clean>1", "builds:clean=", "builds:=1":
    try:
        config.resolver_registry.resolve(wrong)
    except ValueError:
        print("refused", util.parse_trace_uri(wrong), util.parse_trace_uri("./" + wrong))

lenient = BatchTraceProcessorConfig(config, execute_failure_handling=FailureHandling.INCREMENT_STAT)
with BatchTraceProcessor("lab:phones=a,b", lenient, Counter()) as batch:
    show(batch.query_and_flatten(QUERIES[1]))
    show(batch.query(QUERIES[0])[1])
    print(batch.query_single_result("SELECT max(dur) FROM slice"), sorted(Counter.phones))
    print(batch.execute(lambda tp: tp.metadata))
    print([frame.shape for frame in batch.query("SELECT nothing_much")])
    print(batch.stats().load_failures, batch.stats().execute_failures)
    print([metadata for _, metadata in batch.tps_and_metadata], batch.closed)
print(batch.closed)
