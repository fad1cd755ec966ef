"""Runs each case of the C unit tests."""

import subprocess

import pytest
from harness import SANITIZED


def cases():
    programs = sorted((SANITIZED / "unit-tests").iterdir())
    assert programs
    for program in programs:
        for name in subprocess.check_output([program], text=True).split():
            yield pytest.param(program, name, id=f"{program.name}.{name}")


@pytest.mark.parametrize("program, name", list(cases()))
def test_c(program, name, tmp_path):
    done = subprocess.run(
        [program, name], cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    if "[  SKIPPED ]" in done.stdout:
        pytest.skip(done.stdout)
