"""Where the build is, and how tests run the vivace command."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build"
SANITIZED = Path(os.environ.get("VIVACE_TEST_BUILD", RELEASE / "sanitized"))


def vivace(*arguments, status=0, build=SANITIZED, timeout=120, **options):
    """Runs the command and checks its exit status. Input is bytes; output is text."""
    done = subprocess.run(
        [build / "vivace", *map(str, arguments)], capture_output=True, timeout=timeout, **options
    )
    done.stdout = done.stdout.decode(errors="surrogateescape")
    done.stderr = done.stderr.decode(errors="surrogateescape")
    assert done.returncode == status, done.stderr
    return done


def query(trace, sql):
    """The rows of a query, as tuples. The trace is a path, or the file's bytes or text."""
    if isinstance(trace, str):
        trace = trace.encode()
    piped = isinstance(trace, bytes)
    output = vivace("query", "-" if piped else trace, sql, input=trace if piped else None).stdout
    return parse_csv(output)


def parse_csv(output):
    """The rows below the header. A quoted cell is text; a bare one is an int or a float."""
    rows = []
    lines = iter(output.splitlines(keepends=True))
    for record in lines:
        while record.count('"') % 2:
            record += next(lines)
        rows.append(tuple(_typed_cells(record)))
    return rows[1:]


def _typed_cells(record):
    at = 0
    for cell in next(csv.reader([record])):
        if record[at] == '"':
            at += len(cell) + cell.count('"') + 3
            yield None if cell == "[NULL]" else cell
        else:
            at += len(cell) + 1
            yield int(cell) if cell.lstrip("-").isdigit() else float(cell)


def require(condition, reason):
    """Skips the test for a user who lacks something. CI must have it, so there it fails."""
    if not condition:
        (pytest.fail if os.environ.get("VIVACE_CI") else pytest.skip)(reason)


def require_program(name):
    path = shutil.which(name)
    require(path, f"needs {name}")
    return path
