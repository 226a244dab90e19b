"""How a recipe names its ships and grids."""

from typing import Any

from pydantic import (
    Field,
    model_validator,
)

from gravity_sr.formats.layout import TableLayout


class Ships(TableLayout):
    """A file, folder, glob, archive or catalog name, with the layout of its tables."""

    path: str = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return {"path": str(entry)}
        numbered = {k for k in ("lon", "lat", "gravity", "time") if str(entry.get(k)).isdecimal()}
        return (
            entry
            | {key: int(entry[key]) for key in numbered}
            | {"path": str(entry.get("path", ""))}
        )

    @property
    def layout(self) -> TableLayout:
        """The layout alone."""
        return TableLayout(**self.model_dump(exclude={"path"}))
