"""The libraries that only some calls need."""

from collections.abc import Iterator
from contextlib import contextmanager

from vivace._native import TraceProcessorException


@contextmanager
def needs(packages: str) -> Iterator[None]:
    """Turns a failed import into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TraceProcessorException(f"{error}; run `pip install {packages}`") from error
