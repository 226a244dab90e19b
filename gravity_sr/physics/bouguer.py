"""What the Bouguer and mantle Bouguer anomalies take from the free-air anomaly."""

from dataclasses import dataclass

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.geometry import Lattice
from gravity_sr.geometry.fields import Seafloor
from gravity_sr.physics.relief import SLAB, ReliefGravity


@dataclass(frozen=True)
class Crust:
    """A crust of constant thickness between water and mantle. Densities are in kg/m³."""

    water_density: float = 1030.0
    crust_density: float = 2670.0
    mantle_density: float = 3300.0
    crust_km: float = 6.0

    def __post_init__(self) -> None:
        for name in ("water_density", "crust_density", "mantle_density"):
            if not 500 <= (density := getattr(self, name)) <= 6000:
                raise GravityError(f"{name}: give it in kg/m³, from 500 to 6000 (got {density:g})")
        if self.crust_density <= self.water_density:
            raise GravityError("crust_density: it must exceed water_density")
        if not 0 < self.crust_km <= 80:
            raise GravityError(f"crust_km: give it in km, up to 80 (got {self.crust_km:g})")

    def seafloor_mgal(self, seafloor: Seafloor, lattice: Lattice) -> np.ndarray:
        """Return the gravity of the sea and of land, against crust up to sea level."""
        contrast = self.crust_density - self.water_density
        return ReliefGravity(seafloor, contrast, self.crust_density).read(lattice)

    def moho_mgal(self, seafloor: Seafloor, lattice: Lattice) -> np.ndarray:
        """Return the gravity of a Moho that follows the floor, against one `crust_km` deep."""
        contrast = self.mantle_density - self.crust_density
        if contrast <= 0:
            raise GravityError("mantle_density: it must exceed crust_density")
        moho = ReliefGravity(seafloor, contrast, below_km=self.crust_km)
        return moho.read(lattice) + np.float32(SLAB * contrast * self.crust_km)
