"""The forms that a trace can take, and the base of classes that look traces up."""

import enum
import re
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import (
    Any,
    ClassVar,
    Generic,
    Self,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from vivace._options import Path
from vivace.trace_uri_resolver.util import Readable

T = TypeVar("T")

TraceUri = str
TraceGenerator = Generator[bytes, None, None]
TraceContent = Path | bytes | bytearray | memoryview | Readable | Iterable[bytes]

OPTION = re.compile(r"(\w+)([<>]=?|!?=)(.+)", re.DOTALL)


@dataclass
class ConstraintClass(Generic[T]):
    """An option of a URI with its operator, as in "build>=40"."""

    class Op(enum.Enum):
        EQ, NE, LE, GE, GT, LT = "=", "!=", "<=", ">=", ">", "<"

        def __str__(self) -> str:
            return str(self.value)

    value: T
    op: Op = Op.EQ


Constraint: TypeAlias = T | ConstraintClass[T]
ConstraintWithList: TypeAlias = Constraint[T] | Constraint[list[T]]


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
        """Turns "lab:day=3;phones=a,b" into cls(day="3", phones=["a", "b"]).

        A parameter that is annotated as a `Constraint` takes any operator, and gets a
        `ConstraintClass`, or a list of them if the URI names it again.
        """
        hints = get_type_hints(cls.__init__)
        options: dict[str, Any] = {}
        constraints: dict[str, list[ConstraintClass[Any]]] = {}
        for option in filter(None, uri.partition(":")[2].split(";")):
            if not (parts := OPTION.fullmatch(option)):
                raise ValueError(f"{uri}: {option!r} is not KEY=VALUE")
            key, operator, text = parts.groups()
            value = text.split(",") if "," in text else text
            if any(get_origin(form) is ConstraintClass for form in get_args(hints.get(key))):
                found = constraints.setdefault(key, [])
                found.append(ConstraintClass(value, ConstraintClass.Op(operator)))
                options[key] = found if len(found) > 1 else found[0]
            elif operator == "=":
                options[key] = value
            else:
                raise ValueError(f"{uri}: {key} is no Constraint, so it takes only '='")
        return cls(**options)
