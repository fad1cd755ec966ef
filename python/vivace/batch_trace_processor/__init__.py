"""Many loaded traces, under the module names of Perfetto's client."""

from vivace.batch_trace_processor.api import BatchTraceProcessor, BatchTraceProcessorConfig
from vivace.trace_uri_resolver.registry import TraceListReference

__all__ = ["BatchTraceProcessor", "BatchTraceProcessorConfig", "TraceListReference"]
