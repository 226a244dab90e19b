import numpy as np
import pytest

from gravity_sr.errors import GravityError
from gravity_sr.formats import open_grid
from gravity_sr.formats.checks import WrongDataError, check_satellite, check_ships
from gravity_sr.formats.grids.axes import mercator_y
from gravity_sr.geometry import Region
from tests.formats.samples import write_grid
from tests.formats.waves import ALONG, FAA, LAT, LON, Waves


def test_a_cruise_with_offset_drift_and_blunders_passes_in_one_call():
    faa = FAA + 49 - 20 * ALONG + 900 * (np.arange(1500) % 70 == 0)
    reference = Waves()
    check_ships("a", LON, LAT, faa, reference)
    check_ships("a", LON, LAT, faa, reference, expected=Waves().sample(LON, LAT))
    assert reference.calls == 1


@pytest.mark.parametrize("reference", [Waves(), Waves(shortest=3)])
@pytest.mark.parametrize("length", [1, 3, 30, 200, 1500])
def test_short_tracks_and_smooth_references_raise_no_alarm(reference, length):
    for start in range(0, 1500, max(length, 150)):
        part = slice(start, start + length)
        check_ships("a", LON[part], LAT[part], FAA[part] - 30, reference)


def test_drift_that_cancels_a_regional_slope_raises_no_alarm():
    class Sloping(Waves):
        def sample(self, lon, lat):
            return super().sample(lon, lat) / 4 + 4 * (lon - 66)

    check_ships("a", LON, LAT, Sloping().sample(LON, LAT) - 4 * (LON - 66), Sloping())


def test_a_flat_field_raises_no_alarm():
    noise = np.random.default_rng(1).normal(0, 4, 1500)
    for scale in (0, 0.03):
        check_ships("a", LON, LAT, scale * FAA + noise + 20 * ALONG, Waves(scale=scale))


@pytest.mark.parametrize(
    ("lon", "lat", "faa", "cause"),
    [
        (LON, LAT, 10 * FAA, "0.1 mGal or µm/s²"),
        (LON, LAT, -FAA, "sign is flipped"),
        (LON, LAT, FAA * 1e-5, "m/s²"),
        (LON, LAT, 13 * FAA - 4000, "depths"),
        (LON, LAT, 4000 - 13 * FAA, "depths"),
        (LON, LAT, FAA + 980_000, "observed gravity"),
        (LAT, LON, FAA, "swapped"),
        (-LON, LAT, FAA, "longitudes have the wrong sign"),
        (LON, mercator_y(LAT), FAA, "Mercator y"),
        (LON, LAT, 0 * FAA, "another quantity"),
    ],
)
def test_wrong_ships_are_refused_by_cause(lon, lat, faa, cause):
    with pytest.raises(WrongDataError, match=f"leg 2 disagrees.*{cause}"):
        check_ships("leg 2", lon, lat, faa, Waves())


def test_a_wrong_reference_is_not_blamed_on_the_ships():
    with pytest.raises(WrongDataError, match="tenth of the reference's"):
        check_ships("a", LON, LAT, FAA, Waves(scale=10))
    with pytest.raises(GravityError, match=r"^reference") as caught:
        check_ships("a", LON, LAT, FAA, Waves(), expected=FAA - 4000)
    assert not isinstance(caught.value, WrongDataError)


@pytest.fixture
def grid_of(tmp_path):
    lon, lat = np.arange(60, 65, 1 / 30), np.arange(-48, -43, 1 / 30)
    return lambda f: open_grid(write_grid(tmp_path / "g.nc", lon, lat, f(lon, lat[:, None])))


def test_a_right_satellite_grid_passes(grid_of):
    with grid_of(Waves().sample) as grid:
        for region in (None, Region(61, 61.1, -45, -44.9)):
            check_satellite("s", grid, Waves(), region)
            check_satellite("s", grid, Waves(shortest=3), region)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (Waves(scale=10).sample, "0.1 mGal"),
        (Waves(power=1.2, scale=0.4).sample, "gradient"),
        (lambda lon, lat: 250 + Waves(scale=0.3).sample(lon, lat), "Bouguer"),
        (lambda lon, lat: Waves().sample(lon, lat[::-1]), "upside down"),
    ],
)
def test_a_wrong_satellite_grid_is_refused_by_cause(grid_of, values, cause):
    with grid_of(values) as grid, pytest.raises(WrongDataError, match=cause):
        check_satellite("s", grid, Waves(), None)
