"""What a run left in its output folder."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from gravity_sr.products.readings import READINGS, read_readings
from gravity_sr.products.tiles import Mosaic


class Result:
    """An output folder. Each part is read when asked for, and needs its stage to have run."""

    def __init__(self, output: Path | str) -> None:
        self.output = Path(output)

    def __repr__(self) -> str:
        return f"Result({str(self.output)!r})"

    @property
    def grid(self) -> xr.Dataset:
        """All tiles as one lazy dataset on `lat` and `lon`."""
        return Mosaic.of(self.output).dataset()

    @property
    def readings(self) -> pd.DataFrame:
        """The cleaned readings."""
        return read_readings(self.output / READINGS)

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of metrics.json."""
        return json.loads((self.output / "metrics.json").read_text())

    @property
    def model(self) -> Path:
        """The folder of the model that the run trained."""
        return self.output / "model"
