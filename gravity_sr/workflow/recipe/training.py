"""The `training` section."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from gravity_sr.sdrl.settings import PATCH_SIZES, PRESETS, Settings
from gravity_sr.workflow.recipe.section import Heads, Lower, Section, Share

RETIRED = ("dense_width", "seafloor_width", "dense_steps")
PAPER_ONLY = ("width", "blocks", "enlarge_first")
Preset = Annotated[
    Literal["tuned", "paper"],
    BeforeValidator(lambda name: "tuned" if name == "cpu" else name),
    Lower,
]


class Training(Section):
    """A preset of SDRL, and changes to it."""

    enabled: bool = True
    preset: Preset = "tuned"
    supervised: bool = False
    processes: PositiveInt | None = None
    patch_sizes: Annotated[list[int], Field(min_length=1)] | None = None

    width: Annotated[int, Field(gt=0, le=256)] | None = None
    blocks: Annotated[int, Field(gt=0, le=100)] | None = None
    attention_width: Heads | None = None
    dual_width: Annotated[int, Field(gt=0, le=256)] | None = None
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
    anchor: NonNegativeFloat | None = None

    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    batch: Annotated[int, Field(gt=0, le=4096)] | None = None
    learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat | None = None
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

    @model_validator(mode="before")
    @classmethod
    def _has_no_retired_key(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and (given := [key for key in RETIRED if key in keys]):
            raise ValueError(
                f"delete {' and '.join(given)}: the dense and seafloor branches are no longer "
                "trained, as training now tunes the packaged network. Stored models still open"
            )
        return keys

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        settings = self.settings
        if settings.tunes and (given := [k for k in PAPER_ONLY if getattr(self, k) is not None]):
            raise ValueError(
                f"delete {' and '.join(given)}, or add `preset: paper` to train the paper's "
                "network from scratch: the default tunes the packaged network, whose size is fixed"
            )
        if not set(settings.patch_sizes) <= set(PATCH_SIZES):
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
