"""Real runs of examples/startup-app, with a 20 ms method added, and that method 25% slower."""

import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import BUILD, ROOT

CULPRIT = "com.example.startup.Config.parse"
# About 20 ms on the machine of docs/performance.md.
STEPS = 13_000_000
SOURCE = """package com.example.startup;
final class Config {
  static long parse() {
    long bits = 1;
    for (int i = 0; i < STEPS; i++) { bits ^= bits << 13; bits ^= bits >>> 7; bits ^= bits << 17; }
    return bits;
  }
}
"""


@dataclass(frozen=True)
class Round:
    """Three runs, one after another in a random order."""

    same: list[Path]
    slower: Path


def build(folder: Path, steps: int) -> Path:
    shutil.copytree(ROOT / "examples/startup-app/com/example/startup", folder / "sources")
    (folder / "sources/Config.java").write_text(SOURCE.replace("STEPS", str(steps)))
    app = folder / "sources/App.java"
    app.write_text(app.read_text().replace("    int primes", "    Config.parse();\n    int primes"))
    sources = list((folder / "sources").iterdir())
    subprocess.run(["javac", "-d", folder / "classes", *sources], check=True)
    instrument = ["instrument", folder / "classes", "-o", folder / "traced"]
    subprocess.run([BUILD / "vivace", *map(str, instrument)], check=True, capture_output=True)
    return folder / "traced"


def record(folder: Path, count: int) -> list[Round]:
    shutil.rmtree(folder, ignore_errors=True)
    usual, slower = build(folder / "usual", STEPS), build(folder / "slower", STEPS * 5 // 4)
    rounds = [
        Round([folder / f"{n}a.pftrace", folder / f"{n}b.pftrace"], folder / f"{n}s.pftrace")
        for n in range(count)
    ]
    rng = random.Random(1)
    for each in rounds:
        runs = [(usual, each.same[0]), (usual, each.same[1]), (slower, each.slower)]
        for classes, trace in rng.sample(runs, len(runs)):
            class_path = f"{classes}:{BUILD / 'jvm/vivace-runtime.jar'}"
            app = ["java", "-cp", class_path, "com.example.startup.App"]
            recorder = [str(BUILD / "vivace"), "record", "-o", str(trace), "--"]
            subprocess.run([*recorder, *app], check=True, capture_output=True)
    return rounds
