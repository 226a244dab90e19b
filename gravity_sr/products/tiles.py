"""A run's tiles, taken together."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Self

import netCDF4
import numpy as np
import xarray as xr

from gravity_sr.errors import GravityError
from gravity_sr.formats.netcdf_lock import netcdf_lock
from gravity_sr.geometry import FINE, Lattice
from gravity_sr.products.archive import Input, archive_attributes
from gravity_sr.products.layout import for_reading
from gravity_sr.products.netcdf import (
    FORMAT_VERSION,
    VARIABLES,
    Description,
    Part,
    described,
    write_netcdf,
)

PATTERN = "[NS][0-9][0-9][EW][0-9][0-9][0-9].nc"
PROVENANCE = (
    "title",
    "source",
    "satellite",
    "reference",
    "bathymetry",
    "bathymetry_digest",
    "model",
    "comment",
)


def tile_names(tiles: list[Lattice]) -> list[str]:
    """Name each tile by the whole degrees at or below its south-west corner: tiles/S49E100.nc."""
    corners = [(tile.row // FINE - 90, tile.column // FINE - 180) for tile in tiles]
    names = [
        f"tiles/{'NS'[south < 0]}{abs(south):02}{'EW'[west < 0]}{abs(west):03}.nc"
        for south, west in corners
    ]
    if len(set(names)) < len(names):
        raise GravityError("region: its two ends lie in the same degree; use -180 and 180")
    return names


def tile_files(output: Path) -> list[Path]:
    """Return the tiles of a run's output folder, or of its tiles/ folder."""
    if output.name == "tiles" and not (output / "tiles").is_dir():
        output = output.parent
    folder = for_reading(output)
    return sorted((*folder.glob(f"tiles/{PATTERN}"), *folder.glob(PATTERN)))


def read_tile(
    path: Path, names: Sequence[str], cells: tuple[slice, slice] = np.s_[:, :]
) -> dict[str, np.ndarray]:
    """Return the named variables of one tile, or of some of its cells, (rows, columns) each."""
    with netcdf_lock(), netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        return {name: file[name][cells] for name in names}


@dataclass(frozen=True)
class Mosaic:
    """Tiles that fill one block, from its south-west corner, row by row."""

    lattice: Lattice
    tiles: dict[Lattice, Path]
    variables: list[str]
    provenance: dict[str, str]

    @classmethod
    def of(cls, output: Path) -> Self:
        """Find the tiles in a run's output folder, or in its tiles/ folder."""
        tiles = {}
        for path in tile_files(output):
            with netcdf_lock(), netCDF4.Dataset(path) as file:
                if (version := getattr(file, "format_version", None)) != FORMAT_VERSION:
                    raise GravityError(
                        f"{path}: its format version is {version}, and this release reads "
                        f"version {FORMAT_VERSION}"
                    )
                row, column = int((file["lat"][0] + 90) * FINE), int((file["lon"][0] + 180) * FINE)
                tiles[Lattice(FINE, row, column, *file["gravity"].shape)] = path
                variables = [name for name in VARIABLES if name in file.variables]
                provenance = {key: text for key in PROVENANCE if (text := getattr(file, key, ""))}
        if not tiles:
            raise GravityError(f"{output}: no tiles here; give the output folder of a finished run")
        if (whole := Lattice.joining(list(tiles))) is None:
            raise GravityError(f"{output}: tiles are missing; run its recipe again")
        order = sorted(tiles, key=lambda tile: [part.start for part in whole.slices(tile)])
        return cls(whole, {tile: tiles[tile] for tile in order}, variables, provenance)

    @property
    def folder(self) -> Path:
        """The folder of the result that the tiles belong to."""
        folder = next(iter(self.tiles.values())).absolute().parent
        return folder.parent if folder.name == "tiles" else folder

    def rows(self) -> list[list[Lattice]]:
        """Return the tiles of each row."""
        return [list(row) for _, row in groupby(self.tiles, key=lambda tile: tile.row)]

    def read(self, variable: str, window: Lattice) -> np.ndarray:
        """Return one variable on any 15″ block, float32, NaN outside the tiles."""

        def read(tile: Lattice, part: Lattice) -> np.ndarray:
            return read_tile(self.tiles[tile], [variable], tile.slices(part))[variable]

        return window.gathered(self.tiles, read)

    def parts(self, variable: str) -> Iterator[Part]:
        """Yield one variable, tile by tile."""
        return ((tile, read_tile(path, [variable])) for tile, path in self.tiles.items())

    def dataset(self) -> xr.Dataset:
        """Return every variable as a lazy dask array, with longitudes that run on past 180."""
        rows = [
            [xr.open_dataset(self.tiles[tile], chunks=-1, decode_coords="all") for tile in row]
            for row in self.rows()
        ]
        joined = xr.combine_nested(
            rows,  # type: ignore[arg-type]
            ["lat", "lon"],
            compat="override",
            coords="minimal",
            join="override",
            combine_attrs="override",
        )
        joined = joined.assign_coords(lon=("lon", self.lattice.lon, joined["lon"].attrs))
        for variable in joined.variables.values():
            variable.attrs.pop("actual_range", None)
        return joined

    def export(self, path: Path, variable: str = "gravity") -> None:
        """Stream one variable of the tiles into a file."""
        self.write(path, self.parts(variable), {variable: described(variable)})

    def write(
        self,
        path: Path,
        parts: Iterable[Part],
        descriptions: Mapping[str, Description],
        inputs: Iterable[Input] = (),
    ) -> None:
        """Write NetCDF or, for a .tif, a GeoTIFF, saying how the run and `inputs` made it."""
        metrics = self.folder / "metrics.json"
        try:
            facts = json.loads(metrics.read_bytes()) if metrics.exists() else {}
            attributes = self.provenance | archive_attributes(facts, inputs)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise GravityError(f"{metrics} is damaged; delete it, and run again") from error
        attributes.pop("bathymetry_digest", None)
        name, first = next(iter(descriptions.items()))
        if name not in VARIABLES or first != described(name):
            title = str(first.attributes["long_name"])
            attributes["title"] = title[0].upper() + title[1:]
        write = write_netcdf
        if path.suffix.lower() in (".tif", ".tiff"):
            from gravity_sr.products.geotiff import write_geotiff as write  # type: ignore[assignment,no-redef]
        write(path, self.lattice, parts, attributes, descriptions)
