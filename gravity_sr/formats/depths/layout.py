"""What a recipe may say about a depth grid that does not explain itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

from gravity_sr.formats.layout import AsStored
from gravity_sr.formats.units import metres_per_unit


class DepthLayout(BaseModel):
    """`depth` picks a column, a variable or a band. `sounded` speaks for every cell."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    lon: int | str | None = None
    lat: int | str | None = None
    depth: int | str | None = None
    units: str | None = None
    positive: Literal["up", "down"] | None = None
    missing: float | None = None
    sounded: bool | None = None

    @field_validator("lon", "lat", "depth")
    @classmethod
    def _counts_from_one(cls, column: int | str | None) -> int | str | None:
        if str(column).isdecimal() and not (column := int(str(column))):
            raise ValueError("columns are numbered from 1")
        return column

    @field_validator("units")
    @classmethod
    def _is_length(cls, units: str | None) -> str | None:
        if units is not None and not metres_per_unit(units):
            raise ValueError(f"{units!r} is not a unit of depth such as m, km, feet or fathoms")
        return units

    @field_validator("positive", mode="before")
    @classmethod
    def _any_case(cls, way: object) -> object:
        return way.lower() if isinstance(way, str) else way

    @property
    def stored(self) -> AsStored:
        """How the readers find its values."""
        return AsStored(lon=self.lon, lat=self.lat, gravity=self.depth, missing=self.missing)
