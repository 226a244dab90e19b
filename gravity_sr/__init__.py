"""Marine gravity grids at 15 arc-seconds from satellite altimetry and ship tracks.

The public names load on first use, so the networks import on a host that has only torch.
"""

import os
from importlib import import_module
from typing import Any

__version__ = "0.4.0"

# HDF5 refuses to work where flock fails, and our files need no lock, as they appear whole. It reads
# this when netCDF4 is first imported.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

_HOMES = {
    "Fusion": "workflow.estimator",
    "GravityError": "errors",
    "Result": "workflow.result",
    "SSLMF": "sslmf.estimator",
    "clean": "workflow.estimator",
    "cross_validate": "workflow.estimator",
    "demo": "workflow.demonstration",
    "export": "workflow.exporting",
    "fetch": "api",
    "find_cruises": "api",
    "init": "api",
    "inspect": "api",
    "open_tiles": "api",
    "plot": "workflow.drawing",
    "run": "api",
    "score": "workflow.scoring",
    "train": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
