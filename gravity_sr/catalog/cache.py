"""Where downloads and derived files are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """Return $GRAVITY_SR_CACHE, or else the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("GRAVITY_SR_CACHE") or user_cache_path("gravity-sr"))
