"""From 200 MB to 2 GB: the time and memory that each megabyte costs should stay as they are."""

import os
import subprocess

from load.suite import INPUTS, MB, generate
from measure import (
    BUILD,
    PROGRAMS,
    SCRATCH,
    Options,
    median_run,
    print_header,
    print_row,
    verdict,
)

FACTOR = 10
MOST_GROWTH = 1.5  # of the cost of a megabyte
JOBS = {
    "load": ["query", "SELECT count(*) FROM slice"],
    "group": ["query", "SELECT name, sum(dur) FROM slice GROUP BY name"],
    "analyze": ["analyze"],
    "cut": ["cut", "--from", "1s", "-o", os.devnull],
}
CASES = {
    "android": ["load", "group", "analyze", "cut"],
    "sdk": ["load", "analyze"],
    "systrace": ["load"],
    "json": ["load"],
}


def run_input(name: str, options: Options) -> bool:
    small, large = generate(name)[0], SCRATCH / f"{name}-large"
    kind, steps = INPUTS[name][0].split()
    with large.open("wb") as file:
        command = [str(PROGRAMS / "generate-trace"), kind, str(int(steps) * FACTOR)]
        subprocess.run(command, stdout=file, stderr=subprocess.DEVNULL, check=True)
    sizes = [trace.stat().st_size for trace in (small, large)]
    all_met = True
    for job in CASES[name]:
        verb, *arguments = JOBS[job]
        before, after = (
            median_run([BUILD / "vivace", verb, trace, *arguments], min(options.runs, 3))
            for trace in (small, large)
        )
        time_growth = after.seconds / before.seconds * sizes[0] / sizes[1]
        memory_growth = after.peak_bytes / before.peak_bytes * sizes[0] / sizes[1]
        met = max(time_growth, memory_growth) <= MOST_GROWTH
        all_met &= met
        print_row(
            f"{name} ({sizes[1] // MB} MB)",
            job,
            f"{after.seconds:.1f} s",
            f"{time_growth:.2f}",
            f"{after.peak_bytes // MB} MB",
            f"{memory_growth:.2f}",
            verdict(met),
        )
    large.unlink()
    return all_met


def run(options: Options) -> bool:
    print_header("Input", "Job", "Time", "Growth a MB", "Memory", "Growth a MB", f"≤ {MOST_GROWTH}")
    return all([run_input(name, options) for name in CASES if options.only in name])
