"""Perfetto's registries need a resolver for paths. Here they work without it, or with it."""

from typing import Self

from vivace.trace_uri_resolver.resolver import TraceUriResolver


class PathUriResolver(TraceUriResolver):
    def __init__(self, path: str) -> None:
        self.path = path

    def resolve(self) -> list[TraceUriResolver.Result]:
        return [TraceUriResolver.Result(self.path)]

    @classmethod
    def from_trace_uri(cls, uri: str) -> Self:
        return cls(uri)
