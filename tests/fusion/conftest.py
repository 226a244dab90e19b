import pytest

from tests.seas import Sea, lines


@pytest.fixture(scope="session")
def sea():
    return Sea.of(1, 130, 110)


@pytest.fixture(scope="session")
def ship(sea):
    return sea.ship(lines(28, 7), offset=12, drift=3, seed=1)


@pytest.fixture(scope="session")
def readings(sea, ship):
    return sea.clean(ship)


@pytest.fixture(scope="session")
def fusion(sea, readings):
    return sea.fusion(readings)


@pytest.fixture(scope="session")
def grid(sea, fusion):
    """The square that the ship surveyed."""
    return fusion.grid(sea.box(28))
