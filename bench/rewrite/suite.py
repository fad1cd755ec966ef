"""Cutting and redacting: whole commands, in megabytes of input a second."""

import os

from load.suite import MB, generate
from measure import BUILD, Options, median_run, print_header, print_row, verdict

TARGET_MB_PER_SECOND = 200
JOBS = ["cut --from 10s --to 12s", "cut --from 0", "redact --keep 1000"]


def run_case(name: str, job: str, options: Options) -> bool:
    trace = generate(name)[0]
    yardstick = median_run(["md5sum", trace], options.runs)
    ours = median_run([BUILD / "vivace", *job.split(), trace, "-o", os.devnull], options.runs)
    speed = trace.stat().st_size / MB / ours.seconds
    met = speed >= TARGET_MB_PER_SECOND
    ratio = ours.seconds / yardstick.seconds
    print_row(
        name, job, f"{speed:.0f}", f"{ratio:.1f}", f"{ours.peak_bytes // MB} MB", verdict(met)
    )
    return met


def run(options: Options) -> bool:
    print_header("Input", "Job", "MB/s", "× md5sum", "Memory", f"{TARGET_MB_PER_SECOND} MB/s")
    cases = [(name, job) for name in ("android", "sdk") for job in JOBS]
    results = [run_case(*case, options) for case in cases if options.only in " ".join(case)]
    return all(results)
