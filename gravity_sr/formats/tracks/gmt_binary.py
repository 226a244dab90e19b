"""The old binary .gmt track files of GMT's mgg and x2sys supplements."""

import struct
from pathlib import Path

import numpy as np

from gravity_sr.formats.base import MAX_READINGS, check_size
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.times import after

_BYTES = 18
"""In the header, and in each record."""

_MISSING = -32000


def read_gmt_binary(path: Path, start: bytes, source: str, scale: float) -> list[Cruise] | None:
    """Read the file; None unless a year and a count, in either byte order, account for its size."""
    for order in "<>" if len(start) > _BYTES else "":
        year, count = struct.unpack_from(f"{order}2i", start)
        if 1900 < year < 2100 and path.stat().st_size == _BYTES * (count + 1):
            check_size(source, count, MAX_READINGS, "records")
            kind = np.dtype([("place", f"{order}i4", 3), ("values", f"{order}i2", 3)])
            rows = np.fromfile(path, kind, offset=_BYTES)
            seconds, lat, lon = rows["place"].T.astype(float)
            faa = np.where(rows["values"][:, 0] == _MISSING, np.nan, rows["values"][:, 0] / 10)
            time = after(np.datetime64(f"{year}-01-01"), seconds)
            return cruises_of(Records(lon / 1e6, lat / 1e6, faa * scale, time), source, "GMT .gmt")
    return None
