"""One trace, under the module names of Perfetto's client."""

from vivace._native import TraceProcessorException
from vivace.trace_processor.api import SqlPackage, TraceProcessor, TraceProcessorConfig
from vivace.trace_uri_resolver.registry import TraceReference

__all__ = [
    "SqlPackage",
    "TraceProcessor",
    "TraceProcessorConfig",
    "TraceProcessorException",
    "TraceReference",
]
