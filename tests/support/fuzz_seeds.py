"""The inputs from which each fuzz target starts: run it with TARGET FOLDER to save them."""

import gzip
import json
import struct
import sys
import zlib
from pathlib import Path

import packages
import scenes
import zstandard
from harness import ROOT
from mixed_recording import recording
from raw_ipc import COMPLETE, ONE_CHUNK, encode, instant
from traces import (
    BEGIN,
    END,
    chrome,
    ftrace,
    marker,
    packet,
    switch,
    text_line,
    thread_track,
    track_event,
    varint,
)


def trace():
    events = thread_track(1, 10, 11)
    events += track_event(1, 1, BEGIN, "a", annotations=dict(name="n", int=1), flow_ids=7)
    events += track_event(2, 1, END)
    kernel = switch(1, 0, 11) + marker(2, 11, "S|10|launching: a|1")
    kernel += marker(3, 11, "B|10|bindApplication")
    kernel += ftrace(4, 11, binder_transaction=dict(debug_id=1))
    kernel += ftrace(5, 12, 1, binder_transaction_received=dict(debug_id=1))
    kernel += ftrace(6, 11, task_newtask=dict(pid=13, comm="c"))
    kernel += marker(7, 11, "F|10|launching: a|1") + switch(8, 11, 0)
    text = "# tracer: nop\n" + text_line(1, 11, "tracing_mark_write: B|10|a")
    text += text_line(2, 11, "sched_waking: comm=b pid=12 prio=120 target_cpu=000")
    text += text_line(3, 11, "tracing_mark_write: E|10")
    json_trace = chrome(
        dict(ph="X", name="a", ts=1, dur=5, args=dict(n=[1, dict(m="x")])),
        dict(ph="b", name="b", cat="c", id="0x1", ts=2),
        dict(ph="C", name="c", ts=3, args=dict(value=1.5)),
    )
    return [
        events,
        kernel,
        recording(1)[:6000],
        packet(compressed_packets=zlib.compress(kernel)),
        text.encode(),
        gzip.compress(text.encode(), mtime=0),
        json_trace.encode(),
    ]


def config():
    request = dict(preset="p", trigger="t", page="Feed", logs=[dict(level="W", message="slow")])
    request["jank_frames"] = [dict(frame_start_elapsed_realtime_ns=5, duration_ns=3, states={})]
    examples = sorted([*ROOT.glob("examples/*/*.pbtxt"), *ROOT.glob("examples/*/*.json")])
    return [json.dumps(request).encode(), *(path.read_bytes() for path in examples)]


def rules():
    return [
        b"include shop::Cart # all\r\nexclude *.get(int, int)\nexclude-exact a*b\ninclude-wait x"
    ]


def mapping():
    names = b"a.a.a\na.b.a(int,a.a[])\nLa/a;\nmonitor contention at void a.a.a(int)(SourceFile:3)"
    return [(ROOT / "tests/rewrite/mapping.txt").read_bytes() + b"\0" + names]


def field_package():
    hang = (
        scenes.processes() + scenes.run(1, 3, scenes.APP) + scenes.begin(2, scenes.APP, "onClick")
    )
    hang += scenes.contention(3, 2500, scenes.APP, scenes.APP + 1)
    archives = [
        packages.pack(packages.package("frames")),
        packages.pack(packages.package_of("hang", hang, trigger_ns=2000 * scenes.MS)),
    ]
    tars = [zstandard.ZstdDecompressor().stream_reader(each).readall() for each in archives]
    return [archives[0], *tars]


def ipc():
    source = encode(f1=encode(f1="source", f2=1, f7=5))
    session = encode(f1=encode(f1=64), f2=encode(f1=encode(f1="source")), f22="name")
    triggers = encode(f17=encode(f1=4, f2=encode(f1="t", f3=1), f3=1000))
    joining = encode(f1=encode(f3="producer"), f5=b"", f2=source, f12=source)
    writing = encode(f6=encode(f1=1, f2=1), f4=encode(f1=encode(f1=0, f2=0, f3=1), f3=1))
    watching = encode(f22=encode(f1=[1, 2]), f23=b"", f21=b"", f26=b"", f10=encode(f1="t"))
    leaving = encode(f3=encode(f1="source"), f25=encode(f4="name"), f14=b"", f15=b"", f16=b"")
    frame = encode(f2=9, f3=encode(f1="ProducerPort"))
    return [
        joining + encode(f13=encode(f1=session)) + writing + leaving,
        encode(f13=encode(f1=session + triggers)) + joining + watching + leaving,
        encode(f27=struct.pack("<I", len(frame)) + frame),
    ]


def shared_memory():
    continues_previous, continues_on_next, needs_patching = 1 << 10, 1 << 11, 1 << 12

    def page(chunk, flags, *fragments, state=COMPLETE):
        header = struct.pack("<IIIHH", ONE_CHUNK | state, 0, chunk, 1, len(fragments) | flags)
        return header + b"".join(varint(len(each)) + each for each in fragments)

    def move(index):
        return encode(f1=encode(f1=index, f2=0, f3=1))

    event = instant("name")
    first = page(0, continues_on_next | needs_patching, event, event[:7])
    second = page(1, continues_previous, event[7:], event)
    patch = encode(f2=encode(f1=1, f2=1, f3=0, f4=encode(f1=len(event) + 2, f2=event[:4])))
    return [
        encode(f1=first, f2=second, f5=[move(0) + move(1), patch]),
        encode(f1=page(0, 0, event, event, state=1), f5=encode(f9001=encode(f1=1, f2=3))),
    ]


def sql():
    return [path.read_bytes() for path in sorted(ROOT.glob("tests/fuzz/sql/*.sql"))]


SEEDS = {
    make.__name__: make
    for make in (config, field_package, ipc, mapping, rules, shared_memory, sql, trace)
}


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(SEEDS[target]()):
        (folder / f"seed-{index}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(sys.argv[1], Path(sys.argv[2]))
