"""Python's values as the C library takes them."""

import os
from collections.abc import Iterable
from typing import Any, cast

from vivace import _native

Path = str | os.PathLike[str]


def nanoseconds(name: str, duration: float | str) -> int:
    if not isinstance(duration, str):
        return not_negative(name, round(duration))
    try:
        return _native.parse_duration(duration)
    except _native.TraceProcessorException as error:
        raise _native.TraceProcessorException(f"{name}: {error}") from None


def moment(name: str, time: float | str | None) -> tuple[int, bool] | None:
    """A number is a timestamp, and a text is a time since the trace began."""
    if isinstance(time, str):
        return nanoseconds(name, time), False
    return None if time is None else (round(time), True)


def not_negative(name: str, number: int) -> int:
    if number < 0:
        raise _native.TraceProcessorException(f"{name}: {number} is negative")
    return number


def optional_path(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def texts(name: str, given: Path | Iterable[Path]) -> tuple[bytes, ...]:
    """One text or path, or several."""
    is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    items: list[Any] = [given] if is_one else list(cast(Iterable[Path], given))
    for item in items:
        if not isinstance(item, str | os.PathLike):
            raise TypeError(f"{name} takes texts or paths, not {type(item).__name__}")
    return tuple(map(os.fsencode, items))
