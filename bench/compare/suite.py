"""Comparing: how often it is wrong on simulated and on real runs, and what it adds to loading."""

import json
import os
import random
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from compare.simulation import CULPRIT, Noise, write_sides
from load.suite import QUERIES
from measure import (
    BUILD,
    PROGRAMS,
    SCRATCH,
    Options,
    print_header,
    print_row,
    run_once,
    verdict,
)

from compare import recordings

MOST_FALSE_ALARMS, LEAST_DETECTED, MOST_TIMES_LOADING = 0.01, 0.95, 1.5
SIMULATIONS_A_RUN, DRAWS_A_RUN, ROUNDS, RUNS_A_SIDE, MB = 100, 40, 40, 10, 10**6
Arguments = Sequence[str | Path]

# The noise, the runs on each side, and whether the targets apply.
SCENARIOS = {
    "simulated": (Noise(), 10, True),
    "simulated, sides up to 15% apart": (Noise(batch=0.15), 10, True),
    "simulated, 10% spikes": (Noise(spikes=0.1), 10, False),
    "simulated, uneven methods": (Noise(uneven=True, batch=0.15), 10, False),
    "simulated, 5 runs a side": (Noise(), 5, False),
}
TRACES = {"android": "android 1930000", "sdk": "sdk 1900000", "json": "json 573000"}


def first_regression(arguments: Arguments) -> str | None:
    command = [BUILD / "vivace", "compare", *arguments, "--format", "json", "--top", "1"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    if report["verdict"] == "no_evidence":
        raise SystemExit(report["headline"])
    return str(report["regressions"][0]["name"]) if report["regressions"] else None


def print_rates(
    name: str, same: Iterable[Arguments], slower: Iterable[Arguments], culprit: str, is_target: bool
) -> bool:
    alarms = [first_regression(arguments) is not None for arguments in same]
    found = [first_regression(arguments) == culprit for arguments in slower]
    met = sum(alarms) <= MOST_FALSE_ALARMS * len(alarms)
    met &= sum(found) >= LEAST_DETECTED * len(found)
    rates = [f"{sum(hits) / len(hits):.1%} of {len(hits)}" for hits in (alarms, found)]
    print_row(name, *rates, verdict(met) if is_target else "")
    return met or not is_target


def run_simulated(name: str, count: int) -> bool:
    noise, runs, is_target = SCENARIOS[name]
    folder = SCRATCH / f"compare-simulated-{runs}"
    # These seeds are not those of the tests.
    seeds = range(2 * 10**6, 2 * 10**6 + count)
    same = (write_sides(folder, seed, noise, runs=runs) for seed in seeds)
    slower = (write_sides(folder, seed, noise, 1.25, runs=runs) for seed in seeds)
    return print_rates(name, same, slower, CULPRIT, is_target)


def run_recorded(options: Options) -> bool:
    """Each comparison draws its rounds from one pool, so they are not independent."""
    rounds = recordings.record(SCRATCH / "compare-recorded", ROUNDS)
    rng = random.Random(1)
    draws = [rng.sample(rounds, RUNS_A_SIDE) for _ in range(DRAWS_A_RUN * options.runs)]

    def arguments(pairs: Sequence[Sequence[Path]]) -> Arguments:
        base, test = zip(*pairs, strict=True)
        return ["--interleaved", "--base", *base, "--test", *test]

    same = (arguments([rng.sample(each.same, 2) for each in draw]) for draw in draws)
    slower = (arguments([(rng.choice(each.same), each.slower) for each in draw]) for draw in draws)
    return print_rates("recorded: startup-app", same, slower, recordings.CULPRIT, True)


def run_speed(name: str, options: Options) -> bool:
    folder = SCRATCH / "compare-speed"
    traces = [folder / str(number) for number in range(2 * RUNS_A_SIDE)]
    folder.mkdir(exist_ok=True)
    with traces[0].open("wb") as file:
        generate: Arguments = [PROGRAMS / "generate-trace", *TRACES[name].split()]
        subprocess.run(generate, stdout=file, stderr=subprocess.DEVNULL, check=True)
    for trace in traces[1:]:
        shutil.copy(traces[0], trace)
    os.sync()
    load: Arguments = [BUILD / "vivace", "query", "-f", QUERIES / "load.sql"]

    def compare(count: int) -> Arguments:
        return [BUILD / "vivace", "compare", "--base", *traces[:count], "--test", *traces[-count:]]

    # They take turns, so that a busy moment slows both.
    pairs = [
        (sum(run_once([*load, trace]).seconds for trace in traces), run_once(compare(RUNS_A_SIDE)))
        for _ in range(options.runs)
    ]
    loading, ours = sorted(pairs, key=lambda pair: pair[1].seconds / pair[0])[options.runs // 2]
    few = run_once(compare(2))
    size, ratio = traces[0].stat().st_size // MB, ours.seconds / loading
    shutil.rmtree(folder)
    times = [f"{loading:.2f} s", f"{ours.seconds:.2f} s", f"{ratio:.2f}"]
    memory = [f"{run.peak_bytes // MB} MB" for run in (ours, few)]
    print_row(f"{name} ({size} MB)", *times, *memory, verdict(ratio <= MOST_TIMES_LOADING))
    return ratio <= MOST_TIMES_LOADING


def run(options: Options) -> bool:
    print_header("Runs", "False alarms", "Culprit first", "At most 1%, at least 95%")
    count = SIMULATIONS_A_RUN * options.runs
    results = [run_simulated(name, count) for name in SCENARIOS if options.only in name]
    if options.only in "recorded":
        results.append(run_recorded(options))
    print_header("20 traces", "Loading", "Comparing", "Ratio", "Memory", "With 4", "At most 1.5")
    results += [run_speed(name, options) for name in TRACES if options.only in f"speed {name}"]
    return all(results)
