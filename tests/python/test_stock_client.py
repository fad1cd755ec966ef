"""A script prints the same whether it imports Perfetto's client or this package."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import RELEASE

SCRIPT = (Path(__file__).parent / "stock_script.py").read_text()


def output(script, program, trace):
    done = subprocess.run(
        [sys.executable, "-c", script, program, trace], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("engine", ["vivace", "perfetto"])
def test_a_script_needs_only_another_import(engine, trace, importable, monkeypatch):
    monkeypatch.setenv("no_proxy", "localhost")
    program = RELEASE / "vivace" if engine == "vivace" else os.environ.get("PERFETTO_TP")
    if not program:
        pytest.skip("needs PERFETTO_TP")
    ours = output(SCRIPT.replace("from perfetto.", "from vivace."), "/no/such/program", trace)
    assert len(ours) > 25
    assert ours == output(SCRIPT, program, trace)
