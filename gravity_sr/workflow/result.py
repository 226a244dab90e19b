"""What a run left in its output folder."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from gravity_sr.products.layout import MODEL, PRIVATE, UNFINISHED, for_reading, is_out_of_date
from gravity_sr.products.readings import READINGS, read_readings
from gravity_sr.products.tiles import Mosaic
from gravity_sr.workflow.locating import PathLike, as_path


class Result:
    """An output folder, or its unfinished/ subfolder.

    Each part is read when asked for, and needs its stage to have run.
    """

    def __init__(self, output: Path | str) -> None:
        self.output = Path(output)

    def __repr__(self) -> str:
        return f"Result({str(self.output)!r})"

    @property
    def grid(self) -> xr.Dataset:
        """All tiles as one lazy dataset on `lat` and `lon`."""
        return Mosaic.of(self.output).dataset()

    def derived(
        self, variable: str, *, height_km: float = 0.0, bathymetry: Any = None, **crust: float
    ) -> xr.DataArray:
        """Return, as a lazy array, the grid that `export` writes for the same arguments."""
        from gravity_sr.workflow.exporting import derived_array

        return derived_array(self.output, variable, height_km, bathymetry, crust)

    @property
    def readings(self) -> pd.DataFrame:
        """The cleaned readings."""
        return read_readings(for_reading(self.output) / READINGS)

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of metrics.json."""
        return json.loads((for_reading(self.output) / "metrics.json").read_text())

    @property
    def model(self) -> Path:
        """The folder of the model that was last trained into this output folder."""
        waiting = self.output.name == UNFINISHED and not (self.output / PRIVATE).exists()
        return (self.output.parent if waiting else self.output) / MODEL

    @property
    def out_of_date(self) -> bool:
        """Whether a run with other inputs or settings has begun here since, and not finished."""
        return is_out_of_date(self.output)


def output_folder(
    output: PathLike | Result, expected: str = "a run's output folder or its Result"
) -> Path:
    """Return the folder that a function's `output` argument stands for."""
    return output.output if isinstance(output, Result) else as_path(output, "output", expected)
