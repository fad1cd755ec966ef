"""Builds field packages for tests.

    body = seal(pack(package("a1", app_version="2.0", work="Inflate", slow_ms=40)), public_key)

A package is a dict of its files, which a test can change before it is packed.
"""

import functools
import hashlib
import json
import tarfile

import zstandard
from nacl import bindings as sodium
from nacl.public import PublicKey, SealedBox
from traces import BEGIN, END, packet, thread_track, track_event

MS = 1_000_000
APP, PID = "com.example.app", 200
START = 1000 * MS  # of the first frame
BUDGET = 16_666_667
TRACE, METADATA, EVENTS = "trace.perfetto-trace", "app_metadata.json", "app_events.jsonl"
PIECE = 64 << 10


def hex_id(name):
    """An id like those that devices make, and always the same for one name."""
    return hashlib.md5(str(name).encode()).hexdigest()


def janky_trace(work="DecodeFrame", slow_ms=30, trigger="app_ui_jank"):
    """Ten quick frames and then three slow ones. Returns the trace and those, as (start, dur)."""
    trace = packet(sequence=1, track_descriptor=dict(uuid=1, process=dict(pid=PID, name=APP)))
    trace += thread_track(2, PID, PID, "main")
    now, frames = START, []
    for work_ns in [2 * MS] * 10 + [int(slow_ms * MS) - MS] * 3:
        trace += track_event(now, 2, BEGIN, "Frame") + track_event(now, 2, BEGIN, work)
        trace += track_event(now + work_ns, 2, END) + track_event(now + work_ns + MS, 2, END)
        frames.append((now, work_ns + MS))
        now += work_ns + 2 * MS
    return trace + packet(timestamp=now - MS, sequence=1, trigger=dict(name=trigger)), frames[-3:]


def package_of(name, trace, frames=(), trigger_ns=None, **metadata):
    """Its id is hex_id(name). The trigger is by default the end of the last frame, and metadata
    that is None is left out."""
    trigger_ns = sum(frames[-1]) if trigger_ns is None else trigger_ns
    metadata = {
        "schema_version": 3,
        "package_id": hex_id(name),
        "device_id": hex_id("device"),
        "package_name": APP,
        "trace_preset": "ui_jank_field_v3",
        "trigger": "app_ui_jank",
        "redacted": True,
        "pid": PID,
        "trigger_elapsed_realtime_ns": trigger_ns,
        "window_start_elapsed_realtime_ns": max(trigger_ns - 10_000 * MS, 0),
        "window_end_elapsed_realtime_ns": trigger_ns + 5000 * MS,
        "app_version": "8.12.0",
        "page": "Feed",
        "scenario_id": "feed_scroll",
        "device_model": "Acme One",
        **metadata,
    }
    events = [
        dict(event="jank_frame", elapsed_realtime_ns=start, duration_ns=dur)
        | dict(expected_duration_ns=BUDGET)
        for start, dur in frames
    ] + [dict(event="trigger", elapsed_realtime_ns=trigger_ns, trigger=metadata["trigger"])]
    stats = dict(trace_quality_status="complete", track_event_trust_level="strong", stats=[])
    texts = {
        METADATA: json.dumps({key: value for key, value in metadata.items() if value is not None}),
        EVENTS: "".join(json.dumps(dict(schema_version=1, **event)) + "\n" for event in events),
        "trace_preset.txt": "buffers { size_kb: 1024 }\n",
        "trace_stats.json": json.dumps(stats),
        "upload_policy.json": json.dumps(dict(policy_version=2, retention_days=14)),
        "log_excerpt.txt": f"# schema_version 1\n{trigger_ns} W Player: decoding took 30 ms\n",
    }
    return {name: text.encode() for name, text in texts.items()} | {TRACE: trace}


def package(name, work="DecodeFrame", slow_ms=30, weak=False, **metadata):
    """An incident whose cause is `work`. A weak one has a cut-off trace, which its stats deny."""
    trace, frames = janky_trace(work, slow_ms, metadata.get("trigger") or "app_ui_jank")
    return package_of(name, trace + (b"\x0a\x7f\x40" if weak else b""), frames, **metadata)


@functools.lru_cache(maxsize=32)
def member(name, content, kind=tarfile.REGTYPE):
    """A zstd frame of its own, so that a large trace is compressed once for many packages."""
    entry = tarfile.TarInfo(name)
    entry.size, entry.type = len(content), kind
    padding = bytes(-len(content) % tarfile.BLOCKSIZE)
    return zstandard.compress(entry.tobuf(tarfile.USTAR_FORMAT) + content + padding)


def pack(files):
    """A tar in zstd."""
    members = [member(name, content) for name, content in files.items()]
    return b"".join(members) + zstandard.compress(bytes(2 * tarfile.BLOCKSIZE))


def seal(packed, public_key):
    """The body of an upload. The key is in hex."""
    key = sodium.crypto_secretstream_xchacha20poly1305_keygen()
    state = sodium.crypto_secretstream_xchacha20poly1305_state()
    parts = [
        b"VVSEAL1\n",
        SealedBox(PublicKey(bytes.fromhex(public_key))).encrypt(key),
        sodium.crypto_secretstream_xchacha20poly1305_init_push(state, key),
    ]
    for at in range(0, len(packed) + 1, PIECE):
        piece = packed[at : at + PIECE]
        tag = sodium.crypto_secretstream_xchacha20poly1305_TAG_FINAL if len(piece) < PIECE else 0
        parts.append(sodium.crypto_secretstream_xchacha20poly1305_push(state, piece, None, tag))
    return b"".join(parts)
