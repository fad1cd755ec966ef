"""Random events through the SDK and back through SQL, whole, cut and redacted."""

import random
from collections import defaultdict

import pytest
from harness import vivace

from sdk import EVENTS, assert_sound, rows

BEGIN, END, POINT, SAMPLE = 1, 2, 3, 4
BOOL, UINT, INT, REAL, STRING, POINTER, FLOW, FLOW_END = range(1, 9)
INT_SAMPLE, REAL_SAMPLE, TRACK, NAME = range(11, 15)
CATEGORIES = ["first", "second"]
THREADS = ["a", "b", "c"]

# The second has small chunks and is drained all the time; the third keeps forgetting its names.
CONFIGS = [
    None,
    """buffers { size_kb: 64 } write_into_file: true data_sources { config { name: "track_event"
        buffer_exhausted_policy: BUFFER_EXHAUSTED_STALL_THEN_DROP } }""",
    "buffers { size_kb: 32768 } incremental_state_config { clear_period_ms: 1 }" + EVENTS,
]


def some_text(rng):
    """Lengths lie around those at which a length takes another byte, or an event another chunk."""
    size = rng.choices([0, 8, 100, 1000, 4000, 16300], [2, 300, 100, 8, 2, 1])[0]
    return "".join(
        rng.choices("ab ,'\\%é語😀", [90] + [1] * 9, k=size + rng.randrange(size // 3 + 1))
    )


def some_integer(rng, bits=63):
    return rng.choice([0, 1, -1]) + 2 ** rng.randrange(bits)


def some_argument(rng):
    """Its kind and value."""
    kind = rng.choice([BOOL, UINT, INT, REAL, STRING, POINTER])
    if kind == STRING:
        return kind, some_text(rng)
    if kind == REAL:
        return kind, rng.randrange(-999, 999) / 8
    if kind == BOOL:
        return kind, rng.randrange(2)
    return kind, some_integer(rng) * (rng.choice([1, -1]) if kind == INT else 1)


class Script:
    """One thread's events, and the rows that they must become."""

    def __init__(self, rng, thread):
        self.rng, self.thread, self.lines = rng, thread, []
        self.slices, self.samples, self.flows = [], [], []
        self.open = {None: [], "own track": []}
        self.flow = None
        for _ in range(600):
            rng.choice([self.begin, self.begin, self.end, self.end, self.sample])()
        while any(self.open.values()):
            self.end()

    def write(self, kind, category, name, arguments):
        words = [kind, category, name, *(word for each in arguments for word in each)]
        self.lines.append("\t".join(map(str, words)) + "\n")

    def on_track(self, track):
        return [(TRACK, self.thread, 1)] if track else []

    def pass_flow(self, number):
        """Starts the thread's flow, carries it on or ends it."""
        ends = self.flow is not None and self.rng.random() < 0.3
        if self.flow is not None:
            self.flows.append((self.thread, self.flow, number))
        self.flow = None if ends else number
        return [(FLOW_END if ends else FLOW, "", ord(self.thread))]

    def begin(self):
        rng, number = self.rng, len(self.slices)
        kind, category = rng.choice([BEGIN, BEGIN, POINT]), rng.randrange(2)
        track = "own track" if rng.random() < 0.1 else None
        name = f"name {rng.randrange(400)}" if rng.random() < 0.9 else "long " + some_text(rng)
        keys = rng.sample(range(200), rng.choice([0, 0, 1, 3, 10, 60]))
        values = {f"k{key}": some_argument(rng) for key in keys}
        values |= {"thread": (STRING, self.thread), "number": (INT, number)}
        arguments = [(type_, key, value) for key, (type_, value) in values.items()]
        arguments += self.on_track(track) + (self.pass_flow(number) if rng.random() < 0.1 else [])
        is_dynamic = rng.random() < 0.2
        arguments += [(NAME, "", name)] if is_dynamic else []
        self.write(kind, category, "literal" if is_dynamic else name, arguments)
        read = {f"debug.{key}": value for key, (_, value) in values.items()}
        place = None if track else self.thread
        self.slices.append((place, CATEGORIES[category], name, len(self.open[track]), read))
        self.open[track] += [category] if kind == BEGIN else []

    def end(self):
        track = self.rng.choice(list(self.open))
        if self.open[track]:
            self.write(END, self.open[track].pop(), "", self.on_track(track))

    def sample(self):
        name = f"{self.thread} {self.rng.randrange(5)}"
        value = self.rng.choice([some_integer(self.rng, 40), self.rng.randrange(-99, 99) / 4])
        kind = REAL_SAMPLE if isinstance(value, float) else INT_SAMPLE
        self.write(SAMPLE, 0, name, [(kind, "", value)])
        self.samples.append((name, value))


def slices_of(trace):
    """By thread and number: the start, the end, and what a script says of the slice."""
    arguments = defaultdict(dict)
    sql = """SELECT arg_set_id, key, COALESCE(int_value, real_value, string_value) FROM args
        WHERE key GLOB 'debug.*'"""
    for arg_set, key, value in rows(trace, sql):
        arguments[arg_set][key] = value
    sql = """SELECT slice.arg_set_id, ts, dur, thread.name, category, slice.name, depth FROM slice
        LEFT JOIN thread_track ON thread_track.id = track_id LEFT JOIN thread USING (utid)"""
    found = {}
    for arg_set, ts, dur, *rest in rows(trace, sql):
        read = arguments[arg_set]
        assert (read["debug.thread"], read["debug.number"]) not in found
        found[read["debug.thread"], read["debug.number"]] = (ts, ts + dur, (*rest, read))
    return found


def record(app, seed):
    rng = random.Random(seed)
    scripts = [Script(rng, thread) for thread in THREADS]
    for script in scripts:
        (app.folder / script.thread).write_text("".join(script.lines), encoding="utf-8")
    app.run("scripts", *THREADS, config=CONFIGS[seed % len(CONFIGS)])
    return scripts


@pytest.mark.parametrize("seed", range(6))
def test_what_the_sdk_writes_is_what_the_reader_reads(one_app, seed):
    scripts, trace = record(one_app, seed), one_app.trace
    assert_sound(trace)
    slices = slices_of(trace)
    assert {key: row for key, (_, _, row) in slices.items()} == {
        (script.thread, number): row
        for script in scripts
        for number, row in enumerate(script.slices)
    }
    for thread in THREADS:
        starts = [start for (owner, _), (start, _, _) in sorted(slices.items()) if owner == thread]
        assert starts == sorted(set(starts))
    sql = """SELECT name, value FROM counter JOIN track ON track.id = track_id
        ORDER BY substr(name, 1, 1), ts"""
    assert rows(trace, sql) == [sample for script in scripts for sample in script.samples]
    sql = """SELECT EXTRACT_ARG(o.arg_set_id, 'debug.thread'),
            EXTRACT_ARG(o.arg_set_id, 'debug.number'), EXTRACT_ARG(i.arg_set_id, 'debug.number')
        FROM flow JOIN slice o ON o.id = slice_out JOIN slice i ON i.id = slice_in ORDER BY 1, 2"""
    assert rows(trace, sql) == [flow for script in scripts for flow in script.flows]


@pytest.mark.parametrize("seed", range(3))
def test_cut_and_redact_keep_the_sdks_slices_as_they_were(one_app, tmp_path, seed):
    record(one_app, seed)
    whole, output = slices_of(one_app.trace), tmp_path / "output"
    vivace("redact", one_app.trace, "--keep", "sdk-scenarios", "-o", output)
    assert slices_of(output) == whole

    starts = sorted(start for start, _, _ in whole.values())
    first = random.Random(seed).randrange(len(starts) - 100)
    start, end = starts[first], starts[first + 99]
    vivace("cut", one_app.trace, "--from", start, "--to", end, "-o", output)
    part = slices_of(output)
    inside = {key for key, (begun, ended, _) in whole.items() if begun < end and ended > start}
    assert inside <= part.keys() < whole.keys()
    assert all(part[key] == whole[key] for key in inside)
