"""Keeps Ctrl-C working while the C library runs.

Python handles a signal only on its main thread, and only between calls. So a long call runs on a
thread of its own, and if the wait for it is interrupted, it finishes unobserved.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def start(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's thread, this one does not hold up the interpreter's exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="vivace", daemon=True).start()
    return future


def interruptibly(work: Callable[[], T]) -> T:
    return start(work).result() if threading.current_thread() is threading.main_thread() else work()


def core_count() -> int:
    return len(os.sched_getaffinity(0))
