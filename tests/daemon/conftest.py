import pytest
from tracing_service import Bench


@pytest.fixture
def bench():
    """Nothing is serving yet."""
    with Bench() as made:
        yield made


@pytest.fixture
def ours(bench):
    bench.serve()
    yield bench
    bench.close_down()


@pytest.fixture(params=["vivace", pytest.param("stock", marks=pytest.mark.heavy)])
def kind(request):
    return request.param


@pytest.fixture
def either(bench, kind):
    bench.serve(kind)
    yield bench
    bench.close_down()
