"""Cloud-optimised GeoTIFFs."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.transform import Affine
from rasterio.windows import Window

from gravity_sr.geometry import Lattice
from gravity_sr.products.netcdf import CHUNK, VARIABLES, Part


def write_geotiff(
    path: Path, lattice: Lattice, parts: Iterable[Part], provenance: Mapping[str, str]
) -> None:
    """Write one variable a part at a time. GDAL makes a COG only by copying a plain GeoTIFF."""
    region, plain = lattice.region, path.with_suffix(".plain.tif")
    step = 1 / lattice.per_degree
    profile = {
        "width": lattice.columns,
        "height": lattice.rows,
        "count": 1,
        "dtype": "float32",
        "nodata": np.nan,
        "crs": "EPSG:4326",
        "transform": Affine(step, 0, region.west, 0, -step, region.north),
    }
    packing = {"compress": "deflate", "predictor": 3, "bigtiff": "if_safer"}
    blocks = {"tiled": True, "blockxsize": CHUNK, "blockysize": CHUNK, "zlevel": 1}
    try:
        with rasterio.Env(GDAL_CACHEMAX=32 * 2**20):
            with rasterio.open(plain, "w", "GTiff", **profile, **packing, **blocks) as file:
                file.update_tags(**provenance)
                for part, fields in parts:
                    ((name, values),) = fields.items()
                    rows, columns = lattice.slices(part)
                    window = Window(columns.start, lattice.rows - rows.stop, *part.shape[::-1])
                    file.write(values[::-1], 1, window=window)
                file.units, file.descriptions = [VARIABLES[name][0]], [name]
            rasterio.shutil.copy(plain, path, "COG", resampling="average", level=1, **packing)
    except Exception as error:
        # The classes of GDAL's errors have no public name.
        if not type(error).__module__.startswith("rasterio"):
            raise
        raise OSError(0, f"{error}; is the disk full?", str(path)) from error
    finally:
        plain.unlink(missing_ok=True)
