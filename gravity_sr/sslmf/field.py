"""SSLMF on gravity: low fidelity is EGM2008, medium the satellite or SDRL field, high the ships."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.errors import GravityError
from gravity_sr.geometry import along_track_km
from gravity_sr.geometry.plane import Plane
from gravity_sr.geometry.sphere import RADIUS_KM
from gravity_sr.sslmf.estimator import SSLMF
from gravity_sr.sslmf.neighbourhood import FADE_KM, Bins, coordinates, fade
from gravity_sr.sslmf.network import Architecture
from gravity_sr.sslmf.training import Schedule

ARCHITECTURE = Architecture(widths=(16, 16), linear_widths=(), activation="silu")
SCHEDULE = Schedule(
    steps=120,
    rate=4e-2,
    rounds=3,
    round_rate=5e-3,
    patience=1,
    huber=1.5,
    batch=512,
)
DECAY_BINS = 10.0
GAPS_PER_BIN, MOST_LABELS, MOST_PAIRS = 4, 8000, 2_000_000
WIDEST_DEGREES = 30
MEDIUM_MGAL = 200


@dataclass(frozen=True)
class SslmfField:
    """The SSLMF estimate round one cluster of ship readings.

    Angles are degrees and fields mGal, all flat arrays; readings come in track order.

    Attributes:
        plane: The local plane, centred on the cluster.
        bins: The readings that the field follows.
        scale: The typical size of ship minus medium, mGal.
        level: The mean of the medium field at the ships, mGal.
        model: Maps a place's neighbourhood, low and medium to (ship − medium) / `scale`.
    """

    plane: Plane
    bins: Bins
    scale: float
    level: float
    model: SSLMF

    @classmethod
    def fit(
        cls,
        lon: ArrayLike,
        lat: ArrayLike,
        ship: ArrayLike,
        medium: ArrayLike,
        low: ArrayLike,
        validation: ArrayLike,
        *,
        seed: int,
        device: str = "cpu",
    ) -> Self:
        """Train on levelled readings. Those marked `validation` only stop the training.

        If every reading is so marked, they all train.
        """
        readings = checked(lon, lat, ship, medium, low)
        withheld = np.asarray(validation, bool) & ~np.all(validation)
        plane = Plane.around(*readings[:2])
        bins = binned(plane, readings, ~withheld)
        scale = max(float(np.abs(bins.misfit).mean() * np.sqrt(np.pi / 2)), 0.1)
        model = SSLMF(ARCHITECTURE, schedule_for(bins), seed=seed, standardise=False, device=device)
        field = cls(plane, bins, scale, float(bins.medium.mean()), model)
        field._train(binned(plane, readings, withheld) if withheld.any() else None)
        return field

    def following(
        self, lon: ArrayLike, lat: ArrayLike, ship: ArrayLike, medium: ArrayLike, low: ArrayLike
    ) -> Self:
        """Return the field that the same network makes of these readings alone."""
        readings = checked(lon, lat, ship, medium, low)
        return replace(self, bins=binned(self.plane, readings, np.ones(readings.shape[1], bool)))

    def predict(
        self, lon: ArrayLike, lat: ArrayLike, medium: ArrayLike, low: ArrayLike
    ) -> np.ndarray:
        """Return the field in mGal. Far from ships, or where `low` is NaN, it is `medium`."""
        medium, low = np.asarray(medium, float), np.asarray(low, float)
        result = medium.copy()
        index, sums = self.bins.sums_near_ships(self.plane.project(lon, lat))
        weight = fade(sums)
        if (near := (weight > 0) & np.isfinite(medium[index] + low[index])).any():
            index = index[near]
            inputs = self._inputs(sums[near], medium[index], low[index])
            result[index] += weight[near] * self.scale * self.model.predict(*inputs)
        return result

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the field as plain arrays, fit for `numpy.savez` without pickle."""
        return {
            "centre": np.array([self.plane.lon, self.plane.lat]),
            "scaling": np.array([self.scale, self.level]),
            **{f"bins.{name}": value for name, value in asdict(self.bins).items()},
            **{f"model.{name}": value for name, value in self.model.to_arrays().items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], device: str = "cpu") -> Self:
        """Rebuild a field from `to_arrays`."""
        bins, model = (
            {name.removeprefix(part): arrays[name] for name in arrays if name.startswith(part)}
            for part in ("bins.", "model.")
        )
        scale, level = arrays["scaling"].tolist()
        plane = Plane(*arrays["centre"].tolist())
        return cls(plane, Bins(**bins), scale, level, SSLMF.from_arrays(model, device))

    def _inputs(
        self, sums: np.ndarray, medium: np.ndarray, low: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the estimator's x, low and medium. All are bounded, so nothing extrapolates."""
        means, coverage = coordinates(sums)
        return (
            np.hstack([means / np.float32(self.scale), coverage]),
            2 * np.tanh((low - medium) / (2 * self.scale), dtype=np.float32),
            np.tanh((medium - self.level) / MEDIUM_MGAL, dtype=np.float32),
        )

    def _train(self, withheld: Bins | None) -> None:
        bins, random = self.bins, np.random.default_rng(self.model.seed)
        most = min(MOST_LABELS, int(MOST_PAIRS / bins.crowding()))
        drawn = bins.drawn(min(len(bins.misfit) * GAPS_PER_BIN, most), random)
        # An empty cell borrows low and medium from a bin beside it. Its label will be the
        # model's own answer to those inputs, so they need only be plausible.
        beside = drawn[: len(drawn) // 2]
        cells = bins.position[beside] + random.uniform(-1, 1, (len(beside), 2)) * FADE_KM[0]
        parts = [
            self._examples(bins.sums_in_gaps(drawn, random), bins, drawn),
            self._examples(bins.sums_at(cells), bins, beside),
        ]
        parts[1][-1][:] = np.nan
        if withheld:
            some = withheld.drawn(min(2 * len(withheld.misfit), most // 2), random)
            parts.append(self._examples(bins.sums_at(withheld.position[some]), withheld, some))
        x, low, medium, high = (np.concatenate(column) for column in zip(*parts, strict=True))
        validation = np.arange(len(high)) >= 2 * (len(drawn) + len(beside))
        self.model.fit(x, low, medium, high, validation, real_low=2 * len(drawn))

    def _examples(self, sums: np.ndarray, bins: Bins, index: np.ndarray) -> list[np.ndarray]:
        """Return x, low, medium and high, each followed by the same with the field's sign turned.

        The turned copies keep a cruise's mean misfit from being spread far off its track.
        """
        medium, low = bins.medium[index], bins.low[index]
        x, *fields = self._inputs(sums, medium, low)
        turned, _, _ = self._inputs(sums * np.array([[-1], [1]], np.float32), medium, low)
        fields.append(bins.misfit[index] / self.scale)
        return [np.vstack([x, turned]), *(np.r_[values, -values] for values in fields)]


def schedule_for(bins: Bins) -> Schedule:
    """Train for less time, and with more weight decay, the fewer the readings."""
    count = len(bins.misfit)
    steps = min(SCHEDULE.steps, 30 + count // 16)
    return replace(SCHEDULE, steps=steps, round_steps=steps // 6, weight_decay=DECAY_BINS / count)


def checked(*columns: ArrayLike) -> np.ndarray:
    """Return lon, lat, ship, medium and low as one array, shape (5, n)."""
    readings = np.array(columns, float)
    if not np.isfinite(readings).all():
        raise GravityError("SSLMF: every reading needs a finite position, ship, medium and low")
    if not readings.size:
        raise GravityError("SSLMF: there is no ship reading to fit")
    return readings


def binned(plane: Plane, readings: np.ndarray, rows: np.ndarray) -> Bins:
    """Bin those rows of the readings (5, n) in the local plane."""
    lon, lat, ship, medium, low = readings[:, rows]
    position = plane.project(lon, lat)
    if np.hypot(*position.T).max() > 2 * RADIUS_KM * np.tan(np.radians(WIDEST_DEGREES / 2)):
        raise GravityError(f"SSLMF: readings must lie within {WIDEST_DEGREES}° of their centre")
    along_km = along_track_km(*readings[:2])[rows]
    return Bins.of(position, along_km, ship - medium, medium, low)
