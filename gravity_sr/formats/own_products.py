"""Knowing this program's own products by their content, so that none is taken for a survey."""

import re
import warnings
from pathlib import Path

from gravity_sr.errors import GravityError
from gravity_sr.formats.archives import first_bytes, is_packed, unpacked
from gravity_sr.formats.grids.raster import RASTERS
from gravity_sr.formats.netcdf_file import NETCDF, label, open_dataset
from gravity_sr.formats.netcdf_lock import netcdf_lock

OWN_PRODUCT = "a product of gravity-sr, not a survey"
_TITLE = "Marine free-air gravity anomaly at 15 arc-seconds"
_WRITER = r"(Written by )?gravity-sr \d"
_READINGS = rb"raw\W+levelled\W+flag\W+residual\W+along_km|\A\W*Ship readings in mGal\. residual"
_CROSSOVERS = rb"raw_difference\W+levelled_difference\W+flag_a|\A\W*Ship crossovers in mGal\. A d"
_STAMP = rb'(?m:^#.*Written by gravity-sr \d)|<meta name="generator" content="gravity-sr \d'
_TEXT = re.compile(b"|".join([_READINGS, _CROSSOVERS, _STAMP]))
_WEIGHTS = re.compile(rb'(?s).{4}\0{4}\{".*"data_offsets"')


def is_own_product(path: Path | str) -> bool:
    """Tell whether a run or an export wrote this file, even if renamed or compressed since.

    An archive is not a product, whatever it holds, and nor is a file that cannot be read.
    """
    path = Path(path)
    try:
        start = first_bytes(path, 8192)
        if not start.startswith((*NETCDF, *RASTERS["GeoTIFF"])):
            text = not is_packed(start) and _TEXT.search(start.replace(b"\0", b""))
            return bool(text or _WEIGHTS.match(start))
        with path.open("rb") as file:
            compressed = is_packed(file.read(512))
        if compressed:
            with unpacked(path, str(path)) as members:
                return is_own_product(members[0][0])
        title, source = _netcdf_tags(path) if start.startswith(NETCDF) else _geotiff_tags(path)
    except (GravityError, OSError):
        return False
    return title == _TITLE or bool(re.match(_WRITER, source))


def _netcdf_tags(path: Path) -> tuple[str, str]:
    with netcdf_lock(), open_dataset(path, str(path)) as dataset:
        return label(dataset, "title") or label(dataset, "GDAL_title"), label(dataset, "source")


def _geotiff_tags(path: Path) -> tuple[str, str]:
    import rasterio

    with warnings.catch_warnings(action="ignore"), rasterio.open(path) as file:
        tags = {key.removeprefix("NC_GLOBAL#"): text for key, text in file.tags().items()}
    return tags.get("title", ""), tags.get("source", "")
