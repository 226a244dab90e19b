"""Where the real cruises and the stand-in satellite grid are. Neither is in this repository."""

import os
from pathlib import Path
from typing import Any

from gravity_sr.errors import GravityError

SHARED = Path(__file__).resolve().parents[2] / "shared"
PREPARED = Path(os.environ.get("GRAVITY_BENCH_CACHE", Path.home() / ".cache/gravity-bench"))
SATELLITE, MODEL = PREPARED / "standin_1min.nc", PREPARED / "train" / "model"


def require_real_data() -> None:
    """Stop, saying how to get them, unless the cruises and the stand-in grid are there."""
    if not SATELLITE.exists() or not SHARED.is_dir():
        raise GravityError(
            "this needs the real cruises in ../shared/data; then run ../shared/bench/prepare.py"
        )


def real_recipe(**keys: Any) -> dict[str, Any]:
    """Return a recipe on the stand-in grid."""
    require_real_data()
    return {"satellite": SATELLITE, "reference": PREPARED / "egm2008.egm", **keys}
