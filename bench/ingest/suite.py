"""How many packages a second the field server accepts and analyses, and in how much memory."""

import json
import os
import subprocess
from pathlib import Path

from measure import BUILD, PROGRAMS, ROOT, SCRATCH, Options, print_header, print_row, verdict

REAL_TRACE = ROOT.parent / "shared/conformance/traces/android/pixel6a-a13-warm-start.pftrace"
BACK_ENDS = {"sqlite": "SQLite, folder", "postgres": "PostgreSQL, S3"}
ACCEPTED_TARGET, ANALYSED_TARGET = 50, 25


def choose_trace() -> Path:
    if REAL_TRACE.exists():
        return REAL_TRACE
    print("\nThere is no real trace at hand, so this is a simulated phone's.")
    path = SCRATCH / "ingest.pftrace"
    with path.open("wb") as file:
        subprocess.run([PROGRAMS / "generate-trace", "android", "80000"], stdout=file, check=True)
    return path


def measure(back_end: str, trace: Path) -> dict[str, float]:
    """The devices need the tests' helpers, and so their Python."""
    paths = f"{ROOT / 'bench'}:{ROOT / 'tests/support'}"
    command = [
        BUILD / "venv/bin/python",
        Path(__file__).with_name("devices.py"),
        Path(back_end),
        trace,
    ]
    environment = os.environ | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"}
    figures: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
    return figures


def run(options: Options) -> bool:
    trace = choose_trace()
    results = {
        title: measure(name, trace) for name, title in BACK_ENDS.items() if options.only in name
    }
    print_header("Field server", *results)
    for name in next(iter(results.values()), {}):
        print_row(name, *(f"{figures[name]:.1f}" for figures in results.values()))
    is_met = all(
        figures["both at once: accepted a second"] >= ACCEPTED_TARGET
        and figures["both at once: analysed a second"] >= ANALYSED_TARGET
        for figures in results.values()
    )
    print(f"\n{ACCEPTED_TARGET} accepted and {ANALYSED_TARGET} analysed at once: {verdict(is_met)}")
    return is_met
