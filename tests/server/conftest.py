import pytest

from server import Local, Server


@pytest.fixture(scope="session")
def postgres():
    from server_backends import Postgres

    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def seaweed():
    from server_backends import Seaweed

    with Seaweed() as store:
        yield store


@pytest.fixture
def shared(postgres, seaweed):
    from server_backends import Shared

    return Shared(postgres, seaweed)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.heavy)])
def backend(request, tmp_path):
    """A test that takes this runs on SQLite and a folder, and on PostgreSQL and S3."""
    is_local = request.param == "sqlite"
    return Local(tmp_path / "data") if is_local else request.getfixturevalue("shared")


@pytest.fixture
def server(tmp_path, backend):
    with Server(tmp_path, backend=backend) as running:
        yield running


@pytest.fixture
def local(tmp_path):
    """A server for what does not depend on the back end."""
    with Server(tmp_path) as running:
        yield running
