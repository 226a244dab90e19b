"""The whole method on data in memory: the prior, then the ships district by district."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import pandas as pd

from gravity_sr.fusion.district import District, districts
from gravity_sr.fusion.fitting import Methods, fit_district
from gravity_sr.fusion.local import LocalFit
from gravity_sr.fusion.readings import Nearby, with_blind_levels
from gravity_sr.fusion.surface import Surface, with_halo
from gravity_sr.geometry import Lattice, Region
from gravity_sr.geometry.fields import Fields
from gravity_sr.sdrl.prior import Prior

TILE_DEGREES = 5


class Districts:
    """Readings from `with_blind_levels`, cut into the parts that are fitted alone."""

    def __init__(self, readings: pd.DataFrame) -> None:
        self.nearby = Nearby(readings)
        self.all = districts(readings["lon"], readings["lat"])
        self._regions = [district.region for district in self.all]

    def reaching(self, region: Region) -> list[District]:
        """Return the districts that change the field anywhere in a region."""
        return [d for d, box in zip(self.all, self._regions, strict=True) if box.overlaps(region)]

    def readings_of(self, district: District) -> pd.DataFrame:
        """Return the readings that a district is fitted on."""
        near = self.nearby(district.region)
        return near[district.uses(near["lon"], near["lat"])]

    def ships_near(self, region: Region) -> np.ndarray:
        """Return the positions (n, 2) of the readings within 100 km."""
        return self.nearby(region)[["lon", "lat"]].to_numpy()


def fit_and_validate(
    district: District, readings: pd.DataFrame, fields: Fields, prior: Prior, methods: Methods
) -> tuple[LocalFit, pd.DataFrame]:
    """Return a district's fit, and the readings that it owns as predicted without them."""
    fit, held_out = fit_district(readings, fields, prior, methods)
    return fit, held_out[district.owns(readings["lon"], readings["lat"])]


class Chain:
    """The prior and the ships as one estimator. A district is fitted when it is first needed."""

    def __init__(self, prior: Prior, methods: Methods) -> None:
        self.prior, self.methods = prior, methods

    def fit(self, fields: Fields, readings: pd.DataFrame) -> Self:
        """Take the gridded inputs and the cleaned readings, of which it uses the usable."""
        self.fields_, self.districts_ = fields, Districts(with_blind_levels(readings, edited=True))
        self.prior.fit(fields)
        self.fits_: dict[District, tuple[LocalFit, pd.DataFrame]] = {}
        return self

    def grid(self, lattice: Lattice) -> dict[str, np.ndarray]:
        """Return the tiles' variables on a 15″ block, float32 (rows, columns)."""
        whole: dict[str, np.ndarray] = {}
        for tile in lattice.tiles(TILE_DEGREES):
            around = with_halo(tile)
            surface = self._surface(self.districts_.reaching(around.region), tile.region)
            for name, values in surface.grid(tile, self.prior.steps_on(around)).items():
                whole.setdefault(name, np.empty(lattice.shape, np.float32))
                whole[name][lattice.slices(tile)] = values
        return self._that_ran(whole, self.districts_.reaching(lattice.region))

    def predict(self, lon: np.ndarray, lat: np.ndarray) -> dict[str, np.ndarray]:
        """Return those variables and `collocation` at points (n,)."""
        near = [d for d in self.districts_.all if d.region.contains(lon, lat).any()]
        surface = self._surface(near, Region.around(lon, lat))
        return self._that_ran(surface.predict(lon, lat, self.prior), near)

    def held_out(self) -> list[pd.DataFrame]:
        """Return each district's own readings, predicted without their stretches."""
        return [self._fitted(district)[1] for district in self.districts_.all]

    def _fitted(self, district: District) -> tuple[LocalFit, pd.DataFrame]:
        if district not in self.fits_:
            inputs = self.districts_.readings_of(district), self.fields_, self.prior, self.methods
            self.fits_[district] = fit_and_validate(district, *inputs)
        return self.fits_[district]

    def _surface(self, near: list[District], region: Region) -> Surface:
        fits = [(district, self._fitted(district)[0]) for district in near]
        return Surface(self.fields_, fits, self.districts_.ships_near(region))

    def _that_ran(
        self, variables: dict[str, np.ndarray], near: Iterable[District]
    ) -> dict[str, np.ndarray]:
        ran = any(self._fitted(district)[0].sslmf is not None for district in near)
        return {name: values for name, values in variables.items() if ran or name != "sslmf"}
