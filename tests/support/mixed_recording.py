"""A random recording of three processes, with every kind of state that a rewrite must keep."""

import os
import random
import subprocess

from harness import parse_csv, query
from traces import (
    BEGIN,
    BOOTTIME,
    CLEARED,
    COUNTER,
    END,
    INSTANT,
    NEEDS_STATE,
    ftrace,
    marker,
    packet,
)

START = 1_000_000
PROCESSES = {10: "com.app", 20: "com.app:remote", 30: "com.secret"}
DELTA_CLOCK = 64


def word(pid, what):
    return f"{'secret' if pid == 30 else 'app'}-{what}"


class Writer:
    """One thread's Track Event sequence: interned names, and a clock and counter in steps."""

    def __init__(self, rng, pid):
        self.rng, self.pid, self.tid, self.depth = rng, pid, pid + 1, 0
        self.envelope = dict(sequence=pid, trusted_pid=pid)

    def clear(self, ts):
        self.ts, self.names = ts, set()
        clocks = [
            dict(id=BOOTTIME, timestamp=ts),
            dict(id=DELTA_CLOCK, timestamp=ts, is_incremental=1),
        ]
        tracks = dict(track_uuid=self.tid, extra_counter_track_uuids=self.tid + 100)
        thread = dict(pid=self.pid, tid=self.tid, name=word(self.pid, "worker"))
        counter = dict(name=word(self.pid, "bytes"), counter=dict(is_incremental=1))
        return (
            packet(
                **self.envelope,
                flags=CLEARED,
                defaults=dict(clock_id=DELTA_CLOCK, track_event=tracks),
                clock_snapshot=dict(clocks=clocks),
            )
            + packet(**self.envelope, track_descriptor=dict(uuid=self.tid, thread=thread))
            + packet(
                **self.envelope,
                track_descriptor=dict(uuid=self.tid + 100, parent_uuid=self.tid, **counter),
            )
        )

    def step(self, ts):
        kind = self.rng.choice([BEGIN, BEGIN, INSTANT, COUNTER] + [END] * min(self.depth, 3))
        self.depth += (kind == BEGIN) - (kind == END)
        event, more = dict(type=kind, extra_counter_values=self.rng.randrange(9)), {}
        if kind == COUNTER:
            event = dict(type=kind, track_uuid=self.tid + 100, counter_value=5)
        elif kind != END:
            iid = event["name_iid"] = self.rng.randrange(1, 30)
            event["annotations"] = dict(name="n", int=ts)
            if iid not in self.names:
                more["interned_data"] = dict(event_names=dict(iid=iid, text=word(self.pid, iid)))
            self.names.add(iid)
        delta, self.ts = ts - self.ts, ts
        return packet(
            **self.envelope, timestamp=delta, flags=NEEDS_STATE, track_event=event, **more
        )


def atrace(rng, times, pid):
    trace, depth = b"", 0
    for ts in times:
        ends = depth and rng.random() < 0.5
        depth += -1 if ends else 1
        trace += marker(ts, pid, f"E|{pid}" if ends else f"B|{pid}|{word(pid, 'mark')}{ts}")
        if rng.random() < 0.1:
            trace += marker(ts, pid, f"C|{pid}|{word(pid, 'level')}|{ts}")
    return trace


def scheduling(rng, times, cpu, pids):
    """CPU 0 is written compactly, and the others as events."""
    running, rows = 0, []
    for ts in times:
        following = rng.choice([pid for pid in [0, *pids] if pid != running])
        rows.append((ts, running, rng.choice([0, 1, 2]) if running else 0, following))
        running = following
    comms = {0: "swapper", **{pid: word(pid, "main") for pid in pids}}
    if cpu:
        return b"".join(
            ftrace(ts, prev, cpu, sched_switch=dict(
                prev_comm=comms[prev], prev_pid=prev, prev_state=state,
                next_comm=comms[following], next_pid=following, next_prio=120))
            for ts, prev, state, following in rows
        )  # fmt: skip
    trace = b""
    for first in range(0, len(rows), 20):
        stamps, _, states, nexts = zip(*rows[first : first + 20], strict=True)
        compact = dict(
            switch_timestamp=[b - a for a, b in zip((0, *stamps), stamps, strict=False)],
            switch_prev_state=list(states),
            switch_next_pid=list(nexts),
            switch_next_prio=[120] * len(stamps),
            intern_table=list(comms.values()),
            switch_next_comm_index=[list(comms).index(pid) for pid in nexts],
        )
        previous_end = rows[first - 1][0] if first else 0
        bundle = dict(cpu=0, compact_sched=compact, previous_bundle_end_timestamp=previous_end)
        trace += packet(ftrace_events=bundle)
    return trace


def recording(seed):
    """It lasts 2,000 ns from START. Times are coarse, so that many events share one."""
    rng = random.Random(seed)

    def times(count):
        return sorted(START + 10 * rng.randrange(200) for _ in range(count))

    processes = [
        dict(pid=pid, ppid=1, cmdline=[name, "--password"]) for pid, name in PROCESSES.items()
    ]
    threads = [dict(tid=pid, tgid=pid, name=word(pid, "main")) for pid in PROCESSES]
    trace = packet(timestamp=START, process_tree=dict(processes=processes, threads=threads))
    for pid in PROCESSES:
        writer = Writer(rng, pid)
        for index, ts in enumerate(times(200)):
            trace += (b"" if index % 70 else writer.clear(ts)) + writer.step(ts)
        trace += atrace(rng, times(100), pid)
    distinct = [sorted(set(times(100))) for _ in range(2)]
    return trace + scheduling(rng, distinct[0], 0, [10, 30]) + scheduling(rng, distinct[1], 1, [20])


def perfetto_query(trace, sql):
    done = subprocess.run(
        [os.environ["PERFETTO_TP"], "query", trace, sql], capture_output=True, check=True, text=True
    )
    return parse_csv(done.stdout.strip() + "\n")


READERS = [query, perfetto_query] if os.environ.get("PERFETTO_TP") else [query]
