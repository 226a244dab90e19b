"""The packaged network, shown the ships, fills the gaps between their tracks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter

from gravity_sr.fusion.collocation import Covariance, Samples
from gravity_sr.fusion.raster import Raster
from gravity_sr.geometry.fields import Field
from gravity_sr.geometry.land import is_land
from gravity_sr.geometry.plane import Plane
from gravity_sr.geometry.windows import filled, smoothstep
from gravity_sr.sdrl.disguise import disguised

FADE_CELLS = 4.0
"""The correction fades as the satellite's holes fill a Gaussian of this sigma, to none at half."""
TRIM_CELLS = 16
NOISIEST_MGAL = 5.0
"""The network cannot tell one cruise from another, so it is not shown worse readings."""


@dataclass(frozen=True)
class Inpainting:
    """The satellite in mGal on a raster, and the share (0..1) of a correction that a cell keeps."""

    raster: Raster
    satellite: np.ndarray
    kept: np.ndarray
    displaced: np.ndarray | float = 0.0
    """The mGal of the network's own guess that the relief has replaced.

    The network sees no depths, so it is shown ships that bear out that guess, and then loses it.
    """

    @classmethod
    def of(cls, satellite: Field, plane: Plane, raster: Raster) -> Self:
        """Resample the satellite grid."""
        values = raster.sampled(satellite, plane)
        known, sea = np.isfinite(values), ~is_land(*plane.unproject(raster.xy))
        holes = gaussian_filter(~known, FADE_CELLS, output=float)
        shown = disguised(filled(values).astype(np.float32), known, sea)
        return cls(raster, shown, smoothstep(1 - 2 * holes))

    def trimmed(self) -> Self:
        """Return it without its outer 30 km, which serves for values at the ships alone."""
        inner = (slice(TRIM_CELLS, -TRIM_CELLS),) * 2
        raster = Raster(self.raster.turn, self.raster.corner + TRIM_CELLS, self.kept[inner] * 0)
        displaced = self.displaced[inner] if isinstance(self.displaced, np.ndarray) else 0.0
        return type(self)(raster, self.satellite[inner], self.kept[inner], displaced)

    def missed(
        self, samples: Samples, covariance: Covariance, misfit: np.ndarray, shown: np.ndarray | bool
    ) -> Raster:
        """Return what the satellite misses, given ship minus satellite (n,) where it is `shown`."""
        from gravity_sr.sdrl.unet import inpaint

        shown = shown & (covariance.scatter(samples.cruise) < NOISIEST_MGAL**2)
        xy, misfit = samples.xy[shown], misfit[shown]
        if isinstance(self.displaced, np.ndarray):
            misfit = misfit + self.raster.holding(self.displaced).at(xy)
        missed = inpaint(self.satellite, self.raster.cells(xy), misfit)
        return self.raster.holding(missed * self.kept - self.displaced)
