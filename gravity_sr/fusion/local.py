"""What one district's ships add to the prior: inpainting, collocation and SSLMF."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gravity_sr.fusion.collocation import Covariance, Samples, predict
from gravity_sr.fusion.collocation.roughness import Roughness
from gravity_sr.fusion.raster import Raster
from gravity_sr.fusion.weights import Weights
from gravity_sr.geometry.plane import Plane
from gravity_sr.sdrl.prior import Steps

if TYPE_CHECKING:
    from gravity_sr.sslmf.field import SslmfField

CHANGES = ("gravity", "collocation", "sslmf", "variance")
"""The mGal that each estimate adds to the prior, then the relative change in its error variance."""
CONVINCING_SAMPLES = 50


@dataclass(frozen=True)
class LocalFit:
    """The ships of one district, ready to be laid over the prior."""

    plane: Plane
    samples: Samples
    residual: np.ndarray
    """What collocation fits: ship minus the weighted prior, relief and inpainted field, mGal."""
    covariance: Covariance
    weights: Weights
    nearness: Raster
    """1 near the ships, and 0 beyond their reach."""
    inpainted: Raster | None
    """What the inpainter adds to the satellite and any relief, mGal."""
    sslmf: "SslmfField | None"
    reference: Raster | None
    """SSLMF's low fidelity, mGal."""
    findings: dict[str, Any]

    def summary(self) -> dict[str, Any]:
        """Return what was fitted and chosen, as plain data."""
        ran = {"sslmf_ran": self.sslmf is not None}
        return {"weights": asdict(self.weights), **ran, **self.findings}

    def changes(
        self, lon: np.ndarray, lat: np.ndarray, satellite: np.ndarray, prior: Steps
    ) -> np.ndarray:
        """Return CHANGES (4, n) at points (n,), where the satellite and prior have those values."""
        xy, result = self.plane.project(lon, lat), np.zeros((len(CHANGES), lon.size))
        nearness = self.nearness.at(xy).clip(0, 1)
        if not (near := nearness > 1e-4).any():
            return result
        xy, correction, error, weights = xy[near], prior.mean[near], prior.error[near], self.weights
        signal, unexplained = predict(self.samples, self.residual, self.covariance, xy)
        collocation = signal * error
        if self.inpainted is not None:
            collocation += weights.inpainting * (self.inpainted.at(xy) - prior.network[near])
        sslmf = np.zeros(len(xy))
        if self.sslmf is not None and self.reference is not None:
            medium = satellite[near] + correction
            field = self.sslmf.predict(lon[near], lat[near], medium, self.reference.at(xy))
            sslmf = np.nan_to_num(field - medium)
        variance = self._variance(xy, error**2, unexplained) / error**2 - 1
        gravity = collocation + weights.sslmf * (sslmf - collocation)
        result[:, near] = nearness[near] * np.stack([gravity, collocation, sslmf, variance])
        return result

    def _variance(self, xy: np.ndarray, prior: np.ndarray, unexplained: np.ndarray) -> np.ndarray:
        """Return the error variance in mGal² at points (n, 2), where the prior's is `prior` (n,).

        Ships that find the prior better than stated are no evidence if they are few, or about
        sea floor that is rougher than any that they crossed nearby.
        """
        samples = self.samples
        level, crossed = (
            Roughness.mean_of(samples.xy, error**2).at(xy)
            for error in (samples.level_error, samples.prior_error)
        )
        share = self.covariance.spectrum.sum() * self.covariance.roughness.at(xy)
        fitted = self.weights.variance(share * prior, unexplained, level)
        trust = np.minimum(crossed / prior, 1) * (1 - np.exp(-len(samples) / CONVINCING_SAMPLES))
        return fitted + (1 - trust) * np.maximum(prior * unexplained - fitted, 0)

    def relief_change(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Return the share of the relief's term (n,) that the ships add to it, or take away.

        It is not in CHANGES, which are smooth, because the term has detail in every 15″ cell.
        """
        nearness = self.nearness.at(self.plane.project(lon, lat)).clip(0, 1)
        return nearness * (self.weights.relief - 1)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return everything as arrays that numpy saves without pickle."""
        plain = {"plane": asdict(self.plane), "weights": asdict(self.weights)}
        rasters = {name: getattr(self, name) for name in ("nearness", "inpainted", "reference")}
        groups = {
            "samples": vars(self.samples),
            "covariance": {k: v for k, v in vars(self.covariance).items() if k != "roughness"},
            "roughness": vars(self.covariance.roughness),
            "sslmf": self.sslmf.to_arrays() if self.sslmf is not None else {},
            **{name: vars(raster) for name, raster in rasters.items() if raster is not None},
        }
        return {
            "json": np.array(json.dumps(plain | {"findings": self.findings})),
            "residual": self.residual,
            **{f"{name}.{k}": v for name, group in groups.items() for k, v in group.items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], device: str = "cpu") -> Self:
        """Undo `to_arrays`."""

        def group(name: str) -> dict[str, Any]:
            return {k.removeprefix(name): arrays[k] for k in arrays if k.startswith(name)}

        plain, sslmf = json.loads(str(arrays["json"])), None
        if network := group("sslmf."):
            from gravity_sr.sslmf.field import SslmfField

            sslmf = SslmfField.from_arrays(network, device)
        return cls(
            Plane(**plain["plane"]),
            Samples(**group("samples.")),
            arrays["residual"],
            Covariance(roughness=Roughness(**group("roughness.")), **group("covariance.")),
            Weights(**plain["weights"]),
            Raster(**group("nearness.")),
            Raster(**raster) if (raster := group("inpainted.")) else None,
            sslmf,
            Raster(**raster) if (raster := group("reference.")) else None,
            plain["findings"],
        )
