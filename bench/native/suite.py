"""What a call costs with the -finstrument-functions hooks, beside uftrace."""

import shutil
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import BUILD, PROGRAMS, SCRATCH, Options, print_header, print_row, run_once, verdict

CALLS = 2_000_000
SHAPES = {"flat": "one function", "tree": "recursion", "many": "256 functions"}
TRACE = SCRATCH / "native.pftrace"
RULES = SCRATCH / "native.rules"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    call_ns: float  # as the calling thread sees it
    cpu_ns: float  # of the whole run for each call, with the writing of the trace


def measure(commands: dict[str, Command], runs: int) -> dict[str, Cost]:
    """The commands take turns, so that all meet the same noise."""
    rounds = [{name: run_once(command) for name, command in commands.items()} for _ in range(runs)]
    return {
        name: Cost(
            statistics.median(float(each[name].output) for each in rounds),
            statistics.median(each[name].cpu_seconds for each in rounds) * 1e9 / CALLS,
        )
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
    added = {name: cost.call_ns - costs["plain"].call_ns for name, cost in costs.items()}
    lost = CALLS - ask("select count(*) from slice where name glob 'call_*' and dur >= 0")
    stated = ask("select cast(avg(value) as int) from counter")
    cells = [SHAPES[shape], *(f"{added[name]:.1f}" for name in ["off", "excluded", "on"]), stated]
    cells += [f"{costs['on'].cpu_ns:.0f}", lost]
    if not peers:
        print_row(*cells, *["-"] * 4, verdict(not lost))
        return not lost
    best = min(peers, key=lambda kind: added[kind])
    ratio = added["on"] / added[best]
    met = ratio <= 0.5 and not lost
    peer_cells = [f"{added[best]:.1f}", f"{costs[best].cpu_ns:.0f}", lost_by_uftrace(best)]
    print_row(*cells, *peer_cells, f"{ratio:.2f}", verdict(met))
    return met


def run(options: Options) -> bool:
    has_peer = options.peers and shutil.which("uftrace") is not None
    RULES.write_text("exclude call_*\n")
    ours = ["Off, ns", "Excluded", "Traced", "Stated cost", "With writing", "Lost"]
    print_header("Native calls", *ours, "uftrace", "With writing", "Lost", "Ratio", "At most 0.5")
    results = [
        run_shape(shape, options.runs, has_peer) for shape in SHAPES if options.only in shape
    ]
    return all(results)
