"""Opening a NetCDF file, of a grid or a track, and taking values and labels from it."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from gravity_sr.errors import GravityError

NETCDF = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
"""The first bytes of each kind of file."""


def open_dataset(path: Path, source: str) -> Any:
    """Open a NetCDF file, refusing one that is cut off or still being written."""
    if _is_locked(path):  # HDF5 would not look, as its own locks are turned off.
        raise GravityError(
            f"{source}: in use: another program has it open for writing; close it there"
        )
    try:
        dataset = netCDF4.Dataset(path)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise GravityError(f"{source}: damaged or cut-off NetCDF file ({cause})") from error
    if dataset.data_model.startswith("NETCDF3") and path.stat().st_size < _classic_size(dataset):
        dataset.close()  # The library would give zeros for the absent part.
        raise GravityError(f"{source}: the NetCDF file is cut off; copy or download it again")
    return dataset


def _is_locked(path: Path) -> bool:
    """Tell whether a writer holds the lock that HDF5 takes."""
    try:
        import fcntl

        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:
        return isinstance(error, BlockingIOError)
    return False


def _classic_size(dataset: Any) -> int:
    """Return the least size in bytes of a classic file, from the format's specification."""

    def padded(size: int) -> int:
        return -(-size // 4) * 4

    def name(text: str) -> int:
        return 4 + padded(len(text.encode()))

    def attributes(owner: Any) -> int:
        values = {key: owner.getncattr(key, encoding="latin-1") for key in owner.ncattrs()}
        return 8 + sum(
            name(key) + 8 + padded(len(v) if isinstance(v, str | bytes) else np.asarray(v).nbytes)
            for key, v in values.items()
        )

    size = 24 + sum(name(key) + 4 for key in dataset.dimensions) + attributes(dataset)
    records = [v for v in dataset.variables.values() if v.ndim and v.get_dims()[0].isunlimited()]
    for key, variable in dataset.variables.items():
        size += name(key) + 16 + 4 * variable.ndim + attributes(variable)
        data = int(variable.size) * variable.dtype.itemsize
        if data and len(records) > 1 and any(variable is record for record in records):
            data = padded(data // len(variable)) * len(variable)
        size += data
    return size


def floats(values: Any) -> np.ndarray:
    """Return what the library read, with NaN in place of masked values."""
    kind = values.dtype if values.dtype.kind == "f" else float
    return np.ma.filled(values.astype(kind, copy=False), np.nan)


def label(owner: Any, *attributes: str) -> str:
    """Return those attributes that exist, as one text."""
    return " ".join(str(getattr(owner, name, "")) for name in attributes).strip()
