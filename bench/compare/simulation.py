"""Simulated runs of an app with hundreds of methods, as Chrome JSON traces."""

import json
import math
import random
from dataclasses import dataclass
from pathlib import Path

CULPRIT = "com.example.Culprit.run"
CULPRIT_MS = 20.0


@dataclass(frozen=True)
class Noise:
    """Spreads are standard deviations, as shares."""

    method: float = 0.05  # of each method in each run
    run: float = 0.05  # of a whole run
    batch: float = 0.0  # one side is slower or faster by up to this
    slow_runs: float = 0.05  # the chance that a whole run takes 1.3 to 2 times as long
    spikes: float = 0.03  # the chance that one method takes 1.5 to 4 times as long
    uneven: bool = False  # methods differ in their noise, some sleep, and some have two modes


@dataclass(frozen=True)
class Method:
    name: str
    self_ms: float
    noise: float
    sleeps: bool  # and so ignores the machine's speed
    has_slow_mode: bool
    callees: list["Method"]


def make_app(rng: random.Random, count: int, noise: Noise) -> Method:
    methods: list[Method] = []
    for number in range(count):
        if number == count // 2:
            method = Method(CULPRIT, CULPRIT_MS, noise.method, False, False, [])
        else:
            method = Method(
                f"com.example.Class{number}.method",
                math.exp(rng.uniform(math.log(0.5), math.log(40))),
                noise.method * (rng.lognormvariate(0, 0.7) if noise.uneven else 1),
                noise.uneven and rng.random() < 0.1,
                noise.uneven and rng.random() < 0.1,
                [],
            )
        if methods:
            rng.choice(methods).callees.append(method)
        methods.append(method)
    return methods[0]


def make_run(rng: random.Random, app: Method, noise: Noise, batch: float, slower: float) -> str:
    speed = batch * rng.lognormvariate(0, noise.run)
    if rng.random() < noise.slow_runs:
        speed *= rng.uniform(1.3, 2)
    events = []

    def call(method: Method, start: int) -> int:
        time = method.self_ms * 1000 * rng.lognormvariate(0, method.noise)
        time *= 1 if method.sleeps else speed
        time *= slower if method.name == CULPRIT else 1
        time *= rng.uniform(1.5, 4) if rng.random() < noise.spikes else 1
        time *= 1.6 if method.has_slow_mode and rng.random() < 0.5 else 1
        end = start + 1 + round(time)
        for callee in method.callees:
            end = call(callee, end)
        events.append(dict(ph="X", pid=1, tid=1, name=method.name, ts=start, dur=end - start))
        return end

    call(app, 0)
    return json.dumps({"traceEvents": events[::-1]})


def write_sides(
    folder: Path, seed: int, noise: Noise, slower: float = 1, methods: int = 300, runs: int = 10
) -> list[str | Path]:
    """Fills base/ and test/, and returns the arguments that compare them."""
    rng = random.Random(seed)
    app = make_app(rng, methods, noise)
    drift = 1 + rng.uniform(-noise.batch, noise.batch)
    for side, batch, change in [("base", 1.0, 1.0), ("test", drift, slower)]:
        (folder / side).mkdir(parents=True, exist_ok=True)
        for run in range(runs):
            (folder / side / f"{run}.json").write_text(make_run(rng, app, noise, batch, change))
    return ["--base", folder / "base", "--test", folder / "test"]
