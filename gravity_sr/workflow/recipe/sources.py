"""How a recipe names its ships and grids."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, TypeAlias

import pandas as pd
import xarray as xr
from pydantic import PlainSerializer, PlainValidator, model_validator

from gravity_sr.formats.depths.layout import DepthLayout
from gravity_sr.formats.layout import AsStored, TableLayout
from gravity_sr.workflow.locating import path_fault

Data: TypeAlias = pd.DataFrame | xr.DataArray | xr.Dataset


@dataclass(frozen=True)
class InMemory:
    """A table or an array that stands where a path would. `name` is its type."""

    name: str
    data: Data = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.name


def _name(value: Any, expected: str = "a path") -> str:
    if fault := path_fault(value, expected):
        raise ValueError(fault)
    return os.fspath(value)


def _name_or_data(value: Any) -> str | InMemory:
    if isinstance(value, InMemory):
        return value
    if isinstance(value, Data):
        return InMemory(type(value).__name__, value)
    return _name(value, "a path, a catalog name, a DataFrame or a DataArray")


Name = Annotated[str, PlainValidator(_name), PlainSerializer(str)]
Given = Annotated[str | InMemory, PlainValidator(_name_or_data), PlainSerializer(str)]


class Entry(TableLayout):
    """A file, a catalog name or data in memory, with its layout. Ships may be a folder or glob."""

    path: Given

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        if isinstance(entry, Data) or not isinstance(entry, Mapping):
            return {"path": _name_or_data(entry)}
        columns = {k: entry.get(k) for k in ("lon", "lat", "gravity", "time")}
        return dict(entry) | {k: int(str(v)) for k, v in columns.items() if str(v).isdecimal()}

    @property
    def given(self) -> str | Data:
        """The name or the data, as it was given."""
        return self.path.data if isinstance(self.path, InMemory) else self.path

    @property
    def layout(self) -> TableLayout:
        """The layout alone."""
        return TableLayout(**self.model_dump(exclude={"path"}))


class StoredEntry(Entry, AsStored):
    """One of the grids of a `DepthEntry`."""

    @property
    def layout(self) -> AsStored:
        """The layout alone."""
        return AsStored(**self.model_dump(exclude={"path"}))


class DepthEntry(DepthLayout):
    """A depth grid with its layout, and GEBCO's `tid` or Scripps' `sid` grid for it."""

    path: Given
    tid: Given | None = None
    sid: Given | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        if isinstance(entry, Data) or not isinstance(entry, Mapping):
            return {"path": _name_or_data(entry)}
        return dict(entry)

    @model_validator(mode="after")
    def _says_once_what_was_sounded(self) -> Self:
        if sum(value is not None for value in (self.tid, self.sid, self.sounded)) > 1:
            raise ValueError("give only one of tid, sid and sounded")
        return self

    @property
    def layout(self) -> DepthLayout:
        """The layout alone."""
        return DepthLayout(**self.model_dump(exclude={"path", "tid", "sid"}))

    @property
    def grid(self) -> StoredEntry:
        """The grid of depths."""
        return StoredEntry(path=self.path, **self.stored.model_dump())

    @property
    def codes(self) -> StoredEntry | None:
        """The TID or SID grid."""
        path = self.tid or self.sid
        return StoredEntry(path=path, codes=True) if path else None

    @property
    def scheme(self) -> Literal["tid", "sid"]:
        """Which of the two `codes` is."""
        return "sid" if self.sid else "tid"
