"""The sections that say how ships are cleaned, withheld and fused."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    field_serializer,
    field_validator,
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
    """What the user knows about one cruise. `exclude` is a list of stretches, or true for all."""

    exclude: Annotated[list[Stretch], BeforeValidator(as_list)] = []
    noise: PositiveFloat | None = None
    filters: bool | None = None
    readmit: bool | None = None
    level: bool | None = None
    drift: bool | None = None
    offset: float | None = None

    @field_validator("exclude", mode="wrap")
    @classmethod
    def _all_or_some(cls, value: Any, stretches: ValidatorFunctionWrapHandler) -> Any:
        return value if isinstance(value, bool) else stretches(value)

    @field_serializer("exclude", mode="wrap")
    def _as_written(self, value: Any, stretches: SerializerFunctionWrapHandler) -> Any:
        return value if isinstance(value, bool) else stretches(value)

    @model_validator(mode="after")
    def _has_one_level(self) -> Self:
        if self.offset is not None and (self.level is False or self.drift):
            raise ValueError("`offset` is all that is removed, so leave out `level` and `drift`")
        return self


class CleaningRules(Section):
    """Changes to `ships.rules.Rules`, for every cruise."""

    filters: bool | None = None
    window_sigmas: PositiveFloat | None = None
    reference_sigmas: PositiveFloat | None = None
    readmit: bool | None = None
    level: bool | None = None
    drift: bool | None = None
    drift_km: Annotated[float, Field(ge=5)] | None = None


class Holdout(Section):
    """Readings that only score the result."""

    cruises: Annotated[list[str], BeforeValidator(as_names)] = []
    box: Box | None = None


class FusionRules(Section):
    """Which parts of the fusion may run."""

    inpainting: bool = True
    sslmf: bool = True

    @model_validator(mode="before")
    @classmethod
    def _has_no_old_key(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and "crossovers" in keys:
            raise ValueError(
                "`crossovers` is gone, as levelling now always uses the crossings. Delete the "
                "key; to leave a cruise's level alone, set `level: false` for it under `cruises`"
            )
        return keys
