"""The tests import the package from the build. test_sanitized.py repeats some under ASan."""

import os
import sys

import pytest
from harness import RELEASE
from scenes import APP, SYSTEM, call, contention, launch, processes, run

PACKAGE_FOLDER = os.environ.get("VIVACE_TEST_PACKAGE", str(RELEASE / "python"))
sys.path.insert(0, PACKAGE_FOLDER)


@pytest.fixture(scope="session")
def startup():
    """A cold start whose main thread waits for a lock, while two other threads work."""
    main = call(10, 60, APP, "bindApplication", contention(20, 45, APP, APP + 1))
    main += call(60, 70, APP, "activityStart") + call(70, 72, APP, "activityResume")
    main += call(72, 100, APP, "inflate", call(75, 90, APP, "inflate"))
    others = call(15, 45, APP + 1, "fill") + call(1, 30, SYSTEM, "startProcess")
    cpus = run(10, 20, APP) + run(45, 100, APP) + run(15, 45, APP + 1, cpu=1)
    return processes(33) + launch(5, 100) + main + others + cpus + run(80, 95, APP + 2, cpu=1)


@pytest.fixture(scope="session")
def trace(startup, tmp_path_factory):
    path = tmp_path_factory.mktemp("python") / "startup.pftrace"
    path.write_bytes(startup)
    return path


@pytest.fixture
def tp(trace):
    import vivace

    with vivace.TraceProcessor(trace) as processor:
        yield processor


@pytest.fixture
def importable(monkeypatch):
    """Lets the programs that a test starts import the package."""
    monkeypatch.setenv("PYTHONPATH", PACKAGE_FOLDER)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
