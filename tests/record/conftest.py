import os
import tempfile
from pathlib import Path

import pytest
from recording import Recorder, require_ftrace, require_perf_events
from tracing_service import NOBODY


@pytest.fixture
def recorder():
    # Short enough for sockets, and in reach of another user.
    with tempfile.TemporaryDirectory() as folder:
        yield Recorder(Path(folder))


@pytest.fixture
def root(recorder):
    require_ftrace()
    return recorder


@pytest.fixture
def user():
    require_perf_events()
    with tempfile.TemporaryDirectory() as folder:
        yield Recorder(Path(folder), None if os.geteuid() else NOBODY)


@pytest.fixture(params=["root", "user"])
def anyone(request):
    return request.getfixturevalue(request.param)
