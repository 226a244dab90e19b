"""The sections that say how ships are cleaned, withheld and fused."""

from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    model_validator,
)

from gravity_sr.workflow.recipe.section import Box, Section, Time, as_list, as_names, increasing


class Stretch(Section):
    """Readings within all of the limits given."""

    km: Annotated[tuple[float, float], AfterValidator(increasing)] | None = None
    time: Annotated[tuple[Time, Time], AfterValidator(increasing)] | None = None
    box: Box | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not (self.km or self.time or self.box):
            raise ValueError("give km, time or box")
        return self


class CruiseRules(Section):
    """What the user knows about one cruise."""

    exclude: Annotated[list[Stretch], BeforeValidator(as_list)] = []
    noise: PositiveFloat | None = None
    filters: bool | None = None
    level: bool | None = None


class CleaningRules(Section):
    """Changes to `preparation.cleaning.Cleaning`, for every cruise."""

    filters: bool | None = None
    window_sigmas: PositiveFloat | None = None
    reference_sigmas: PositiveFloat | None = None
    readmit: bool | None = None
    level: bool | None = None
    drift_km: Annotated[float, Field(ge=5)] | None = None


class Holdout(Section):
    """Readings that only score the result."""

    cruises: Annotated[list[str], BeforeValidator(as_names)] = []
    box: Box | None = None


class FusionRules(Section):
    """Which parts of the fusion may run."""

    inpainting: bool = True
    sslmf: bool = True
    crossovers: bool = True
