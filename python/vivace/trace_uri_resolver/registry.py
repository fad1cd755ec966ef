"""Turns what users name into traces with their metadata."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

from vivace.trace_uri_resolver.resolver import TraceContent, TraceUriResolver
from vivace.trace_uri_resolver.util import Readable, file_generator, parse_trace_uri, read_generator

TraceReference = TraceUriResolver | TraceContent
TraceListReference = TraceReference | Iterable[TraceReference]


class ResolverRegistry:
    """The resolvers that URIs can name. A text with none of their prefixes is a path."""

    @dataclass
    class Result:
        generator: Iterator[bytes]
        metadata: dict[str, str]

    def __init__(self, resolvers: Iterable[type[TraceUriResolver]] = ()) -> None:
        self.registry = {resolver.PREFIX: resolver for resolver in resolvers}

    def register(self, provider: type[TraceUriResolver]) -> None:
        self.registry[provider.PREFIX] = provider

    def resolve(self, ref: TraceReference | list[TraceReference]) -> list[Result]:
        """Each trace as pieces, for a script that reads them itself."""
        found = resolve(ref, self)
        return [ResolverRegistry.Result(pieces_of(each.trace), each.metadata) for each in found]


def pieces_of(trace: TraceContent) -> Iterator[bytes]:
    if isinstance(trace, bytes | bytearray | memoryview):
        return iter([bytes(trace)])
    if isinstance(trace, str | os.PathLike):
        return file_generator(trace)
    if hasattr(trace, "read"):
        return read_generator(cast(Readable, trace))
    if isinstance(trace, Iterable):
        return iter(trace)
    raise TypeError(f"a trace is a path, bytes, a binary file or a generator, not {trace!r}")


def resolve(
    trace: TraceReference | list[TraceReference], registry: ResolverRegistry | None
) -> list[TraceUriResolver.Result]:
    """Resolvers and registries that derive from Perfetto's classes serve too."""
    if isinstance(trace, list):
        return [found for each in trace for found in resolve(each, registry)]
    if isinstance(trace, str) and registry:
        prefix, _ = parse_trace_uri(trace)
        if prefix and prefix in registry.registry:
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
