"""The Python package, beside Perfetto's client. Each figure is a process of cases.py."""

import json
import os
import shutil
import statistics
from pathlib import Path

from load.suite import MB, REAL_TRACE, generate
from measure import BUILD, SCRATCH, Options, print_header, print_row, run_once, verdict

PYTHON = BUILD / "venv/bin/python"
CASES = Path(__file__).parent / "cases.py"
PANDAS_TARGET = 10
COPIES, COPIES_TARGET_S, GROWTH_TARGET = 1000, 20, 1.25

# Each case's input, and its title.
CALLS = {
    "pandas": ("android", "1,000,000 slices into pandas"),
    "typed": ("android", "the same with `typed=True`"),
    "join": ("android", "1,000,000 rows of a join into pandas"),
    "wide": ("android", "200,000 rows of 20 columns into pandas"),
    "texts": ("android", "500,000 different texts into pandas"),
    "iterate": ("android", "iterate over 500,000 rows"),
    "tiny": ("small", "1,000 one-row queries"),
    "tiny_frames": ("small", "1,000 ten-row queries into pandas"),
    "open": ("small", "open a 2 MB trace, ask once and close"),
    "stream": ("android", "the same for 207 MB from a file object"),
    "import": ("small", "import"),
}


def measure(client: str, engine: str | Path, case: str, *arguments: object) -> tuple[float, int]:
    """The case's seconds, and the peak memory of its process."""
    done = run_once([PYTHON, "-B", CASES, client, engine, case, *map(str, arguments)])
    return statistics.median(json.loads(done.output)), done.peak_bytes


def time_calls(options: Options) -> bool:
    peer = os.environ.get("PERFETTO_TP") if options.peers else None
    engines: list[str | Path] = [BUILD / "vivace", *([peer] if peer else [])]
    titles = ["Its client on `vivace`", "Its client on Perfetto"][: len(engines)]
    print_header("Job", "Package", *titles, "Target")
    all_met = True
    for case, (input_name, title) in CALLS.items():
        if options.only not in case:
            continue
        arguments = case, generate(input_name)[0], options.runs
        ours = measure("vivace", "", *arguments)[0]
        theirs = [measure("perfetto", engine, *arguments)[0] for engine in engines]
        met = case != "pandas" or theirs[0] >= ours * PANDAS_TARGET
        cells = [f"{seconds * 1000:,.0f} ms, {seconds / ours:.1f}×" for seconds in theirs]
        target = f"{PANDAS_TARGET}×: {verdict(met)}" if case == "pandas" else ""
        print_row(title, f"{ours * 1000:,.1f} ms", *cells, target)
        all_met &= met
    return all_met


def time_copies(case: str, count: int) -> tuple[float, int]:
    folder = SCRATCH / "copies"
    folder.mkdir(exist_ok=True)
    source = REAL_TRACE if REAL_TRACE.exists() else generate("small")[0]
    try:
        for number in range(count):
            shutil.copyfile(source, folder / f"{number}.pftrace")
        return measure("vivace", "", case, folder, 1)
    finally:
        shutil.rmtree(folder)


def time_many_traces() -> bool:
    print_header("Copies of a 2 MB trace", "One query", "Peak memory", "Target")
    few_seconds, few_bytes = time_copies("copies", COPIES // 10)
    print_row(COPIES // 10, f"{few_seconds:.1f} s", f"{few_bytes // MB} MB", "")
    seconds, peak_bytes = time_copies("copies", COPIES)
    met = seconds <= COPIES_TARGET_S and peak_bytes <= few_bytes * GROWTH_TARGET
    target = f"{COPIES_TARGET_S} s, {GROWTH_TARGET}× that memory: {verdict(met)}"
    print_row(f"{COPIES:,}", f"{seconds:.1f} s", f"{peak_bytes // MB} MB", target)
    return met


def time_spark() -> None:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(PYTHON)}
    print_header("Copies of a 2 MB trace", "One query on Spark")
    print_row(f"{COPIES:,}", f"{time_copies('spark', COPIES)[0]:.1f} s")


def run(options: Options) -> bool:
    os.environ["PYTHONPATH"] = str(BUILD / "python")
    met = not any(options.only in case for case in CALLS) or time_calls(options)
    if options.only in "copies":
        met &= time_many_traces()
    if options.only in "spark":
        time_spark()
    return met
