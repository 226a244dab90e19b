import pytest

from tests.seas import Sea


@pytest.fixture(scope="session")
def strait():
    """1,500 km long. Both grids are right, so what a ship adds to them is its error."""
    sea = Sea.of(1, 760, 25, satellite_right=True)
    return sea.changed(lambda *_: sea.ocean.satellite, ["reference"])


@pytest.fixture(scope="session")
def plain():
    return Sea.of(2, 270, 270).scaled(0.4)
