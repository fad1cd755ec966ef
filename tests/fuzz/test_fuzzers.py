"""A short run of each fuzz target, on its seeds and on copies of them with seeded damage."""

import subprocess

import pytest
from fuzz_seeds import SEEDS, write_seeds
from harness import SANITIZED

DAMAGED_COPIES = 200


@pytest.mark.parametrize("target", SEEDS)
def test_damaged_seeds_break_nothing(target, tmp_path):
    write_seeds(target, tmp_path)
    command = [SANITIZED / "fuzzers" / target, str(DAMAGED_COPIES), *sorted(tmp_path.iterdir())]
    done = subprocess.run(command, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
