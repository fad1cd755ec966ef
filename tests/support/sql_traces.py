"""Two small traces whose figures can be worked out by eye. Times are in seconds."""

import json

from traces import text_line

SECOND = 10**9
START = 100 * SECOND

TASKS = {
    "idle": ("<idle>", 0, 0),
    "main": ("com.example", 100, 100),
    "worker": ("worker", 101, 100),
    "loader": ("loader", 102, 100),
    "server": ("system_server", 200, 200),
}


def line(task, cpu, at, event):
    name, tid, pid = TASKS[task]
    return text_line(START / SECOND + at, tid, event, name, pid, cpu)


def mark(task, at, text):
    kind, _, rest = text.partition("|")
    return line(task, 0, at, f"tracing_mark_write: {kind}|{TASKS[task][2]}{rest and '|'}{rest}")


def switch(cpu, at, old, state, new):
    (old_name, old_tid, _), (new_name, new_tid, _) = TASKS[old], TASKS[new]
    event = (
        f"sched_switch: prev_comm={old_name} prev_pid={old_tid} prev_prio=120 prev_state={state}"
        f" ==> next_comm={new_name} next_pid={new_tid} next_prio=120"
    )
    return line(old, cpu, at, event)


def binder(task, at, number, to, reply):
    _, tid, pid = TASKS[to]
    event = (
        f"binder_transaction: transaction={number} dest_node=1 dest_proc={pid}"
        f" dest_thread={tid if reply else 0} reply={reply} flags=0x0 code=0x1"
    )
    return line(task, 0, at, event)


def contention(owner):
    return (
        f"monitor contention with owner {owner} ({TASKS[owner][1]}) at void a.Cache.fill(int)"
        "(Cache.java:10) waiters=0 blocking from int a.Cache.get()(Cache.java:20)"
    )


EVENTS = "".join(
    [
        line("idle", 0, 0, "cpu_frequency: state=1000000 cpu_id=0"),
        mark("server", 0, "S|launchingActivity#7|0"),
        switch(0, 1, "idle", "R", "main"),
        switch(1, 1, "idle", "R", "worker"),
        mark("main", 2, "B|activityResume"),
        mark("main", 3, "B|Lcom/example/Main;"),
        line("idle", 0, 4, "cpu_frequency: state=2000000 cpu_id=0"),
        mark("main", 5, "E"),
        binder("main", 6, 1, "server", 0),
        switch(0, 7, "main", "S", "server"),
        line("server", 0, 8, "binder_transaction_received: transaction=1"),
        mark("server", 9, "B|AIDL::java::IWindow::open::server"),
        mark("server", 10, "E"),
        binder("server", 11, 2, "main", 1),
        switch(0, 12, "server", "S", "main"),
        line("main", 0, 13, "binder_transaction_received: transaction=2"),
        mark("worker", 14, "B|" + contention("loader")),
        mark("main", 15, "B|" + contention("worker")),
        switch(1, 16, "worker", "S", "idle"),
        switch(1, 17, "idle", "R", "worker"),
        mark("worker", 18, "E"),
        mark("main", 19, "E"),
        mark("main", 20, "E"),
        mark("main", 20, "C|queue|3"),
        mark("server", 21, "F|launchingActivity#7|0"),
        mark("server", 21, "I|launchingActivity#7:completed-hot:com.example"),
        switch(0, 22, "main", "S", "loader"),
        switch(1, 22, "worker", "S", "idle"),
    ]
)
PROCESSES = """PROCESS DUMP
USER PID PPID VSZ RSS WCHAN PC S NAME COMM
u0_a1 100 1 1 1 poll 0 S com.example com.example
"""
PHONE = "<!DOCTYPE html>\n" + "".join(
    f'<script class="trace-data" type="application/text">\n{block}</script>\n'
    for block in (PROCESSES, "# tracer: nop\n" + EVENTS)
)

ARGUMENTS = {"n": 7, "ratio": 1.5, "text": 'a "b"', "on": True, "list": [4, 5]}
APP = json.dumps(
    [
        {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "app"}},
        {"ph": "M", "pid": 1, "tid": 2, "name": "thread_name", "args": {"name": "ui"}},
        {"ph": "X", "pid": 1, "tid": 2, "ts": 1, "dur": 9, "name": "draw", "args": ARGUMENTS},
        {"ph": "X", "pid": 1, "tid": 2, "ts": 2, "dur": 3, "name": "measure", "cat": "view"},
    ]
)
