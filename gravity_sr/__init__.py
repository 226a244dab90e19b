"""Marine gravity grids at 15 arc-seconds from satellite altimetry and ship tracks.

The public names load on first use, so the networks import on a host that has only torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.2"

_HOMES = {
    "GravityError": "errors",
    "Result": "workflow.result",
    "SSLMF": "sslmf.estimator",
    "demo": "workflow.demonstration",
    "export": "api",
    "fetch": "api",
    "init": "api",
    "inspect": "api",
    "open_tiles": "api",
    "plot": "api",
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
