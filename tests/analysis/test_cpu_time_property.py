"""From the bytes of a random recording to SQL and the report, CPU time is a naive count."""

import json
import random
from collections import Counter

import pytest
from harness import query, vivace
from traces import marker, switch

TIDS, CPUS, LENGTH = [11, 12, 13], [0, 1], 600


def random_schedule(rng):
    """A piece of trace for each CPU, and the times at which each thread ran."""
    pieces, running, ran = [b"" for _ in CPUS], [0 for _ in CPUS], set()
    for ts in range(1, LENGTH + 1):
        taken = set(running)
        for cpu in CPUS:
            following = 0 if ts in (1, LENGTH) else rng.choice([0, *TIDS])
            if ts in (1, LENGTH) or (following not in taken - {0} and rng.random() < 0.2):
                pieces[cpu] += switch(ts, running[cpu], following, rng.randrange(3), cpu)
                running[cpu] = following
                taken.add(following)
        ran |= {(tid, ts) for tid in running}
    return pieces, ran


def random_calls(rng, tid):
    """A piece of trace, and each call's name, start and end."""
    piece, stack, calls = b"", [], []
    for ts in range(2, LENGTH - 1):
        if stack and (rng.random() < 0.1 or len(stack) >= LENGTH - 2 - ts):
            calls.append((*stack.pop(), ts))
            piece += marker(ts, tid, "E|11")
        elif rng.random() < 0.1 and len(stack) < LENGTH - 4 - ts:
            stack.append((rng.choice("abc"), ts))
            piece += marker(ts, tid, f"B|11|{stack[-1][0]}")
    return piece, calls


@pytest.mark.parametrize("seed", range(5))
def test_cpu_time_equals_a_naive_count(seed):
    rng = random.Random(seed)
    pieces, ran = random_schedule(rng)
    by_slice, busy = [], set()
    for tid in TIDS:
        piece, calls = random_calls(rng, tid)
        pieces.append(piece)
        for name, start, end in calls:
            times = [ts for ts in range(start, end) if (tid, ts) in ran]
            by_slice += [(tid, start, len(times))] if times else []
            busy |= {(name, tid, ts) for ts in times}
    rng.shuffle(pieces)
    trace = b"".join(pieces)

    sql = """INCLUDE PERFETTO MODULE slices.cpu_time;
        SELECT tid, ts, cpu_time FROM thread_slice_cpu_time JOIN thread USING (utid)
        JOIN (SELECT id AS slice_id, ts FROM slice) ON slice_id = thread_slice_cpu_time.id
        ORDER BY 1, 2"""
    assert query(trace, sql) == sorted(by_slice)
    report = json.loads(
        vivace("analyze", "-", "--format=json", "--threshold=0", input=trace).stdout
    )
    by_name = {method["name"]: method["cpu_ns"] for method in report["methods"]}
    assert by_name == Counter(name for name, _, _ in busy)
