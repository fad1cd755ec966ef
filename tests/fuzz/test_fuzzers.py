"""A short, seeded run of each fuzz target, and the inputs that long runs have found faults with."""

import subprocess
from pathlib import Path

import pytest
from fuzz_seeds import SEEDS, write_seeds
from harness import SANITIZED

FINDINGS = Path(__file__).parent / "findings"


def run_fuzzer(target, damaged_copies, inputs):
    command = [SANITIZED / "fuzzers" / target, str(damaged_copies), *inputs]
    done = subprocess.run(command, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode(errors="replace")


@pytest.mark.parametrize("target", SEEDS)
def test_damaged_seeds_break_nothing(target, tmp_path):
    write_seeds(target, tmp_path)
    run_fuzzer(target, 200, sorted(tmp_path.iterdir()))


@pytest.mark.parametrize("finding", sorted(FINDINGS.glob("*/*")), ids=lambda path: path.name)
def test_a_finding_stays_mended(finding):
    run_fuzzer(finding.parent.name, 0, [finding])
