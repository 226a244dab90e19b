"""cruises.html for many cruises and for one long one: CPU seconds to write, open and zoom it.

The readings are simulated. The browser's seconds are those of its main thread. It needs chromium.
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright

from gravity_sr.errors import GravityError
from gravity_sr.geometry import Region, along_track_km
from gravity_sr.geometry.land import is_land
from gravity_sr.products.report.cruises import write_cruise_page
from gravity_sr.ships.ranking import crossover_table, rank_cruises

REGION = Region(-130, -120, -40, -30)
READING_KM = 0.2


def cruise(number: int, count: int) -> pd.DataFrame:
    """Return a cleaned cruise that changes course every 200 km, and turns back at the edges."""
    rng = np.random.default_rng(number)
    course = rng.normal(0, 0.5, count // 1000 + 1).cumsum().repeat(1000)[:count] + number
    degrees = np.array([np.sin(course), np.cos(course)]).cumsum(axis=1) * READING_KM / 111
    east, north = np.abs((degrees + rng.uniform(0, 20, (2, 1))) % 20 - 10)
    lon, lat = REGION.west + east, REGION.south + north
    satellite = 30 * np.sin(5 * lon) * np.cos(4 * lat)
    residual = rng.standard_t(3, count) * rng.uniform(0.5, 3)
    table = pd.DataFrame({"lon": lon, "lat": lat, "satellite": satellite, "residual": residual})
    return table.assign(
        **dict.fromkeys(["raw", "corrected", "levelled"], satellite + residual),
        cruise=f"leg{number}",
        along_km=along_track_km(lon, lat),
        time=pd.date_range("2000-01-01", periods=count, freq="40s"),
        depth=4000 - 10 * satellite,
        flag=np.where(np.abs(residual) > 10, "reference", "ok"),
        readmitted=False,
        gridded=False,
    )


def measured(readings: pd.DataFrame, path: Path, browser: Browser) -> dict[str, float]:
    """Write the page, open it, and zoom to a tenth of the first profile."""
    start = time.process_time()
    crossovers = crossover_table(readings)
    about = {"source": "simulated", "offset_mgal": 0, "drift_mgal": 0}
    ranking = rank_cruises(readings, crossovers)
    cruises = [{"name": name, "quality": quality} | about for name, quality in ranking.items()]
    facts = {"title": "", "satellite": "simulated", "simulated": True, "cruises": cruises}
    ranked = time.process_time()
    write_cruise_page(path, facts, REGION, readings, crossovers)
    written = time.process_time()

    page = browser.new_page(offline=True)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def busy() -> float:
        page.locator("body[data-drawn]").wait_for(timeout=600_000)
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    page.goto(path.as_uri(), timeout=600_000)
    opened = busy()
    page.evaluate(
        """async () => {
            const end = profile.layout.xaxis.range[1];
            delete document.body.dataset.drawn;
            await Plotly.relayout(profile, {"xaxis.range[0]": end * 0.9, "xaxis.range[1]": end});
        }"""
    )
    return {
        "crossovers": len(crossovers),
        "rank_seconds": ranked - start,
        "write_seconds": written - ranked,
        "megabytes": path.stat().st_size / 1e6,
        "open_seconds": opened,
        "zoom_seconds": busy() - opened,
    }


def run(full: bool) -> dict:
    """Print and return the figures, for a million readings or, when not `full`, 200,000."""
    if not (program := shutil.which("chromium")):
        raise GravityError("this needs chromium")
    count, figures = 1_000_000 if full else 200_000, {}
    is_land(0, 0)  # A run loads the coast anyway.
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        for cruises, each in (1, 5000), (200, count // 200), (1, count):
            readings = pd.concat([cruise(k, each) for k in range(cruises)], ignore_index=True)
            name = f"{cruises} x {each:,} readings"
            figures[name] = measured(readings, Path(folder, "cruises.html"), browser)
    print(pd.DataFrame(figures).T.round(2).to_string())
    return figures
