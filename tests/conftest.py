import logging

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=["numpy", "numba"])
def engine(request):
    return request.param


@pytest.fixture(params=["numpy", "numba", "hashlife"])
def plane_engine(request):
    return request.param


@pytest.fixture(params=["numpy", "numba", "gpu"])
def board_engine(request):
    return request.param


@pytest.fixture(autouse=True)
def no_swallowed_errors(caplog):
    """rendercanvas logs what a draw function or a timer raises, and carries on."""
    yield
    records = caplog.get_records("call")
    assert not [record.getMessage() for record in records if record.levelno >= logging.ERROR]
