"""`vivace compare` as a function."""

import json
from collections.abc import Iterable
from functools import partial
from typing import Any

from vivace import _native, _options, _threads
from vivace._options import Path


def compare(
    base: Path | Iterable[Path],
    test: Path | Iterable[Path],
    *,
    process: str | None = None,
    test_process: str | None = None,
    min_effect: str | Iterable[str] = (),
    budgets: str | Iterable[str] = (),
    budgets_file: Path | None = None,
    interleaved: bool = False,
    top: int = 0,
) -> dict[str, Any]:
    """Finds what became slower, and returns the JSON of `vivace compare`.

    Each side is a trace, a folder of runs, or several of those. `min_effect` is a time, a share or
    both, as in ["2ms", "10%"], and each budget reads like "startup=+10%".
    """
    sides = _options.texts("base", base), _options.texts("test", test)
    if not all(sides):
        raise _native.TraceProcessorException("compare needs at least one trace on each side")
    processes = process, test_process or process
    criteria = (
        _options.texts("min_effect", min_effect),
        _options.texts("budgets", budgets),
        _options.texts("budgets_file", budgets_file or ()),
    )
    top = _options.not_negative("top", top)
    text = _threads.interruptibly(
        partial(_native.compare, sides, processes, criteria, interleaved, top)
    )
    report: dict[str, Any] = json.loads(text)
    return report
