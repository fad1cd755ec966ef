import pytest

from jvm import PROGRAMS, RUNTIME, instrument, java, javac


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    """The programs of the package `app`, compiled."""
    return javac(tmp_path_factory.mktemp("classes"), PROGRAMS.glob("app/*.java"))


@pytest.fixture(scope="session")
def probed(classes, tmp_path_factory):
    """The same, instrumented by the default rules."""
    folder = tmp_path_factory.mktemp("probed")
    instrument(classes, folder)
    return folder


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "app.pftrace"


@pytest.fixture
def record(probed, trace):
    """Runs one of them into `trace`."""
    return lambda *arguments, **options: java([probed, RUNTIME], *arguments, trace=trace, **options)
