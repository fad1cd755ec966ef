"""Lists the traces in folders and buckets, and names them."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

from vivace._native import TraceProcessorException
from vivace._optional import needs
from vivace.trace_uri_resolver.registry import (
    ResolverRegistry,
    TraceListReference,
    TraceReference,
    resolve,
)
from vivace.trace_uri_resolver.resolver import TraceUriResolver

if TYPE_CHECKING:
    import pyarrow.fs

Source = TraceUriResolver.Result
REQUEST_SIZE = 16 << 20
URL = re.compile(r"([a-z][a-z0-9+]+)://")
LOCAL_URL = "file://"


class StoredTrace:
    """A file in a bucket, which is not opened before it is read. It can be pickled."""

    def __init__(self, filesystem: pyarrow.fs.FileSystem, path: str) -> None:
        self.filesystem, self.path = filesystem, path

    def __iter__(self) -> Iterator[bytes]:
        # The library undoes any compression itself.
        with self.filesystem.open_input_stream(self.path, compression=None) as stream:
            yield from iter(lambda: stream.read(REQUEST_SIZE), b"")


def find_traces(
    traces: TraceListReference,
    registry: ResolverRegistry | None,
    filesystem: pyarrow.fs.FileSystem | None = None,
) -> Iterator[Source]:
    """Takes no more from `traces` than the caller has asked for."""
    for reference in _references(traces):
        for source in resolve(reference, registry):
            if not isinstance(source.trace, str | os.PathLike):
                yield source
                continue
            path = os.fspath(source.trace)
            files, exists = _files_at(path, filesystem)
            # In a list, a missing path is one unreadable trace. Alone, it is a mistake.
            if not exists and source.trace is traces:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), _public(path))
            if not files:
                raise TraceProcessorException(f"{_public(path)} holds no files")
            yield from (Source(file.trace, source.metadata | file.metadata) for file in files)


def as_utf8(text: str) -> str:
    """A file's name need not be UTF-8, but the text of a column must."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def failure_text(metadata: dict[str, str], error: Exception) -> str:
    """Names the trace, unless the error does."""
    name = metadata.get("_path") or str(metadata or "")
    return str(error) if name in str(error) else f"{name}: {error}"


def _references(traces: TraceListReference) -> Iterable[TraceReference]:
    is_one = isinstance(traces, str | os.PathLike | bytes | bytearray | memoryview)
    if is_one or hasattr(traces, "read") or not isinstance(traces, Iterable):
        return [traces]  # type: ignore[list-item]
    return traces  # type: ignore[return-value]


def _is_visible(name: str) -> bool:
    return not name.startswith(".")


def _files_at(path: str, filesystem: pyarrow.fs.FileSystem | None) -> tuple[list[Source], bool]:
    """The files that a path or URL stands for, and whether it exists."""
    if path.startswith(LOCAL_URL) and not filesystem:
        # pyarrow fails on a whole folder for one name that is not UTF-8.
        path = unquote(path.removeprefix(LOCAL_URL), errors="surrogateescape")
    elif filesystem or URL.match(path):
        return _in_bucket(path, filesystem)
    return _in_folder(path) if os.path.isdir(path) else [Source(path)], os.path.exists(path)


def _in_folder(folder: str) -> list[Source]:
    paths: list[str] = []
    # A folder that cannot be listed stays among the paths, so that loading reports it.
    for parent, folders, names in os.walk(folder, onerror=lambda e: paths.append(e.filename)):
        folders[:] = filter(_is_visible, folders)
        paths.extend(os.path.join(parent, name) for name in filter(_is_visible, names))
    return [Source(path, {"_path": path}) for path in sorted(paths) if not _is_special(path)]


def _is_special(path: str) -> bool:
    """Reading a named pipe would wait for ever."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _public(path: str) -> str:
    """Without the keys and options that a URL may hold."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", path) if URL.match(path) else path


def _in_bucket(url: str, filesystem: pyarrow.fs.FileSystem | None) -> tuple[list[Source], bool]:
    with needs("pyarrow"):
        from pyarrow import fs
    scheme = URL.match(url)
    prefix = scheme[0] if scheme else ""
    filesystem, root = (
        (filesystem, url.removeprefix(prefix)) if filesystem else fs.FileSystem.from_uri(url)
    )
    root = root.rstrip("/")
    kind = filesystem.get_file_info(root).type
    if kind == fs.FileType.Directory:
        entries = filesystem.get_file_info(fs.FileSelector(root, recursive=True))
        paths = [
            entry.path
            for entry in entries
            if entry.is_file and all(map(_is_visible, entry.path.removeprefix(root).split("/")))
        ]
    else:
        paths = [root]
    files = [Source(StoredTrace(filesystem, p), {"_path": prefix + p}) for p in sorted(paths)]
    return files, kind != fs.FileType.NotFound
