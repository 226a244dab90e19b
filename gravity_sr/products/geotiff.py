"""Cloud-optimised GeoTIFFs."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.transform import Affine
from rasterio.windows import Window

from gravity_sr.geometry import Lattice
from gravity_sr.products.netcdf import CHUNK, Description, Part, described

UNPACKED_MOST_CELLS = 100_000_000
"""Up to this size the temporary files are not compressed, which halves the time."""


def write_geotiff(
    path: Path,
    lattice: Lattice,
    parts: Iterable[Part],
    provenance: Mapping[str, str],
    descriptions: Mapping[str, Description] | None = None,
) -> None:
    """Write a band for each variable, a part at a time. GDAL makes a COG only by copying."""
    descriptions = descriptions or {"gravity": described("gravity")}
    region, plain = lattice.region, path.with_suffix(".plain.tif")
    step = 1 / lattice.per_degree
    profile = {
        "width": lattice.columns,
        "height": lattice.rows,
        "count": len(descriptions),
        "dtype": "float32",
        "nodata": np.nan,
        "crs": "EPSG:4326",
        "transform": Affine(step, 0, region.west, 0, -step, region.north),
    }
    profile |= {"tiled": True, "blockxsize": CHUNK, "blockysize": CHUNK, "bigtiff": "if_safer"}
    packing = {"compress": "deflate", "predictor": 3, "level": 1, "bigtiff": "if_safer"}
    small = lattice.rows * lattice.columns * len(descriptions) <= UNPACKED_MOST_CELLS
    scratch = "NONE" if small else "DEFLATE"
    profile |= {} if small else {"compress": scratch, "predictor": 3, "zlevel": 1}
    try:
        with rasterio.Env(GDAL_CACHEMAX=32 * 2**20, COG_TMP_COMPRESSION=scratch):
            with rasterio.open(plain, "w", "GTiff", **profile) as file:
                file.update_tags(**provenance)
                for part, fields in parts:
                    rows, columns = lattice.slices(part)
                    window = Window(columns.start, lattice.rows - rows.stop, *part.shape[::-1])
                    bands = [one.rounded(fields[name][::-1]) for name, one in descriptions.items()]
                    file.write(np.stack(bands), window=window)
                file.descriptions = list(descriptions)
                file.units = [one.attributes["units"] for one in descriptions.values()]
                for band, one in enumerate(descriptions.values(), 1):
                    file.update_tags(band, **one.attributes)
            rasterio.shutil.copy(plain, path, "COG", resampling="average", num_threads=2, **packing)
    except Exception as error:
        # The classes of GDAL's errors have no public name.
        if not type(error).__module__.startswith("rasterio"):
            raise
        raise OSError(0, f"{error}; is the disk full?", str(path)) from error
    finally:
        plain.unlink(missing_ok=True)
