"""What resolvers use to hand a trace over in pieces."""

from collections.abc import Iterator

from vivace._options import Path
from vivace.trace_uri_resolver.resolver import Readable

CHUNK_SIZE = 1 << 20


def read_generator(trace: Readable) -> Iterator[bytes]:
    return iter(lambda: trace.read(CHUNK_SIZE) or b"", b"")


def file_generator(path: Path) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from read_generator(file)
