"""What a recipe may say. docs/recipes.md is the reference."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    field_validator,
)

from gravity_sr.workflow.recipe.rules import CleaningRules, CruiseRules, FusionRules, Holdout
from gravity_sr.workflow.recipe.section import Box, Lower, Section, as_list
from gravity_sr.workflow.recipe.sources import DepthEntry, Entry, Name
from gravity_sr.workflow.recipe.training import Training


class Recipe(Section):
    """One run. Paths are relative to `folder`, which is where the recipe's file lies."""

    region: Box | None = None
    satellite: Entry = Entry(path="ssv32.1")
    reference: Entry = Entry(path="egm2008")
    bathymetry: Annotated[list[DepthEntry], BeforeValidator(as_list)] = []
    ships: Annotated[list[Entry], BeforeValidator(as_list)] = []
    model: Name | None = None
    transfer: bool = False
    output: Name = "out"
    title: str = ""
    truth: Entry | None = None
    catalogs: Annotated[list[Name], BeforeValidator(as_list)] = []
    cleaning: CleaningRules = CleaningRules()
    cruises: dict[Annotated[str, Lower], CruiseRules] = {}
    holdout: Holdout = Holdout()
    training: Training = Training()
    fusion: FusionRules = FusionRules()
    tile_degrees: int = 5
    workers: Annotated[int, Field(gt=0, le=1024)] | None = None
    scheduler: str | None = None
    device: Annotated[Literal["auto", "cpu", "cuda"], Lower] = "auto"
    folder: Path = Path()

    @field_validator("tile_degrees")
    @classmethod
    def _divides_the_globe(cls, degrees: int) -> int:
        if degrees not in (1, 2, 3, 5, 6, 10):
            raise ValueError("choose 1, 2, 3, 5, 6 or 10")
        return degrees

    def as_written(self) -> dict[str, Any]:
        """Return the settings that shape the result and differ from the defaults, without paths."""
        shaping = {"region", "transfer", "cleaning", "cruises", "holdout", "training", "fusion"}
        return self.model_dump(mode="json", include=shaping, exclude_defaults=True)

    def path(self, name: str) -> Path:
        """Return the absolute path of a name in the recipe, which may use either slash."""
        return (self.folder / Path(name.replace("\\", "/")).expanduser()).absolute()
