"""The HTML report on 2,000,000 slices: its size, and how long it takes to write and to open."""

import shutil
import statistics
import subprocess
from pathlib import Path

from measure import (
    BUILD,
    PROGRAMS,
    SCRATCH,
    Options,
    median_run,
    print_header,
    print_row,
    run_once,
    verdict,
)

MB = 10**6
SLICES = 2_000_000
TARGET_MB = 5
TARGET_SECONDS = 1.0

# The generator's arguments. Its calls nest at random, so in all of them most paths are distinct.
CASES = {
    "android": "android 9200000",
    "sdk": "sdk 4220000",
    "distinct names": "sdk 4220000 names=20000000",
    "few names": "sdk 4220000 names=5 threads=2 depth=12",
    "10,000 threads": "sdk 4400000 threads=10000",
    "depth 10,000": "sdk 4350000 threads=8 depth=20000",
}
COMPARED = "distinct names"


def generate(name: str) -> Path:
    trace = SCRATCH / f"report {name}"
    with trace.open("wb") as file:
        command = [str(PROGRAMS / "generate-trace"), *CASES[name].split()]
        totals = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, check=True).stderr
    if int(totals.split(b",")[0]) < SLICES:
        raise SystemExit(f"{name}: too few slices: {totals!r}")
    return trace


def measure(name: str, command: list[str | Path], options: Options) -> bool:
    page = SCRATCH / "report.html"
    text = median_run([BUILD / "vivace", *command], options.runs)
    html = median_run([BUILD / "vivace", *command, "--html", page], options.runs)
    opener = [BUILD / "venv/bin/python", Path(__file__).with_name("open_page.py")]
    times = [float(word) for word in run_once([*opener, page, str(options.runs)]).output.split()]
    seconds, cpu_seconds = statistics.median(times[::2]), statistics.median(times[1::2])
    megabytes = page.stat().st_size / MB
    met = megabytes < TARGET_MB and seconds < TARGET_SECONDS
    print_row(
        name,
        f"{text.cpu_seconds:.1f} s",
        f"{html.cpu_seconds:.1f} s",
        f"{html.peak_bytes // MB} MB",
        f"{megabytes:.1f} MB",
        f"{seconds:.2f} s",
        f"{cpu_seconds:.2f} s",
        verdict(met),
    )
    return met


def run(options: Options) -> bool:
    target = f"Under {TARGET_MB} MB and {TARGET_SECONDS:.0f} s"
    print_header(
        "Trace",
        "CPU for text",
        "With --html",
        "Memory",
        "File",
        "Opens in",
        "Browser's CPU",
        target,
    )
    results = []
    for name in CASES:
        if options.only not in name:
            continue
        trace = generate(name)
        results.append(measure(name, ["analyze", trace], options))
        if name == COMPARED:
            copy = Path(shutil.copy(trace, SCRATCH / "report copy"))
            sides: list[str | Path] = ["--base", trace, "--test", copy]
            results.append(measure(f"compare, {name}", ["compare", *sides], options))
            copy.unlink()
        trace.unlink()
    return all(results)
