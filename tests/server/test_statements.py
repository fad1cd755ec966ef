"""The server finds its SQL by name, across all the files of src/server/statements."""

import re
from collections import Counter

from harness import ROOT

SERVER = ROOT / "src/server"
NAMES = Counter(
    name
    for file in SERVER.glob("statements/*.sql")
    for name in re.findall(r"^-- name: (\w+)", file.read_text(), re.M)
)


def test_no_statement_hides_another():
    assert set(NAMES.values()) == {1}


def test_every_statement_is_used():
    code = "".join(source.read_text() for source in (ROOT / "src").rglob("*.c"))
    assert [name for name in NAMES if f'"{name}"' not in code] == []
