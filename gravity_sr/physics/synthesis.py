"""Gravity anomalies on the WGS84 ellipsoid from a model of the potential.

The anomaly is the spherical approximation (Heiskanen and Moritz 1967, section 2-14),

    GM / r² · Σₙ (n − 1) (R / r)ⁿ Tₙ,   n >= 2,

where Tₙ is the degree-n harmonic of the model less the normal field, and r and the latitude
are geocentric. Fast transforms work on one sphere only. So the anomaly is first mapped over the
whole ellipsoid, and that map expanded with geodetic latitude as the sphere's. Any set of
points then takes a single transform.
"""

from math import ceil, floor

import numpy as np
from ducc0 import sht
from numpy.typing import ArrayLike
from scipy import fft, ndimage

from gravity_sr.geometry import Region
from gravity_sr.physics.coefficients import Coefficients, triangle

SEMI_MAJOR_M = 6378137.0
FLATTENING = 1 / 298.257223563
ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)
NORMAL_GM = 3.986004418e14
NORMAL_J2 = 1.082629821313e-3
MGAL_PER_SI = 1e5

ALL_THREADS = 0
"""Leaves the count to ducc0, which honours OMP_NUM_THREADS."""

POINTS_PER_TRANSFORM = 4_000_000
NODES_PER_WAVE, SPLINE_MARGIN = 10, 20


def surface_expansion(model: Coefficients) -> np.ndarray:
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


def synthesise(expansion: np.ndarray, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Return mGal at geodetic degrees that broadcast; NaN where a position is not a number."""
    lon, lat = np.broadcast_arrays(np.asarray(lon, float), np.asarray(lat, float))
    anomaly = np.full(lon.shape, np.nan)
    known = np.flatnonzero(np.isfinite(lon) & np.isfinite(lat))
    for start in range(0, len(known), POINTS_PER_TRANSFORM):
        part = known[start : start + POINTS_PER_TRANSFORM]
        box = Region.around(lon.flat[part], lat.flat[part])
        small = box.width < 60 and box.north - box.south < 8 and len(part) < 200_000
        evaluate = _from_rings if small and max(-box.south, box.north) < 80 else _transform
        anomaly.flat[part] = evaluate(expansion, box.unwrap(lon.flat[part]), lat.flat[part])
    return anomaly


def _transform(expansion: np.ndarray, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Evaluate points (n,) anywhere. It costs nearly as much for one as for a million."""
    angles = np.radians(np.column_stack([np.clip(90 - lat, 0, 180), lon % 360]))
    return sht.synthesis_general(
        alm=expansion.reshape(1, -1), loc=angles, epsilon=1e-7, **_layout(expansion)
    )[0]


def _from_rings(expansion: np.ndarray, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Evaluate points (n,) in a small box sooner: by a quintic spline through a dense grid."""
    count = fft.next_fast_len(NODES_PER_WAVE * max(expansion.shape[1], 90), real=True)
    index = np.array([90 - lat, lon]) * count / 360
    rows, columns = (
        np.arange(floor(axis.min()) - SPLINE_MARGIN, ceil(axis.max()) + SPLINE_MARGIN)
        for axis in index
    )
    rings = fft.irfft(_rings(expansion, 2 * np.pi * rows / count), count, norm="forward")
    grid = rings[:, columns % count]
    return ndimage.map_coordinates(grid, index - [rows[:1], columns[:1]], order=5)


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
