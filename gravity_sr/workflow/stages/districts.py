"""The first half of the fuse stage: fit each district of ships that reaches the region."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.fusion import District, Fusion, districts, fuse
from gravity_sr.geometry import COARSE, Lattice, Region
from gravity_sr.geometry.enlarging import HALO
from gravity_sr.workflow.recipe import FusionRules
from gravity_sr.workflow.stages.predict import Prior
from gravity_sr.workflow.stages.sources import Source
from gravity_sr.workflow.workspace import Piece, Workspace, digest

NEARBY_KM = 100.0


class Nearby:
    """Finds the readings in and around a box without looking at them all."""

    def __init__(self, readings: pd.DataFrame) -> None:
        self.readings = readings
        self.order = np.argsort(readings["lat"].to_numpy(), kind="stable")
        self.lon, self.lat = (readings[name].to_numpy()[self.order] for name in ("lon", "lat"))

    def __call__(self, region: Region) -> pd.DataFrame:
        """Return those within at least 100 km, in their own order."""
        box = region.padded(NEARBY_KM)
        band = slice(*np.searchsorted(self.lat, [box.south, box.north]))
        inside = box.contains(self.lon[band], self.lat[band])
        return self.readings.iloc[np.sort(self.order[band][inside])]


@dataclass(frozen=True)
class Fitted:
    """A district and the folder of its fit."""

    district: District
    folder: Path

    @property
    def lattice(self) -> Lattice:
        """The 1′ cells on which the reference is stored."""
        return Lattice.covering(self.district.region, COARSE).padded(HALO, HALO)

    def fusion(self) -> Fusion:
        """Return the fit to all of its readings."""
        with np.load(self.folder / "fusion.npz") as arrays:
            return Fusion.from_arrays(arrays)

    def reference(self) -> np.ndarray:
        """Return the reference field on `lattice`."""
        return np.load(self.folder / "reference.npy")

    def summary(self) -> dict[str, Any]:
        """Return what was fitted and chosen."""
        return json.loads((self.folder / "summary.json").read_text())

    def own_readings(self) -> pd.DataFrame:
        """Return its own readings with their adjustment, and the reporting fold's predictions."""
        return pd.read_parquet(self.folder / "readings.parquet")


def fit_districts(
    workspace: Workspace,
    nearby: Nearby,
    region: Region,
    fields: tuple[Prior, Source],
    sigma: float,
    rules: FusionRules,
) -> list[Fitted]:
    """Fit on usable readings. `fields` are the prior and the reference; `sigma` is in mGal."""
    found = districts(nearby.readings["lon"], nearby.readings["lat"])
    found = [district for district in found if district.region.overlaps(region)]
    pieces = []
    for district in found:
        near = nearby(district.region)
        readings = near[district.uses(near["lon"], near["lat"])].reset_index(drop=True)
        inputs = district, readings, *fields, sigma, rules
        pieces.append(Piece(digest(*inputs), partial(_fit, *inputs)))
    folders = workspace.build("fit", pieces, 8 * len(pieces))
    return [Fitted(*pair) for pair in zip(found, folders, strict=True)]


def _fit(
    district: District,
    readings: pd.DataFrame,
    prior: Prior,
    reference: Source,
    sigma: float,
    rules: FusionRules,
    folder: Path,
) -> None:
    lon, lat = readings["lon"].to_numpy(), readings["lat"].to_numpy()
    readings = readings.assign(prior=readings["satellite"] + prior.correction_at(lon, lat))
    satellite = prior.satellite.grid().read if rules.inpainting else None
    fusion, withheld = fuse(
        readings, sigma, satellite=satellite, use_sslmf=rules.sslmf, crossovers=rules.crossovers
    )
    np.savez(folder / "fusion.npz", allow_pickle=False, **fusion.to_arrays())
    summary = {"name": district.name, "sslmf_ran": fusion.sslmf is not None} | fusion.summary()
    (folder / "summary.json").write_text(json.dumps(summary))
    table = readings.assign(adjusted=readings["levelled"] + fusion.adjustment).join(withheld)
    table[district.owns(lon, lat)].to_parquet(folder / "readings.parquet")
    np.save(folder / "reference.npy", reference.field().read(Fitted(district, folder).lattice))
