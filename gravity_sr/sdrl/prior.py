"""The field far from ships: what the relief and a network add to the satellite, and its error."""

import hashlib
from collections import OrderedDict
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.geometry import Lattice
from gravity_sr.geometry.fields import Estimate, Field, Fields
from gravity_sr.geometry.land import sea_share, sea_share_at
from gravity_sr.geometry.strips import Panel, blended
from gravity_sr.geometry.upsampling import (
    HALO,
    blocks_around,
    coarse_block,
    upsampled,
    upsampled_at,
)
from gravity_sr.relief.estimator import Relief
from gravity_sr.sdrl.card import read_card, weights_digest

if TYPE_CHECKING:
    from gravity_sr.sdrl.correcting import Networks

CORRECTION, LOG_ERROR, GAIN = LAYERS = range(3)
"""What `correcting.Networks.layers` makes of a panel."""

REMEMBERED_PANELS = 64
"""Each takes 1.2 MB."""
_recent: OrderedDict[tuple[str, str, Panel, bytes], np.ndarray] = OrderedDict()
_one_thread = Lock()
_making: dict[Panel, Lock] = {}


class Steps(NamedTuple):
    """The prior's mean and error in mGal, and the relief's part of the mean if it has one."""

    mean: np.ndarray
    error: np.ndarray
    relief: np.ndarray | None = None

    @property
    def network(self) -> np.ndarray:
        """The network's part of the mean."""
        return self.mean if self.relief is None else self.mean - self.relief

    def take(self, index: Any) -> "Steps":
        """Return those cells."""
        return Steps(*(part[index] for part in self if part is not None))


class Prior:
    """What any relief, and a network that is shown no ships, add to the interpolated satellite.

    The network's correction fades where the relief explains the grid, where the grid is already
    sharp, inland, and towards its edges and holes. A value depends on its place alone.

    Args:
        model: A trained model's folder, or None for the packaged network.
        device: auto, cpu or cuda.
    """

    satellite_: Field
    relief_: Relief | None

    def __init__(self, model: Path | None = None, device: str = "auto") -> None:
        self.model, self.device = model, device

    @cached_property
    def key(self) -> str:
        """The SHA-256 of the weights in use."""
        if self.model is None:
            return weights_digest(Path(__file__).parent)
        return read_card(self.model)["weights_sha256"]

    def fit(self, fields: Fields) -> Self:
        """Take the grids. Each place is worked out when it is first asked for."""
        self.satellite_ = fields.satellite
        self.relief_ = Relief(fields.satellite, fields.bathymetry) if fields.bathymetry else None
        self._contents: dict[Panel, bytes] = {}
        return self

    def grid(self, lattice: Lattice) -> Estimate:
        """Return the correction and the corrected grid's standard error, float32 mGal at 15″."""
        return Estimate(*self.steps_on(lattice)[:2])

    def predict(self, lon: ArrayLike, lat: ArrayLike) -> Estimate:
        """Return the surfaces of `grid` at degrees that broadcast."""
        return Estimate(*self.steps_at(lon, lat)[:2])

    def steps_on(self, lattice: Lattice) -> Steps:
        """Return `grid` with the relief's part."""
        block = coarse_block(lattice).padded(HALO, HALO)
        layers, share = self._layers(block), sea_share(lattice)
        if windows := self._networks.windows(self.satellite_.read):
            share *= upsampled(layers[GAIN], block, lattice).clip(0, 1)
            mean = windows.on(lattice, share > 0)
        else:
            mean = upsampled(layers[CORRECTION], block, lattice)
        error = np.exp(upsampled(layers[LOG_ERROR], block, lattice))
        return _summed(mean * share, error, self.relief_.grid(lattice) if self.relief_ else None)

    def steps_at(self, lon: ArrayLike, lat: ArrayLike) -> Steps:
        """Return `predict` with the relief's part."""
        lon, lat = np.broadcast_arrays(np.asarray(lon, float), np.asarray(lat, float))
        shape, lon, lat = lon.shape, lon.ravel(), lat.ravel()
        windows = self._networks.windows(self.satellite_.read)
        mean, log_error = self._at([GAIN if windows else CORRECTION, LOG_ERROR], lon, lat)
        some = np.abs(mean) > 0
        if windows:
            mean[some] = mean[some].clip(0, 1) * windows.at(lon[some], lat[some])
        mean[some] *= sea_share_at(lon[some], lat[some])
        relief = self.relief_.predict(lon, lat).reshape(shape) if self.relief_ else None
        return _summed(mean.reshape(shape), np.exp(log_error).reshape(shape), relief)

    def gain(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return the share of a correction that the grid needs: 1 if it is blurred, 0 if sharp."""
        lon, lat = np.broadcast_arrays(np.asarray(lon, float), np.asarray(lat, float))
        return self._at([GAIN], lon.ravel(), lat.ravel()).clip(0, 1).reshape(lon.shape)

    def displaced(self, block: Lattice) -> np.ndarray:
        """Return the mGal of the U-Net's correction that the relief replaced, on a 1′ block."""
        overlap = self.relief_.layers(block).overlap if self.relief_ else 0
        return overlap * blended(block, self._panel, len(LAYERS))[CORRECTION]

    @property
    def _networks(self) -> "Networks":
        from gravity_sr.sdrl.correcting import networks

        return networks(self.model, self.key, self.device)

    def _at(self, wanted: list[int], lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        values = np.full((len(wanted), lon.size), np.nan)
        for points, block in blocks_around(lon, lat):
            for row, layer in zip(values, self._layers(block)[wanted], strict=True):
                row[points] = upsampled_at(layer, block, lon[points], lat[points])
        return values

    def _layers(self, block: Lattice) -> np.ndarray:
        layers = blended(block, self._panel, len(LAYERS))
        if self.relief_:
            found = self.relief_.layers(block)
            layers[[CORRECTION, GAIN]] *= 1 - found.overlap
            layers[LOG_ERROR] += np.log(found.variance_factor(np.exp(layers[LOG_ERROR]))) / 2
        return layers

    def _panel(self, panel: Panel) -> np.ndarray:
        """Return a panel's layers. The process remembers recent ones by their content."""
        place = self.key, self.device, panel
        with _making.setdefault(panel, Lock()):
            if (layers := _recent.get(key := (*place, self._contents.get(panel, b"")))) is None:
                satellite, known = panel.raster(self.satellite_.read(panel.source))
                content = hashlib.sha256(satellite.tobytes() + known.tobytes()).digest()
                self._contents[panel], key = content, (*place, content)
                if (layers := _recent.get(key)) is None:
                    layers = self._networks.layers(satellite, known, panel.sea)
            with _one_thread:
                _recent[key] = layers
                _recent.move_to_end(key)
                if len(_recent) > REMEMBERED_PANELS:
                    _recent.popitem(last=False)
        return layers


def _summed(network: np.ndarray, error: np.ndarray, relief: np.ndarray | None) -> Steps:
    return Steps(network if relief is None else network + relief, error, relief)
