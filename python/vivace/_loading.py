"""Hands a trace to the C library, in whichever form it comes."""

import os
import socket
import stat
from collections.abc import Iterable
from functools import partial
from typing import Any

from vivace import _native, _threads
from vivace._options import Path
from vivace.trace_uri_resolver.registry import pieces_of
from vivace.trace_uri_resolver.resolver import TraceContent

EMPTY_TRACE = b"\n\0"  # one packet, with no fields


def load(trace: TraceContent) -> _native.Connection:
    if isinstance(trace, bytes | bytearray | memoryview):
        return _threads.interruptibly(partial(_native.load, trace))
    if isinstance(trace, str | os.PathLike):
        return _threads.interruptibly(partial(_load_file, trace))
    return _load_chunks(pieces_of(trace))


def mode_for_copies(trace: Any) -> int:
    """What is exported from a file stays closed to those who cannot read that."""
    try:
        status = os.stat(trace if isinstance(trace, str | os.PathLike) else trace.fileno())
    except (AttributeError, OSError):
        return 0o666
    group = 0o060 if status.st_mode & stat.S_IRGRP else 0
    others = 0o006 if status.st_mode & stat.S_IROTH else 0
    return 0o600 | group | others


def _load_file(path: Path) -> _native.Connection:
    with open(path, "rb", buffering=0) as file:
        try:
            return _native.load(file.fileno())
        except _native.TraceProcessorException as error:
            raise _native.TraceProcessorException(f"{path}: {error}") from None


def _load_chunks(chunks: Iterable[bytes]) -> _native.Connection:
    """The library reads on several threads, but the caller's code must stay on its own.

    A socket pair joins them. Unlike a pipe, it can be ended while a forked child holds a copy.
    """
    sender, receiver = socket.socketpair()
    for end in sender, receiver:
        end.setblocking(True)  # whatever socket.setdefaulttimeout says

    def receive() -> _native.Connection:
        with receiver:
            try:
                return _native.load(receiver.fileno())
            finally:
                receiver.shutdown(socket.SHUT_RD)

    with sender:
        loading = _threads.start(receive)
        try:
            for chunk in chunks:
                if not _send(sender, chunk):
                    break
        finally:
            sender.shutdown(socket.SHUT_WR)
    return _threads.result_of(loading)


def _send(sender: socket.socket, chunk: object) -> bool:
    """False once the library has stopped reading."""
    if not isinstance(chunk, bytes | bytearray | memoryview):
        raise TypeError(f"the trace gave {type(chunk).__name__}, not bytes; open files with 'rb'")
    try:
        sender.sendall(chunk, socket.MSG_NOSIGNAL)
    except ConnectionError:
        return False
    return True
