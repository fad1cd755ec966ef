"""Archives that no device would make are refused at once, with the cause."""

import random
import tarfile

import pytest
import zstandard
from packages import EVENTS, METADATA, TRACE, hex_id, member, pack, package, seal

from server import Server

GOOD = package("a")


def without(name):
    return {key: content for key, content in GOOD.items() if key != name}


def with_long_window(content):
    settings = zstandard.ZstdCompressionParameters(window_log=27)
    stream = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    return stream.compress(content) + stream.flush()


REFUSALS = {
    "not valid zstd": lambda: b"plain words",
    "zstd stream is cut off": lambda: pack(GOOD)[:-3],
    "zstd window is over 8 MB": lambda: with_long_window(bytes(1024)),
    "not a valid tar": lambda: zstandard.compress(pack(GOOD)),
    "goes on after the end": lambda: pack(GOOD) + zstandard.compress(b"hidden"),
    "'../escape' is a path": lambda: pack(GOOD | {"../escape": b"x"}),
    r"'\x1b[2J' is not one of": lambda: pack(GOOD | {"\x1b[2J": b"x"}),
    f"{TRACE} is in the package twice": lambda: member(TRACE, b"x") + pack(GOOD),
    f"{TRACE} is not a plain file": lambda: (
        member(TRACE, b"", tarfile.SYMTYPE) + pack(without(TRACE))
    ),
    f"{TRACE} is missing": lambda: pack(without(TRACE)),
    f"{METADATA} is missing": lambda: pack(without(METADATA)),
    f"{METADATA}: it is larger than 64 KB": lambda: pack(package("a", padding="x" * 70_000)),
    "schema_version must be 3": lambda: pack(package("a", schema_version=4)),
    "device_id must be 32": lambda: pack(package("a", device_id="../x")),
    "trace_preset": lambda: pack(package("a", trace_preset=None)),
    "page": lambda: pack(package("a", page="x" * 129)),
    "app_version": lambda: pack(package("a", app_version="1\n2")),
    f"{EVENTS}: event 5": lambda: pack(GOOD | {EVENTS: GOOD[EVENTS] + b"{"}),
    "more than 2048 lines": lambda: pack(GOOD | {EVENTS: GOOD[EVENTS] * 600}),
}

TOO_LARGE = {
    "expands more than 200 times": lambda: pack(GOOD | {TRACE: bytes(16 << 20)}),
    "expands more than": lambda: pack(GOOD) + zstandard.compress(bytes(16 << 20)),
    f"{EVENTS} is larger than 4 MB": lambda: pack(
        GOOD | {EVENTS: random.Random(1).randbytes(5 << 20)}
    ),
}


@pytest.fixture(scope="module")
def receiver(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("unpack")) as server:
        yield server


@pytest.mark.parametrize("cause", REFUSALS | TOO_LARGE)
def test_a_refusal_names_its_cause(receiver, cause):
    archive = (REFUSALS | TOO_LARGE)[cause]()
    answer = receiver.post(seal(archive, receiver.public_key), hex_id("a"))
    assert answer.status in ([413] if cause in TOO_LARGE else [400, 422])
    assert cause in answer.json["error"]
    assert receiver.sql("SELECT COUNT(*) FROM packages") == [(0,)]
