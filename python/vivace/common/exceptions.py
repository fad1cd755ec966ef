"""The other name that Perfetto's client has for its exception."""

from vivace._native import TraceProcessorException

PerfettoException = TraceProcessorException
