"""The satellite grid around a district, from which the inpainter fills the gaps between ships."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from gravity_sr.fusion.collocation import REACH_KM, Covariance, Plane
from gravity_sr.fusion.collocation.windows import smoothstep
from gravity_sr.fusion.raster import Raster
from gravity_sr.fusion.survey import Survey
from gravity_sr.geometry import COARSE, Lattice, Region
from gravity_sr.geometry.enlarging import HALO, Reader
from gravity_sr.geometry.windows import filled

MARGIN_KM = REACH_KM + 15
FADE_CELLS = 4.0
"""The correction fades as the satellite's holes fill a Gaussian of this sigma, to none at half."""
NOISIEST_MGAL = 5.0
"""The inpainter cannot tell one cruise from another, so it is not shown worse readings."""


@dataclass(frozen=True)
class Scene:
    """The satellite in mGal, and the share (0..1) of a correction that each cell keeps."""

    satellite: Raster
    kept: np.ndarray

    @classmethod
    def of(cls, read: Reader, plane: Plane, xy: np.ndarray) -> Self:
        """Resample the 1′ satellite grid around the samples (n, 2)."""
        raster = Raster.around(xy, MARGIN_KM)
        lon, lat = plane.unproject(raster.xy)
        lattice = Lattice.covering(Region.around(lon.ravel(), lat.ravel()), COARSE)
        lattice = lattice.padded(HALO, HALO)
        values, cells = read(lattice), lattice.index(lon, lat)
        holes = gaussian_filter(map_coordinates(np.isnan(values), cells, float, 0), FADE_CELLS)
        satellite = map_coordinates(filled(values), cells, np.float32, mode="nearest")
        return cls(replace(raster, values=satellite), smoothstep(1 - 2 * holes))

    def inpainted(self, survey: Survey, covariance: Covariance, shown: np.ndarray) -> Raster:
        """Return what the satellite misses, in mGal, judged from the samples that are `shown`."""
        from gravity_sr.sdrl.unet import inpaint

        samples = survey.samples
        shown = shown & (covariance.scatter(samples.cruise) < NOISIEST_MGAL**2)
        misfit = survey.residual(trust=0)[shown]
        missed = inpaint(self.satellite.values, self.satellite.cells(samples.xy[shown]), misfit)
        return replace(self.satellite, values=(missed * self.kept).astype(np.float32))
