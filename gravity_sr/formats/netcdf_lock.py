"""Keep the NetCDF library, which is not thread-safe, to one thread at a time.

The lock is xarray's own, since dask's threads read a lazy dataset under it.
"""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import netCDF4
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

_thread = threading.local()
_dropped: list[netCDF4.Dataset] = []


@contextmanager
def netcdf_lock() -> Iterator[None]:
    """Hold the library. Calls may nest, but xarray must not read or write NetCDF inside."""
    if getattr(_thread, "holds", False):
        yield
        return
    with NETCDF4_PYTHON_LOCK:
        _thread.holds = True
        try:
            _close_dropped()
            yield
        finally:
            _thread.holds = False


def close_with(owner: object, dataset: netCDF4.Dataset) -> None:
    """Close the file, under the lock, once `owner` is gone.

    Left to itself, the garbage collector would close it in any thread, in the middle of another
    thread's read, and the process would crash.
    """
    weakref.finalize(owner, _drop, dataset)


def _drop(dataset: netCDF4.Dataset) -> None:
    _dropped.append(dataset)
    # Waiting could be for ever, as this thread may be the holder. The next holder closes it then.
    if NETCDF4_PYTHON_LOCK.acquire(blocking=False):
        try:
            _close_dropped()
        finally:
            NETCDF4_PYTHON_LOCK.release()


def _close_dropped() -> None:
    while _dropped:
        if (dataset := _dropped.pop()).isopen():
            dataset.close()
