"""Small Android traces, written in milliseconds, and how tests analyze them."""

import json

from harness import vivace
from traces import ftrace, marker, packet, switch

MS = 1_000_000
SYSTEM, APP, OTHER = 100, 200, 300
PACKAGE = "com.example"
RUNNABLE, SLEEPING, BLOCKED = 0, 1, 2


def analyze(trace, *options, status=0):
    data = trace.encode() if isinstance(trace, str) else trace
    return vivace("analyze", "-", *options, input=data, status=status)


def report(trace, *options):
    """The text, with its lines joined so that wrapping does not matter."""
    return " ".join(analyze(trace, *options).stdout.split())


def result(trace, *options):
    return json.loads(analyze(trace, "--format", "json", *options).stdout)


def methods(trace, *options):
    return {row["name"]: row for row in result(trace, "--threshold", 0, *options)["methods"]}


def processes(sdk=None):
    """Each process has two more threads, whose tids follow its pid."""
    names = {SYSTEM: "system_server", APP: PACKAGE, OTHER: "com.other"}
    threads = [
        dict(tid=pid + index, tgid=pid, name=name)
        for pid in names
        for index, name in [(1, "worker"), (2, "RenderThread")]
    ]
    listed = [dict(pid=pid, ppid=1, cmdline=name) for pid, name in names.items()]
    tree = packet(timestamp=0, process_tree=dict(processes=listed, threads=threads))
    return tree + (packet(system_info=dict(android_sdk_version=sdk)) if sdk else b"")


def _pid(tid):
    return tid // 100 * 100


def begin(at, tid, name):
    return marker(at * MS, tid, f"B|{_pid(tid)}|{name}")


def end(at, tid):
    return marker(at * MS, tid, f"E|{_pid(tid)}")


def call(start, stop, tid, name, *inner):
    return begin(start, tid, name) + b"".join(inner) + end(stop, tid)


def span(start, stop, name):
    """An async slice of system_server."""
    opening = marker(start * MS, SYSTEM, f"S|{SYSTEM}|{name}|0")
    return opening + (marker(stop * MS, SYSTEM, f"F|{SYSTEM}|{name}|0") if stop else b"")


def launch(start, stop, result="completed-cold", number=1, package=PACKAGE):
    """The markers of Android 13 and later."""
    name = f"launchingActivity#{number}"
    done = marker(stop * MS, SYSTEM, f"I|{SYSTEM}|{name}:{result}:{package}")
    return span(start, stop, name) + done


def run(start, stop, tid, then=SLEEPING, cpu=0):
    """The thread takes an idle CPU, and leaves it idle unless it is still running at the end."""
    leave = switch(stop * MS, tid, 0, then, cpu) if stop else b""
    return switch(start * MS, 0, tid, RUNNABLE, cpu) + leave


def wake(at, tid, by=0):
    return ftrace(at * MS, by, sched_waking=dict(pid=tid))


def binder_call(start, stop, client, server, *in_server):
    def event(at, tid, **payload):
        return ftrace(at * MS, tid, **payload)

    request = dict(debug_id=start, to_proc=_pid(server), flags=0x10)
    reply = dict(debug_id=stop, to_proc=_pid(client), to_thread=client, reply=1)
    return (
        event(start, client, binder_transaction=request)
        + event(start + 1, server, binder_transaction_received=dict(debug_id=start))
        + b"".join(in_server)
        + event(stop - 1, server, binder_transaction=reply)
        + event(stop, client, binder_transaction_received=dict(debug_id=stop))
    )


def contention_name(owner, number):
    return (
        f"monitor contention with owner {owner} ({number}) at void a.Cache.fill(int)(Cache.java:7) "
        "waiters=0 blocking from java.lang.Object a.Cache.get()(Cache.java:21)"
    )


def contention(start, stop, tid, owner_tid, owner="worker"):
    """As Android 13 writes it: only the child has the owner's real tid."""
    child = call(start, stop, tid, f"Lock contention on a monitor lock (owner tid: {owner_tid})")
    return call(start, stop, tid, contention_name(owner, 17), child)
