"""The `training` section."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from gravity_sr.sdrl.settings import PRESETS, Settings
from gravity_sr.workflow.recipe.section import Heads, Lower, Section, Share


class Training(Section):
    """A preset of SDRL, and changes to it."""

    enabled: bool = True
    preset: Annotated[Literal["cpu", "paper"], Lower] = "cpu"
    supervised: bool = False
    processes: PositiveInt | None = None
    patch_sizes: Annotated[list[int], Field(min_length=1)] | None = None

    width: Annotated[int, Field(gt=0, le=256)] | None = None
    blocks: Annotated[int, Field(gt=0, le=100)] | None = None
    attention_width: Heads | None = None
    dual_width: Annotated[int, Field(gt=0, le=256)] | None = None
    dense_width: Annotated[int, Field(ge=0, le=4096)] | None = None
    seafloor_width: Annotated[int, Field(ge=0, le=512, multiple_of=2)] | None = None
    enlarge_first: bool | None = None

    ssim_min: Annotated[float, Field(ge=-1, le=1)] | None = None
    ssim_max: Annotated[float, Field(ge=-1, le=1)] | None = None
    rmse_max: PositiveFloat | None = None

    pixel: Annotated[Literal["l1", "huber"], Lower] | None = None
    alpha: Share | None = None
    alpha_min: Share | None = None
    alpha_max: Share | None = None
    primary: NonNegativeFloat | None = None
    cycle: NonNegativeFloat | None = None
    dual: NonNegativeFloat | None = None
    consistency: NonNegativeFloat | None = None

    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    batch: Annotated[int, Field(gt=0, le=4096)] | None = None
    learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat | None = None
    dense_steps: NonNegativeInt | None = None
    validations: PositiveInt | None = None
    seed: NonNegativeInt | None = None

    @property
    def settings(self) -> Settings:
        """The preset with the changes."""
        preset, given = PRESETS[self.preset], self.model_dump(exclude_none=True)
        sizes = sorted(set(self.patch_sizes or preset.patch_sizes))
        given["window"] = sizes[-1]
        if self.supervised:
            given |= {"cycle": 0.0, "dual": 0.0, "consistency": 0.0}
        changes = {
            name: {key: given[key] for key in vars(getattr(preset, name)) if key in given}
            for name in ("architecture", "curation", "objective", "schedule")
        }
        return preset.changed(changes | {"patch_sizes": sizes})

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        settings = self.settings
        if not set(settings.patch_sizes) <= {12, 20, 24, 40, 60}:
            raise ValueError("patch_sizes must be among 12, 20, 24, 40 and 60")
        objective = settings.objective
        if not objective.alpha_min <= objective.alpha <= objective.alpha_max:
            raise ValueError(
                f"alpha ({objective.alpha}) must lie from alpha_min ({objective.alpha_min}) to "
                f"alpha_max ({objective.alpha_max})"
            )
        if settings.curation.ssim_min >= settings.curation.ssim_max:
            raise ValueError("ssim_min must be less than ssim_max")
        return self
