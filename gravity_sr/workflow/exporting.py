"""Write a run's tiles as one file."""

from pathlib import Path

from gravity_sr.products.tiles import Mosaic
from gravity_sr.workflow.locating import PathLike, as_path, new_file
from gravity_sr.workflow.result import Result, output_folder


def export(
    output: PathLike | Result, path: PathLike, variable: str = "gravity", *, overwrite: bool = False
) -> Path:
    """Stream one variable of a run's tiles into one NetCDF file or cloud-optimised GeoTIFF."""
    folder, path = output_folder(output), as_path(path, "path")
    with new_file(path, (".nc", ".grd", ".tif", ".tiff"), overwrite) as partial:
        Mosaic.of(folder).export(partial, variable)
    return path
