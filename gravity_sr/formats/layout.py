"""What a recipe may say about a ship file that does not explain itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

from gravity_sr.formats.units import mgal_per_unit


class TableLayout(BaseModel):
    """Columns by name, or by number from 1. Whatever is left out is found from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    lon: int | str | None = None
    lat: int | str | None = None
    gravity: int | str | None = None
    time: int | str | None = None
    units: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    missing: float | None = None

    @field_validator("lon", "lat", "gravity", "time")
    @classmethod
    def _counts_from_one(cls, column: int | str | None) -> int | str | None:
        if isinstance(column, int) and column < 1:
            raise ValueError("columns are numbered from 1")
        return column

    @field_validator("units")
    @classmethod
    def _is_gravity(cls, units: str | None) -> str | None:
        if units is not None and not mgal_per_unit(units):
            raise ValueError(f"{units!r} is not a unit of gravity such as mGal, 0.1 mGal or um/s2")
        return units

    @field_validator("date_order", mode="before")
    @classmethod
    def _any_case(cls, order: object) -> object:
        return order.lower() if isinstance(order, str) else order

    @property
    def scale(self) -> float | None:
        """The factor from `units` to mGal, if they are given."""
        return mgal_per_unit(self.units) if self.units else None

    @property
    def role(self) -> str:
        """The kind of name that the values have."""
        return "gravity"


class AsStored(TableLayout):
    """Asks for the values of a depth grid, or of its `codes`, as they are stored.

    `gravity` picks their column, variable or band.
    """

    codes: bool = False

    @property
    def scale(self) -> float:
        """Always 1: the grid's label goes with it, and is read later."""
        return 1.0

    @property
    def role(self) -> str:
        """The kind of name that the values have."""
        return "codes" if self.codes else "depth"
