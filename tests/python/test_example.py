"""examples/python/startup.py gives the figures of the command."""

import json
import runpy
import subprocess
import sys

import pytest
from harness import ROOT
from harness import vivace as command
from scenes import APP, PACKAGE, call, launch, processes

import vivace

EXAMPLE = ROOT / "examples/python/startup.py"
PHONE_TRACE = ROOT.parent / "shared/conformance/traces/android/pixel6a-a13-warm-start.pftrace"
PHONE_APP = "androidx.benchmark.integration.macrobenchmark.target"


def rows(frame):
    return {tuple(row.values()) for row in frame.to_dict("records")}


def picked(listed, *keys):
    return {tuple(row[key] for key in keys) for row in listed}


def check_figures(trace, process):
    example = runpy.run_path(str(EXAMPLE))
    options = "--process", process, "--exact-names", "--top", 0, "--format", "json"
    report = json.loads(command("analyze", trace, *options).stdout)
    with vivace.TraceProcessor(trace) as tp:
        methods = rows(example["slow_methods"](tp, process))
        threads = rows(example["busiest_threads"](tp, process))
        waits = rows(example["lock_waits"](tp, process))
    assert methods == picked(report["methods"], "name", "wall_ns", "cpu_ns")
    assert threads == picked(report["threads"][:10], "tid", "name", "cpu_ns")
    assert waits == {(w["ts"], w["dur_ns"], w["owner"]["thread"]) for w in report["contention"]}
    return methods, threads, waits


def test_the_figures_of_a_made_up_startup(trace):
    methods, threads, waits = check_figures(trace, PACKAGE)
    assert ("inflate", 28_000_000, 28_000_000) in methods
    assert (APP + 1, "worker", 30_000_000) in threads
    assert waits == {(20_000_000, 25_000_000, "worker")}


@pytest.mark.skipif(not PHONE_TRACE.exists(), reason="needs the trace of a real phone")
@pytest.mark.parametrize("process", [PHONE_APP, "system_server"])
def test_the_figures_of_a_real_startup(process):
    methods, threads, _ = check_figures(PHONE_TRACE, process)
    assert methods and threads


def test_the_script_finds_a_regression(tmp_path, importable):
    for name, end in ("base", 40), ("test", 70):
        parse = call(10, end, APP, "parse")
        (tmp_path / name).write_bytes(processes(33) + launch(5, end + 30) + parse)
    sides = tmp_path / "base", tmp_path / "test"
    printed = subprocess.check_output([sys.executable, EXAMPLE, PACKAGE, *sides], text=True)
    options = "--base", sides[0], "--test", sides[1], "--format", "json"
    (found,) = json.loads(command("compare", *options, status=1).stdout)["regressions"]
    assert (found["name"], found["delta_ns"]) == ("parse", 30_000_000)
    assert "Regressions name delta_ns parse 30000000 Busiest" in " ".join(printed.split())
