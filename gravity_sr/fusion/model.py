"""A fitted fusion: the field and its uncertainty at points and on the 15″ lattice."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from gravity_sr.fusion.collocation import REACH_KM, Covariance, Plane, Samples, predict
from gravity_sr.fusion.collocation.roughness import Roughness
from gravity_sr.fusion.collocation.windows import smoothstep
from gravity_sr.fusion.raster import Raster
from gravity_sr.fusion.weights import Weights
from gravity_sr.geometry import FINE, Lattice, nearest_km

if TYPE_CHECKING:
    from gravity_sr.sslmf.field import SslmfField

NODE_CELLS = 3
"""Collocation is evaluated at every third cell (1.4 km), closer than the samples."""
LOBES = 3


@dataclass(frozen=True)
class Fusion:
    """The ships of one district, ready to be laid over the prior."""

    plane: Plane
    samples: Samples
    residual: np.ndarray
    """Ship minus the weighted prior and inpainted field at each sample, mGal."""
    covariance: Covariance
    weights: Weights
    sslmf: "SslmfField | None"
    adjustment: pd.Series
    """The crossover correction that was added to each reading's levelled value, mGal."""
    findings: dict[str, Any]
    inpainted: Raster | None = None
    """What the inpainter adds to the satellite, mGal."""

    def summary(self) -> dict[str, Any]:
        """Return what was fitted and chosen, as plain data."""
        return {"weights": asdict(self.weights), **self.findings}

    def at(
        self,
        lon: np.ndarray,
        lat: np.ndarray,
        satellite: np.ndarray,
        prior: np.ndarray,
        reference: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """Return gravity, uncertainty, collocation and, if it ran, sslmf at points (n,), mGal."""
        return self._combine(self._collocate(lon, lat), lon, lat, satellite, prior, reference)

    def grid(
        self, lattice: Lattice, satellite: np.ndarray, prior: np.ndarray, reference: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return gravity, uncertainty and, if it ran, sslmf on a 15″ lattice, in mGal."""
        rows, row_taps = _nodes(lattice.row, lattice.rows)
        columns, column_taps = _nodes(lattice.column, lattice.columns)
        lon, lat = np.meshgrid((columns + 0.5) / FINE - 180, (rows + 0.5) / FINE - 90)
        coarse = self._collocate(lon.ravel(), lat.ravel()).reshape(-1, *lon.shape)
        parts = _enlarge(_enlarge(coarse, *row_taps).mT, *column_taps).mT
        lon, lat = np.meshgrid(lattice.lon, lattice.lat)
        result = self._combine(parts, lon, lat, satellite, prior, reference)
        return {k: v.astype(np.float32) for k, v in result.items() if k != "collocation"}

    def _collocate(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Return the signal, its error's variance and the nearness of ships, shape (3, n)."""
        xy = self.plane.project(lon, lat)
        nearness = smoothstep(2 - 2 * nearest_km(xy, self.samples.xy, REACH_KM) / REACH_KM)
        near = nearness > 0
        signal, left = np.zeros(len(xy)), np.ones(len(xy))
        if near.any():
            signal[near], left[near] = predict(
                self.samples, self.residual, self.covariance, xy[near]
            )
        variance, signal = left * self.covariance.variance(xy), self.weights.shrink(signal, left)
        if self.inpainted is not None:
            signal += self.weights.inpainting * self.inpainted.at(xy)
        return np.stack([signal, variance, nearness])

    def _combine(
        self,
        parts: np.ndarray,
        lon: np.ndarray,
        lat: np.ndarray,
        satellite: np.ndarray,
        prior: np.ndarray,
        reference: np.ndarray,
    ) -> dict[str, np.ndarray]:
        signal, variance, nearness = parts[0], parts[1].clip(0), parts[2].clip(0, 1)
        weights, near = self.weights, nearness > 0
        rejected = (1 - weights.prior_share) * np.nan_to_num(prior - satellite)
        collocation = prior + nearness * (signal - rejected)
        result = {
            "gravity": collocation,
            "uncertainty": weights.uncertainty(variance, nearness),
            "collocation": collocation,
        }
        if self.sslmf is not None:
            sslmf = np.array(prior, float)
            near &= np.isfinite(prior) & np.isfinite(reference)
            if near.any():
                own = self.sslmf.predict(lon[near], lat[near], prior[near], reference[near])
                sslmf[near] += nearness[near] * (own - prior[near])
            result |= {
                "sslmf": sslmf,
                "gravity": collocation + weights.sslmf * (sslmf - collocation),
            }
        return result

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return everything as arrays that numpy saves without pickle."""
        plain = {"plane": asdict(self.plane), "weights": asdict(self.weights)}
        covariance = {k: v for k, v in vars(self.covariance).items() if k != "roughness"}
        groups = {
            "samples": vars(self.samples),
            "covariance": covariance,
            "roughness": vars(self.covariance.roughness),
            "sslmf": self.sslmf.to_arrays() if self.sslmf is not None else {},
            "inpainted": vars(self.inpainted) if self.inpainted is not None else {},
        }
        return {
            "json": np.array(json.dumps(plain | {"findings": self.findings})),
            "residual": self.residual,
            "adjustment": self.adjustment.to_numpy(),
            "adjustment_index": self.adjustment.index.to_numpy(),
            **{f"{name}.{k}": v for name, group in groups.items() for k, v in group.items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Undo `to_arrays`."""

        def group(name: str) -> dict[str, Any]:
            return {k.removeprefix(name): arrays[k] for k in arrays if k.startswith(name)}

        plain, sslmf = json.loads(str(arrays["json"])), None
        if network := group("sslmf."):
            from gravity_sr.sslmf.field import SslmfField

            sslmf = SslmfField.from_arrays(network)
        return cls(
            Plane(**plain["plane"]),
            Samples(**group("samples.")),
            arrays["residual"],
            Covariance(roughness=Roughness(**group("roughness.")), **group("covariance.")),
            Weights(**plain["weights"]),
            sslmf,
            pd.Series(arrays["adjustment"], arrays["adjustment_index"]),
            plain["findings"],
            Raster(**raster) if (raster := group("inpainted.")) else None,
        )


def _nodes(first: int, count: int) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Return the nodes' cells along one axis, and each cell's nodes and Lanczos weights."""
    position = (first + np.arange(count) - NODE_CELLS // 2) / NODE_CELLS
    taps = np.floor(position).astype(int) + np.arange(1 - LOBES, LOBES + 1)[:, None]
    weights = np.sinc(position - taps) * np.sinc((position - taps) / LOBES)
    cells = np.arange(taps.min(), taps.max() + 1) * NODE_CELLS + NODE_CELLS // 2
    return cells, (taps - taps.min(), weights / weights.sum(axis=0))


def _enlarge(coarse: np.ndarray, taps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Interpolate along the second of three axes."""
    fine = np.zeros((len(coarse), taps.shape[1], coarse.shape[2]))
    for tap, weight in zip(taps, weights, strict=True):
        fine += coarse[:, tap] * weight[:, None]
    return fine
