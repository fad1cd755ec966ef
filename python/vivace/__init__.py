"""SQL and analyses on Perfetto traces, inside this process.

with vivace.TraceProcessor(trace="app.pftrace") as tp:
    frame = tp.query("SELECT name, dur FROM slice").as_pandas_dataframe()
"""

from vivace._compare import compare
from vivace._native import VERSION, TraceProcessorException
from vivace._streaming import TraceResult, map_traces, query_traces
from vivace.batch_trace_processor.api import (
    BatchTraceProcessor,
    BatchTraceProcessorConfig,
    FailureHandling,
)
from vivace.common.query_result_iterator import QueryResultIterator, Row
from vivace.trace_processor.api import (
    SqlPackage,
    TraceProcessor,
    TraceProcessorConfig,
    TraceWarning,
)
from vivace.trace_uri_resolver.registry import ResolverRegistry
from vivace.trace_uri_resolver.resolver import TraceUriResolver

__version__ = VERSION
__all__ = [
    "BatchTraceProcessor",
    "BatchTraceProcessorConfig",
    "FailureHandling",
    "QueryResultIterator",
    "ResolverRegistry",
    "Row",
    "SqlPackage",
    "TraceProcessor",
    "TraceProcessorConfig",
    "TraceProcessorException",
    "TraceResult",
    "TraceUriResolver",
    "TraceWarning",
    "compare",
    "map_traces",
    "query_traces",
]
