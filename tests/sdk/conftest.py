import pytest

from sdk import FLAVOURS, App, scenario_command


@pytest.fixture(params=FLAVOURS)
def app(request, tmp_path):
    """The scenarios, in each build of the SDK."""
    return App(scenario_command(request.param), tmp_path, request.param)


@pytest.fixture
def one_app(tmp_path):
    """The scenarios, for what does not depend on the platform or on threads."""
    return App(scenario_command("asan"), tmp_path)
