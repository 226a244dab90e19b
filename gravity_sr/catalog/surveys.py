"""Finding the gravity surveys that NOAA NCEI holds in a box, through its ArcGIS service."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import pandas as pd
import requests

from gravity_sr.catalog.download import TIMEOUT_SECONDS, cause_of
from gravity_sr.errors import GravityError
from gravity_sr.geometry import Region

SERVICE = (
    "https://gis.ngdc.noaa.gov/arcgis/rest/services/web_mercator/trackline_combined_dynamic"
    "/MapServer/2/query"
)
ORDER_FORM = "https://www.ngdc.noaa.gov/trackline/request/?surveyIds="
PER_FORM = 150
"""Keeps an address under the 2,000 characters that every browser and server takes."""
PAGE, MOST_PAGES = 1000, 100
_COLUMNS = {"SURVEY_ID": "survey", "PLATFORM": "platform", "START_YR": "year"}


@dataclass(frozen=True)
class Surveys:
    """A `table` of survey, platform and year, oldest first."""

    table: pd.DataFrame

    @property
    def order_forms(self) -> list[str]:
        """The addresses of NCEI's order form, filled in. A long list needs several."""
        names = [quote(name, safe="") for name in self.table["survey"]]
        starts = range(0, len(names), PER_FORM)
        return [ORDER_FORM + ",".join(names[at : at + PER_FORM]) for at in starts]


def find_surveys(region: Region, service: str) -> Surveys:
    """Return each survey that crosses the region, once."""
    spans = [(region.west, min(region.east, 180))] + [(-180, region.east - 360)] * (
        region.east > 180
    )
    boxes = [(west, region.south, east, region.north) for west, east in spans]
    rows = [row for box in boxes for row in _rows(service, ",".join(f"{x:.10g}" for x in box))]
    table = pd.DataFrame(rows, columns=list(_COLUMNS), dtype=object).rename(columns=_COLUMNS)
    for name in ("survey", "platform"):
        table[name] = table[name].map(lambda text: "" if pd.isna(text) else str(text).strip())
    table["year"] = pd.to_numeric(table["year"], errors="coerce").round().astype("Int64")
    table = table[table["survey"] != ""].sort_values(["year", "survey"])
    return Surveys(table.drop_duplicates("survey").reset_index(drop=True))


def _rows(service: str, box: str) -> Iterator[dict[str, Any]]:
    query = {
        "geometry": box,
        "geometryType": "esriGeometryEnvelope",
        "inSR": "4326",
        "spatialRel": "esriSpatialRelIntersects",
        "outFields": ",".join(_COLUMNS),
        "returnGeometry": "false",
        "f": "json",
    }
    offset, before = 0, None
    for _ in range(MOST_PAGES):
        # A service that cannot page refuses an offset, so the first page asks for none.
        rows, more = _page(service, query | ({"resultOffset": str(offset)} if offset else {}))
        yield from rows
        if not more:
            return
        if rows and rows == before:
            break
        offset, before = offset + (len(rows) or PAGE), rows
    raise GravityError(f"cruises: {service} gives only part of the list; ask for a smaller box")


def _page(service: str, query: dict[str, str]) -> tuple[list[dict[str, Any]], bool]:
    """Return one page's rows, and whether more follow."""
    try:
        response = requests.get(service, query, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
    except requests.RequestException as error:
        raise GravityError(f"cruises: could not ask {service}: {cause_of(error)}") from error
    try:
        reply = response.json()
        if "error" in reply:  # ArcGIS sends its errors with the status 200.
            said = [reply["error"].get("message", ""), *(reply["error"].get("details") or ())]
            raise GravityError(f"cruises: {service} refused: {' '.join(map(str, said)):.300}")
        rows = [{k.upper(): v for k, v in f["attributes"].items()} for f in reply["features"]]
        if not all("SURVEY_ID" in row for row in rows):
            raise KeyError("SURVEY_ID")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise GravityError(f"cruises: {service} did not send a list of surveys") from None
    return rows, bool(reply.get("exceededTransferLimit"))
