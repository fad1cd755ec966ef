"""The forms that a trace can take, and the base of classes that look traces up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, Self

from vivace._options import Path


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


TraceContent = Path | bytes | bytearray | memoryview | Readable | Iterable[bytes]


class TraceUriResolver:
    """Subclass it to give traces with metadata, which a batch adds to its results as columns."""

    PREFIX: ClassVar[str | None] = None

    @dataclass
    class Result:
        trace: TraceContent
        metadata: dict[str, str] = field(default_factory=dict)

    def resolve(self) -> Sequence[Result]:
        raise NotImplementedError

    @classmethod
    def from_trace_uri(cls, uri: str) -> Self:
        """Turns "lab:day=3;phones=a,b" into cls(day="3", phones=["a", "b"])."""
        options: dict[str, str | list[str]] = {}
        for option in filter(None, uri.partition(":")[2].split(";")):
            key, _, value = option.partition("=")
            if not key.isidentifier() or not value:
                raise ValueError(f"{uri}: {option!r} is not KEY=VALUE")
            options[key] = value.split(",") if "," in value else value
        return cls(**options)
