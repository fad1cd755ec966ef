import pytest
from field_device import Device
from field_receiver import Receiver


@pytest.fixture
def device():
    with Device() as made:
        yield made


@pytest.fixture
def brokered():
    with Device("vivace") as made:
        yield made


@pytest.fixture(params=["in-process", "vivace", pytest.param("stock", marks=pytest.mark.heavy)])
def any_route(request):
    with Device(request.param) as made:
        yield made


@pytest.fixture
def receiver(device):
    return Receiver(device)
