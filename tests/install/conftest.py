import subprocess

import pytest
from harness import RELEASE
from traces import chrome


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installed copy, which has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    command = ["cmake", "--install", RELEASE, "--prefix", folder / "first"]
    subprocess.run(command, check=True, capture_output=True)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "app.json").write_text(chrome(dict(ph="X", name="LoadCatalog", ts=1, dur=50000)))
    return tmp_path / "app.json"
