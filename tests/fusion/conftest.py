import pytest

from benchmarks._surveys import cleaned
from gravity_sr.fusion import fuse
from gravity_sr.simulation.ocean import ShipErrors, sail, simulate_ocean, survey_lines
from tests.fusion.scoring import BOX


@pytest.fixture(scope="session")
def ocean():
    return simulate_ocean(BOX.padded(15), seed=1)


@pytest.fixture(scope="session")
def survey(ocean):
    errors = ShipErrors(noise=1, offset=12, drift=3)
    return cleaned(ocean, sail(ocean, survey_lines(BOX, 7), errors, seed=1))


@pytest.fixture(scope="session")
def fitted(survey):
    return fuse(survey, 3.5, use_sslmf=False)
