"""What a GMT user does today: blockmedian and surface on ship minus satellite."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from gravity_sr.geometry import Region


def surface(readings: pd.DataFrame, region: Region) -> tuple[np.ndarray, float]:
    """Return GMT's grid of levelled ship minus satellite, and its CPU seconds."""
    where = f"-R{region} -I15s -r -fg"
    aspect = np.cos(np.radians((region.south + region.north) / 2))
    command = f"gmt blockmedian in.xyz {where} | gmt surface {where} -T0.25 -A{aspect} -Gout.nc"
    with tempfile.TemporaryDirectory() as folder:
        misfit = readings.levelled - readings.satellite
        np.savetxt(Path(folder, "in.xyz"), np.c_[readings.lon, readings.lat, misfit])
        start = sum(os.times()[2:4])
        subprocess.run(command, shell=True, check=True, cwd=folder, capture_output=True)
        seconds = sum(os.times()[2:4]) - start
        return xr.load_dataarray(Path(folder, "out.nc")).to_numpy(), seconds
