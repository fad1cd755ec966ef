"""Keeps Ctrl-C working while the C library runs.

Python handles a signal only on its main thread, and only between calls. So a long call runs on a
thread of its own, and if the wait for it is interrupted, it finishes unobserved.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")

SIGNAL_CHECK_S = 0.1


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


def result_of(future: Future[T]) -> T:
    """A signal does not end an endless wait once a library, such as Polars, has its own handler."""
    while not future.done():
        wait([future], SIGNAL_CHECK_S)
    return future.result()


def interruptibly(work: Callable[[], T]) -> T:
    is_main = threading.current_thread() is threading.main_thread()
    return result_of(start(work)) if is_main else work()


def core_count() -> int:
    return len(os.sched_getaffinity(0))
