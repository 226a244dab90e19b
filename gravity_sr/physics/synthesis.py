"""Gravity anomalies on the WGS84 ellipsoid from a model of the potential.

The anomaly is the spherical approximation (Heiskanen and Moritz 1967, section 2-14),

    GM / r² · Σₙ (n − 1) (R / r)ⁿ Tₙ,   n >= 2,

where Tₙ is the degree-n harmonic of the model less the normal field, and r and the latitude
are geocentric. Fast transforms work on one sphere only. So the anomaly is first mapped over the
whole ellipsoid, and that map expanded with geodetic latitude as the sphere's. One more
transform gives a spline over the globe, which is quick to evaluate anywhere.
"""

from math import ceil

import numpy as np
from ducc0 import sht
from numpy.typing import ArrayLike
from scipy import fft, ndimage

from gravity_sr.physics.coefficients import Coefficients, triangle

SEMI_MAJOR_M = 6378137.0
FLATTENING = 1 / 298.257223563
ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)
NORMAL_GM = 3.986004418e14
NORMAL_J2 = 1.082629821313e-3
MGAL_PER_SI = 1e5

ALL_THREADS = 0
"""Leaves the count to ducc0, which honours OMP_NUM_THREADS."""

NODES_PER_WAVE, ORDER = 4, 5
"""The spline's nodes in the model's shortest wave, and its order."""
LEAST_NODES, MARGIN = 1440, 24


def surface_spline(model: Coefficients) -> np.ndarray:
    """Return the anomaly on the ellipsoid in mGal, as a spline's float32 coefficients.

    Rows run from the north pole and columns east from 0°, with MARGIN more on every side.
    """
    expansion = _expansion(model)
    half = fft.next_fast_len(max(NODES_PER_WAVE * expansion.shape[1], LEAST_NODES) // 2, real=True)
    grid = sht.synthesis_2d(
        alm=expansion.reshape(1, -1).astype(np.complex64),
        ntheta=half + 1,
        nphi=2 * half,
        geometry="CC",
        **_layout(expansion),
    )[0]
    north, south = (
        np.roll(rows, half, 1) for rows in (grid[MARGIN:0:-1], grid[: -MARGIN - 2 : -1])
    )
    grid = np.pad(np.vstack([north, grid, south[1:]]), [(0, 0), (MARGIN, MARGIN)], "wrap")
    return ndimage.spline_filter(grid, ORDER, output=grid)


def synthesise(spline: np.ndarray, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Return mGal at geodetic degrees that broadcast; NaN where a position is not a number."""
    lon, lat = np.broadcast_arrays(np.asarray(lon, float), np.asarray(lat, float))
    anomaly, known = np.full(lon.shape, np.nan), np.isfinite(lon) & np.isfinite(lat)
    per_degree = (spline.shape[1] - 2 * MARGIN) / 360
    index = MARGIN + per_degree * np.array([np.clip(90 - lat[known], 0, 180), lon[known] % 360])
    anomaly[known] = ndimage.map_coordinates(spline, index, float, ORDER, prefilter=False)
    return anomaly


def _expansion(model: Coefficients) -> np.ndarray:
    """Return the anomaly on the ellipsoid in mGal, as complex harmonics [order, degree]."""
    # Geodetic latitude stretches the field by up to 0.7%, which adds degrees but no orders.
    degree = ceil(1.02 * model.degree) + 16
    rings = _fourier_rings(model, np.linspace(np.pi / 2, -np.pi / 2, degree + 2))
    columns = fft.next_fast_len(2 * model.order + 2, real=True)
    anomaly = fft.irfft(rings, columns, norm="forward")
    expansion = np.zeros((model.order + 1, degree + 1), complex)
    sht.analysis_2d(
        map=anomaly[None], alm=expansion.reshape(1, -1), geometry="CC", **_layout(expansion)
    )
    return expansion


def _rings(terms: np.ndarray, colatitude: np.ndarray) -> np.ndarray:
    """Return the Fourier terms (rings, orders) of harmonics on parallels, given in radians."""
    orders = np.arange(len(terms), dtype=np.uint64)
    return sht.alm2leg(alm=terms.reshape(1, -1), theta=colatitude, mval=orders, **_layout(terms))[0]


def _layout(terms: np.ndarray) -> dict:
    """Describe an [order, degree] array to ducc0."""
    orders, degrees = terms.shape
    starts = np.arange(orders, dtype=np.uint64) * degrees
    return {"spin": 0, "lmax": degrees - 1, "mstart": starts, "nthreads": ALL_THREADS}


def _disturbing_terms(model: Coefficients) -> np.ndarray:
    """Return (n − 1) times the model less the normal field, in ducc0's complex normalisation."""
    cosine = model.cosine.copy()
    k = np.arange(1, min(5, model.degree // 2) + 1)
    # Even zonals of the level ellipsoid: Heiskanen and Moritz 1967, equation 2-92.
    j2k = (-1.0) ** (k + 1) * 3 * ECCENTRICITY_SQUARED**k / ((2 * k + 1) * (2 * k + 3))
    j2k *= 1 - k + 5 * k * NORMAL_J2 / ECCENTRICITY_SQUARED
    rescale = NORMAL_GM / model.gm * (SEMI_MAJOR_M / model.radius) ** (2 * k)
    cosine[0, 2 * k] += rescale * j2k / np.sqrt(4 * k + 1)

    order, degree = np.ogrid[: model.order + 1, : model.degree + 1]
    norm = (-1.0) ** order * np.sqrt(np.where(order == 0, 4, 2) * np.pi)
    weight = np.maximum(degree - 1, 0) * triangle(model.order, model.degree)
    return (cosine - 1j * model.sine) * (norm * weight)


def _fourier_rings(model: Coefficients, latitude: np.ndarray) -> np.ndarray:
    """Return the anomaly's Fourier terms (rings, orders) on parallels, given in radians.

    Each parallel has its own radius. (R / r)ⁿ is smooth in log r, so the sum is taken on a few
    spheres and interpolated between them, at Chebyshev nodes.
    """
    normal = SEMI_MAJOR_M / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    across = normal * np.cos(latitude)
    up = normal * (1 - ECCENTRICITY_SQUARED) * np.sin(latitude)
    radius, colatitude = np.hypot(across, up), np.arctan2(across, up)
    depth = np.log(model.radius / radius)

    count = 7 + model.degree // 360
    nodes = depth.min() + np.ptp(depth) * (np.polynomial.chebyshev.chebpts1(count) + 1) / 2
    terms = _disturbing_terms(model)
    rings = np.zeros((len(latitude), model.order + 1), complex)
    for node in nodes:
        others = nodes[nodes != node]
        lagrange = np.prod((depth[:, None] - others) / (node - others), axis=1)
        on_sphere = _rings(terms * np.exp(node * np.arange(model.degree + 1)), colatitude)
        on_sphere *= (lagrange * MGAL_PER_SI * model.gm / radius**2)[:, None]
        rings += on_sphere
    return rings
