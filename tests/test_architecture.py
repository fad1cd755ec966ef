"""The folders of src/ depend on each other as docs/architecture.md says."""

import re

from harness import ROOT

LAYERS = re.findall(r"^\| `src/(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.M)


def test_every_folder_is_listed():
    assert sorted(LAYERS) == sorted(folder.name for folder in (ROOT / "src").iterdir())


def test_a_folder_includes_only_those_above_it():
    upward = [
        f"{source.relative_to(ROOT)} includes {included}/"
        for place, layer in enumerate(LAYERS)
        for source in (ROOT / "src" / layer).rglob("*.[ch]")
        for included in re.findall(r'#include "(\w+)/', source.read_text())
        if included in LAYERS[place + 1 :]
    ]
    assert upward == []
