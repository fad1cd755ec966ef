"""Turns what users name into traces with their metadata."""

import os
from collections.abc import Iterable

from vivace.trace_uri_resolver.resolver import TraceContent, TraceUriResolver

TraceReference = TraceUriResolver | TraceContent
TraceListReference = TraceReference | Iterable[TraceReference]


class ResolverRegistry:
    """The resolvers that URIs can name. A text with none of their prefixes is a path."""

    def __init__(self, resolvers: Iterable[type[TraceUriResolver]] = ()) -> None:
        self.registry = {resolver.PREFIX: resolver for resolver in resolvers}

    def register(self, provider: type[TraceUriResolver]) -> None:
        self.registry[provider.PREFIX] = provider


def resolve(
    trace: TraceReference, registry: ResolverRegistry | None
) -> list[TraceUriResolver.Result]:
    """Resolvers and registries that derive from Perfetto's classes serve too."""
    if isinstance(trace, list):
        return [found for each in trace for found in resolve(each, registry)]
    if isinstance(trace, str) and registry:
        prefix, colon, _ = trace.partition(":")
        if colon and prefix in registry.registry:
            trace = registry.registry[prefix].from_trace_uri(trace)
    if isinstance(trace, str | os.PathLike):
        return [TraceUriResolver.Result(trace, {"_path": os.fsdecode(trace)})]
    if hasattr(trace, "resolve"):
        return [
            TraceUriResolver.Result(inner.trace, {**outer.metadata, **inner.metadata})
            for outer in trace.resolve()
            for inner in resolve(outer.trace, registry)
        ]
    return [TraceUriResolver.Result(trace)]
