"""Python's values as the C library takes them."""

import os

from vivace import _native

Path = str | os.PathLike[str]


def nanoseconds(name: str, duration: float | str) -> int:
    if not isinstance(duration, str):
        return not_negative(name, round(duration))
    try:
        return _native.parse_duration(duration)
    except _native.TraceProcessorException as error:
        raise _native.TraceProcessorException(f"{name}: {error}") from None


def moment(name: str, time: int | str | None) -> tuple[int, bool] | None:
    """A number is a timestamp, and a text is a time since the trace began."""
    if isinstance(time, str):
        return nanoseconds(name, time), False
    return None if time is None else (time, True)


def not_negative(name: str, number: int) -> int:
    if number < 0:
        raise _native.TraceProcessorException(f"{name}: {number} is negative")
    return number


def optional_path(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)
