"""Bringing an anomaly from an old normal-gravity formula and datum to IAG 1980 and IGSN71."""

from dataclasses import dataclass
from typing import Self

import numpy as np

FORMULAS = {1: "Heiskanen 1924", 2: "International 1930", 3: "IAG 1967", 4: "IAG 1980"}
POTSDAM, IGSN71 = 2, 3
POTSDAM_EXCESS_MGAL = 14.0


def normal_gravity(formula: int, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Return mGal on the ellipsoid by the formula with this MGD77 code."""
    s = np.sin(np.radians(lat)) ** 2
    d = 4 * s * (1 - s)
    if formula == 1:
        triaxial = 27e-6 * (1 - s) * np.cos(np.radians(lon - 18)) ** 2
        return 978052 * (1 + 0.005285 * s - 7e-6 * d + triaxial)
    if formula == 2:
        return 978049 * (1 + 0.0052884 * s - 5.9e-6 * d)
    if formula == 3:
        return 978031.846 * (1 + 0.0053024 * s - 5.8e-6 * d)
    return 978032.67714 * (1 + 0.00193185138639 * s) / np.sqrt(1 - 0.00669437999013 * s)


@dataclass(frozen=True)
class Datum:
    """A header's MGD77 codes for the formula and the reference system; 0 where blank."""

    formula: int = 0
    system: int = 0

    @classmethod
    def from_codes(cls, formula: str, system: str) -> Self:
        """Read the codes as the header spells them."""
        codes = (code.strip() for code in (formula, system))
        return cls(*(int(code) if code.isdecimal() else 0 for code in codes))

    @property
    def potsdam(self) -> bool:
        """Whether the values are on the Potsdam datum, on which the two old formulas rest."""
        return self.system == POTSDAM or (self.formula in (1, 2) and self.system != IGSN71)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the header says, if it is used."""
        if self.formula not in FORMULAS:
            return ()
        assumed = "" if self.system in (POTSDAM, IGSN71) else " (assumed)"
        system = "Potsdam" if self.potsdam else "IGSN71"
        return (f"header gives the {FORMULAS[self.formula]} formula; datum {system}{assumed}",)

    def correction(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Return the mGal to add to each anomaly; zero when the formula is unknown."""
        if self.formula not in FORMULAS:
            return np.zeros(len(lat))
        shift = normal_gravity(self.formula, lon, lat) - normal_gravity(4, lon, lat)
        return shift - POTSDAM_EXCESS_MGAL * self.potsdam
