"""What a call costs with the -finstrument-functions hooks, beside uftrace."""

import shutil
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from measure import BUILD, PROGRAMS, SCRATCH, Options, print_header, print_row, run_once, verdict

CALLS = 2_000_000
SHAPES = {"flat": "one function", "tree": "recursion", "many": "256 functions"}
TRACE = SCRATCH / "native.pftrace"
RULES = SCRATCH / "native.rules"

Command = Sequence[str | Path]


class Cost(NamedTuple):
    """Nanoseconds for each call."""

    wall: float  # of the calling thread, with any wait for the writer
    thread: float  # its CPU time
    total: float  # the CPU time of the whole run, with the writing of the trace

    def __str__(self) -> str:
        return " / ".join(f"{ns:.0f}" for ns in self)


def cost_of(command: Command) -> list[float]:
    done = run_once(command)
    return [*map(float, done.output.split()), done.cpu_seconds * 1e9 / CALLS]


def measure(commands: dict[str, Command], runs: int) -> dict[str, Cost]:
    """What each adds to the plain program. They take turns, so that all meet the same noise."""
    rounds = [{name: cost_of(command) for name, command in commands.items()} for _ in range(runs)]

    def median(name: str, clock: int) -> float:
        return statistics.median(each[name][clock] for each in rounds)

    return {
        name: Cost(*(median(name, clock) - median("plain", clock) for clock in range(3)))
        for name in commands
    }


def ask(sql: str) -> int:
    return int(run_once([BUILD / "vivace", "query", TRACE, sql]).output.split()[-1])


def uftrace(command: str, kind: str) -> Command:
    return ["uftrace", command, "-d", SCRATCH / f"uftrace-{kind}"]


def lost_by_uftrace(kind: str) -> int:
    report = run_once([*uftrace("report", kind), "-f", "call"]).output
    return CALLS - sum(int(row.split()[0]) for row in report.splitlines() if " call_" in row)


def run_shape(shape: str, runs: int, has_peer: bool) -> bool:
    def program(kind: str) -> Command:
        return [PROGRAMS / f"native-{kind}", shape, str(CALLS)]

    recording = ["env", f"VIVACE_OUTPUT={TRACE}"]
    commands: dict[str, Command] = {
        "plain": program("plain"),
        "off": program("vivace"),
        "excluded": [*recording, f"VIVACE_RULES={RULES}", *program("vivace")],
        "on": [*recording, *program("vivace")],
    }
    peers = ["mcount", "hooks"] if has_peer else []
    for kind in peers:
        commands[kind] = [*uftrace("record", kind), "--no-libcall", "--no-event", *program(kind)]
    costs = measure(commands, runs)
    lost = CALLS - ask("select count(*) from slice where name glob 'call_*' and dur >= 0")
    stated = ask("select cast(avg(value) as int) from counter")
    idle = [f"{costs[name].thread:.1f}" for name in ["off", "excluded"]]
    cells = [SHAPES[shape], *idle, stated, costs["on"], lost]
    if not peers:
        print_row(*cells, *["-"] * 3, verdict(not lost))
        return not lost
    best = min(peers, key=lambda kind: costs[kind].wall)
    ratios = [ours / theirs for ours, theirs in zip(costs["on"], costs[best], strict=True)]
    met = ratios[0] <= 0.5 and not lost
    shown = " / ".join(f"{ratio:.2f}" for ratio in ratios)
    print_row(*cells, costs[best], lost_by_uftrace(best), shown, verdict(met))
    return met


def run(options: Options) -> bool:
    has_peer = options.peers and shutil.which("uftrace") is not None
    RULES.write_text("exclude call_*\n")
    ours = ["Off, ns", "Excluded", "Stated", "Traced: wall / thread / all CPU", "Lost"]
    print_header("Native calls", *ours, "uftrace", "Lost", "Ratio", "Wall at most 0.5")
    results = [
        run_shape(shape, options.runs, has_peer) for shape in SHAPES if options.only in shape
    ]
    return all(results)
