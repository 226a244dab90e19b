import pytest

from benchmarks._sdrl_data import simulated


@pytest.fixture(scope="session")
def patches():
    return simulated(full=False)[0]
