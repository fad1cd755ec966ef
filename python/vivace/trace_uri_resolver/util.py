"""Helpers for writing a resolver."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from vivace._options import Path

CHUNK_SIZE = 1 << 20
TRUTH = {"true": True, "1": True, "false": False, "0": False}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def read_generator(trace: Readable) -> Iterator[bytes]:
    return iter(lambda: trace.read(CHUNK_SIZE) or b"", b"")


def file_generator(path: Path) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from read_generator(file)


def merge_dicts(a: dict[str, str], b: dict[str, str]) -> dict[str, str]:
    return a | b


def parse_trace_uri(uri: str) -> tuple[str | None, str]:
    """The prefix and the rest. A path has no prefix."""
    prefix, colon, rest = uri.partition(":")
    return (prefix, rest) if colon and not uri.startswith(("/", ".")) else (None, uri)


def to_bool(arg: bool | str) -> bool:
    if (truth := TRUTH.get(str(arg).lower())) is None:
        raise ValueError(f"{arg!r} is not true, false, 1 or 0")
    return truth


def to_list(cs: Any) -> list[Any] | None:
    """A URI gives one value as it is, and several as a list."""
    return cs if isinstance(cs, list | None) else [cs]


def and_list(cs: list[Any] | None, fn: Callable[[Any], str], empty_default: str) -> str:
    """SQL that holds if the condition `fn` makes of each value does. None asks for nothing."""
    return _conditions(" AND ", cs, fn) or empty_default


def or_list(cs: list[Any] | None, fn: Callable[[Any], str], empty_default: str) -> str:
    """As `and_list`, but one of them is enough."""
    return _conditions(" OR ", cs, fn) or empty_default


def _conditions(joint: str, values: list[Any] | None, condition: Callable[[Any], str]) -> str:
    if values is None:
        return "TRUE"
    return f"({joint.join(map(condition, values))})" if values else ""
