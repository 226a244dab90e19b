"""The gravity of relief against prisms, and its independence of the window."""

from dataclasses import dataclass

import numpy as np
import pytest

from gravity_sr.geometry import COARSE, FINE, KM_PER_DEGREE, Lattice, Region
from gravity_sr.geometry.plane import Plane
from gravity_sr.physics.relief import CRUST, SLAB, WATER, ReliefGravity, relief_mgal

CONTRAST = CRUST - WATER
FLOOR_M = -5000.0


@dataclass(frozen=True)
class Island:
    """A flat floor with a peak, and a trench 4 km deep 30 km east of it."""

    lon: float
    lat: float
    peak_m: float = 6500.0
    hole_km: float = 0.0
    per_degree = FINE

    def elevation(self, east, north):
        peak = self.peak_m * np.exp(-(east**2 + north**2) / 12**2)
        trench = 4000 * np.exp(-(((east - 30) / 8) ** 2) - (north / 18) ** 2)
        hole = np.hypot(east + 40, north) < self.hole_km
        return np.where(hole, np.nan, FLOOR_M + peak - trench)

    def km(self, lattice):
        return Plane(self.lon, self.lat).project(lattice.lon, lattice.lat[:, None]).T.swapaxes(1, 2)

    def read(self, lattice):
        return self.elevation(*self.km(lattice)).astype(np.float32)

    def block(self, per_degree=FINE, km=50):
        spot = Region.from_bounds(self.lon, self.lon + 0.01, self.lat, self.lat + 0.01)
        return Lattice.covering(spot.padded(km), per_degree)


def by_columns(island, east, north, below_km=0.0):
    """Sum vertical lines of mass, in mGal at sea level, for stations over deep enough water."""
    step = 0.2
    x, y = np.meshgrid(*[np.arange(-60, 60, step)] * 2)
    height, floor = island.elevation(x, y) / 1000, FLOOR_M / 1000 - below_km
    sea, land = np.minimum(height, 0) - below_km, np.maximum(height, 0) * (below_km == 0)
    result = []
    for station in zip(east, north, strict=True):
        r = np.hypot(x - station[0], y - station[1])
        pull = CONTRAST * (1 / np.hypot(r, sea) - 1 / np.hypot(r, floor))
        pull += CRUST * (1 / np.hypot(r, land) - 1 / r)
        result.append(SLAB * (pull.sum() * step**2 / (2 * np.pi) + CONTRAST * floor))
    return np.array(result)


@pytest.mark.parametrize(("lon", "lat"), [(10, 0), (180, -45), (-30, 72)])
@pytest.mark.parametrize(("per_degree", "limit"), [(FINE, 0.15), (COARSE, 1.0)])
def test_it_is_right_from_trench_to_shore_anywhere(lon, lat, per_degree, limit):
    island = Island(lon, lat)
    block = island.block(per_degree)
    sea = np.flatnonzero(island.read(block) < -300)
    east, north = (km.ravel()[sea] for km in island.km(block))
    chosen = np.argsort(np.hypot(east, north))[np.geomspace(1, sea.size, 14).astype(int) - 1]
    found = ReliefGravity(island).read(block).ravel()[sea[chosen]]
    assert np.ptp(found) > 200
    assert found == pytest.approx(by_columns(island, east[chosen], north[chosen]), abs=limit)


def test_a_buried_interface_follows_the_floor_and_stays_level_under_land():
    island = Island(40, 30)
    block = island.block(COARSE)
    east, north = (km[block.rows // 2, ::5] for km in island.km(block))
    found = ReliefGravity(island, below_km=6).read(block)[block.rows // 2, ::5]
    assert found == pytest.approx(by_columns(island, east, north, 6), abs=0.15)


@pytest.mark.parametrize(("metres", "density"), [(-4000, CONTRAST), (0, 0), (800, CRUST)])
@pytest.mark.parametrize("south", [-90, 20, 89])
def test_level_ground_is_a_slab(metres, density, south):
    class Level:
        def read(self, lattice):
            assert 0 <= lattice.row <= 180 * lattice.per_degree - lattice.rows
            return np.full(lattice.shape, metres, np.float32)

    found = ReliefGravity(Level()).read(Lattice.covering(Region(0, 1, south, south + 1), COARSE))
    assert found.dtype == np.float32
    assert np.abs(found - SLAB * density * metres / 1000).max() < 0.01


@pytest.mark.parametrize("hole_km", [0, 6])
def test_windows_agree(hole_km):
    island = Island(180, 60, hole_km=hole_km)
    block, field = island.block(km=70), ReliefGravity(island)
    whole = field.read(block)
    assert np.array_equal(np.isnan(whole), np.isnan(island.read(block)))
    for tile in block.tiles(1):
        np.testing.assert_allclose(field.read(tile), whole[block.slices(tile)], atol=0.005)


def test_windows_agree_over_a_rough_and_shallow_coast():
    block = Lattice.covering(Region(0, 3, 40, 43))
    ground = np.random.default_rng(0).normal(0, 60, block.shape) + 900 * (block.lon - 1.6)

    class Coast:
        def read(self, lattice):
            if lattice.per_degree == FINE:
                return ground[block.slices(lattice)]
            return np.broadcast_to(900 * (lattice.lon - 1.6), lattice.shape)

    middle, part = (Lattice.covering(Region(1, east, 41, east + 40)) for east in (2, 1.55))
    field = ReliefGravity(Coast())
    np.testing.assert_allclose(
        field.read(part), field.read(middle)[middle.slices(part)], atol=0.005
    )


def test_a_hole_leaves_no_ring_around_it():
    whole, holed = Island(0, 0), Island(0, 0, hole_km=6)
    change = ReliefGravity(holed).read(whole.block()) - ReliefGravity(whole).read(whole.block())
    assert np.nanmax(np.abs(change)) < 0.02


def test_points_lie_on_the_grid():
    island = Island(180, -20, peak_m=3000)
    block, field = island.block(COARSE, 20), ReliefGravity(island)
    found = field.sample(block.lon, block.lat[:, None])
    np.testing.assert_allclose(found, field.read(block), atol=0.005)


def test_a_plane_raster_matches_harmonicas_prisms():
    harmonica = pytest.importorskip("harmonica")
    north_km = KM_PER_DEGREE / FINE
    east, north = np.arange(-170, 170) * 0.35, np.arange(-130, 130) * north_km
    elevation = Island(0, 0).elevation(east, north[:, None])
    x, y = (1000 * km.ravel() for km in np.meshgrid(east, north))
    sides = [x - 175, x + 175, y - 500 * north_km, y + 500 * north_km]
    top = elevation.ravel()
    sea = np.column_stack([*sides, np.minimum(top, FLOOR_M), np.clip(top, FLOOR_M, 0)])
    land = np.column_stack([*sides, 0 * top, np.maximum(top, 0)])
    row = 130 * east.size + np.arange(60, 300, 8)
    row = row[top[row] < -100]
    expected = harmonica.prism_gravity(
        (x[row], y[row], 0 * x[row]),
        np.vstack([sea, land]),
        np.concatenate([CONTRAST * np.sign(top - FLOOR_M), np.full(top.size, CRUST)]),
        "g_z",
        parallel=False,
    )
    found = relief_mgal(elevation, north_km, 0.35, margin_km=100).ravel()[row]
    assert found - SLAB * CONTRAST * FLOOR_M / 1000 == pytest.approx(expected, abs=0.3)
