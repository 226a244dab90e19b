"""GMT's tiled global grids. A tile is downloaded when it is first needed, by one process."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import product
from math import ceil, floor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.files import atomic, locked
from gravity_sr.geometry import Region

INDEX = "gmt_data_server.txt"
NO_VALUE = -32768
MARGIN_KM = 200
"""Relief this far beyond a region counts towards its gravity."""
_BY_HAND = "Give a grid file of your own, or copy this source's folder from another cache"
_PER_DEGREE = {"d": 1, "m": 60, "s": 3600}


@dataclass(frozen=True)
class Release:
    """A line of the server's index. A value is `scale` times what is stored, plus `offset`."""

    folder: str
    per_degree: int
    scale: float
    offset: float
    degrees: int
    date: str

    @classmethod
    def served(cls, server: str, tiles: str) -> Self:
        """Ask a server which release of a set it has."""
        from gravity_sr.catalog.download import UnavailableError, retrieve

        with TemporaryDirectory() as scratch:
            retrieve(tiles, f"{server}/{INDEX}", None, index := Path(scratch, INDEX), False)
            rows = [line.split() for line in index.read_text("latin-1").splitlines()]
        try:
            row = next(row for row in rows if row[1:2] == [f"{tiles}/"] and row[0][0] != "#")
            folder, _, step, _, scale, offset, _, degrees, date = row[:9]
            cells = _PER_DEGREE[step[-1]] // int(step[:-1])
            if int(degrees) < 1 or 180 % int(degrees) or not 0 < cells * int(degrees) <= 10_000:
                raise ValueError(degrees)
            return cls(folder.strip("/"), cells, float(scale), float(offset), int(degrees), date)
        except (StopIteration, ValueError, KeyError, ZeroDivisionError):
            raise UnavailableError(f"{server}/{INDEX}: it lists no tiles of {tiles}") from None


@dataclass(frozen=True)
class TileSet:
    """One release of a pixel-registered set such as earth_gebco_15s_p, cached in `folder`."""

    name: str
    tiles: str
    servers: tuple[str, ...]
    folder: Path
    release: Release

    @classmethod
    def open(cls, name: str, tiles: str, addresses: tuple[str, ...], folder: Path) -> Self:
        """Keep to the release that the cache has begun, and else take the server's."""
        servers = tuple(address.rstrip("/") for address in addresses)
        record = folder / "release.json"
        if not record.exists():
            from gravity_sr.catalog.download import first_of

            with _writing(name, record):
                if not record.exists():
                    found = first_of(name, servers, lambda s: Release.served(s, tiles), _BY_HAND)
                    with atomic(record) as partial:
                        partial.write_text(json.dumps(asdict(found)))
        try:
            return cls(name, tiles, servers, folder, Release(**json.loads(record.read_text())))
        except (ValueError, TypeError):
            raise GravityError(f"{name}: {record} is damaged; delete its folder") from None

    def fetch(self, region: Region) -> None:
        """Download the tiles within MARGIN_KM of a region."""
        size, region = self.release.degrees, region.padded(MARGIN_KM)
        rows = range(floor((region.south + 90) / size), ceil((region.north + 90) / size))
        columns = range(floor((region.west + 180) / size), ceil((region.east + 180) / size))
        for row, column in product(rows, columns):
            self.tile(row, column % (360 // size))

    def tile(self, row: int, column: int) -> np.ndarray:
        """Return the stored int16 of a tile counted from 90°S 180°W, south row first, mapped."""
        south, west = row * self.release.degrees - 90, column * self.release.degrees - 180
        corner = f"{'NS'[south < 0]}{abs(south):02}{'EW'[west < 0]}{abs(west):03}"
        # JPEG 2000 takes a second to decode, so a tile is kept decoded.
        file = self.folder / f"{corner}.npy"
        if not file.exists():
            with _writing(self.name, file):
                if not file.exists():
                    values = self._download(f"{corner}.{self.tiles}.jp2")
                    with atomic(file) as partial:
                        np.save(partial, values)
        try:
            return np.load(file, mmap_mode="r")
        except (ValueError, EOFError):
            raise GravityError(f"{self.name}: {file} is damaged; delete it") from None

    def _download(self, tile: str) -> np.ndarray:
        from gravity_sr.catalog.download import UnavailableError, first_of, retrieve

        def from_server(server: str) -> np.ndarray:
            if (served := Release.served(server, self.tiles)) != self.release:
                raise UnavailableError(
                    f"{server}: it has the release of {served.date}, and the cached tiles are of "
                    f"{self.release.date} (delete {self.folder} to begin afresh)"
                )
            url = f"{server}/{served.folder}/{self.tiles}/{tile}"
            with TemporaryDirectory() as scratch:
                retrieve(f"{self.name} {tile[:7]}", url, None, Path(scratch, tile), True)
                values = _decoded(Path(scratch, tile), served.degrees * served.per_degree)
            if values is None:
                raise UnavailableError(f"{url}: it is damaged, or not one of GMT's tiles")
            return values

        return first_of(self.name, self.servers, from_server, _BY_HAND)


@contextmanager
def _writing(name: str, file: Path) -> Iterator[None]:
    try:
        with locked(file.with_name(f".{file.stem}.lock")):
            yield
    except OSError as error:
        raise GravityError(
            f"{name}: cannot write {file} ({error.strerror}); "
            "GRAVITY_SR_CACHE chooses another cache folder"
        ) from error


def _decoded(file: Path, cells: int) -> np.ndarray | None:
    """Return a tile's values, or None if it is not one. Its own CRS is false, and is not read."""
    import rasterio

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(file, driver="JP2OpenJPEG") as raster:
                fits = raster.shape == (cells, cells) and raster.dtypes == ("int16",)
                return raster.read(1)[::-1] if fits else None
    except rasterio.errors.RasterioError:
        return None
