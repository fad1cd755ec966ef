"""Perfetto's registries need a resolver for paths. Here they work without it, or with it."""

from vivace.trace_uri_resolver.resolver import TraceUriResolver


class PathUriResolver(TraceUriResolver):
    def __init__(self, path: str) -> None:
        self.path = path

    def resolve(self) -> list[TraceUriResolver.Result]:
        return [TraceUriResolver.Result(self.path)]
