"""The sizes and weights of SDRL, and its two presets."""

from dataclasses import dataclass, is_dataclass, replace
from typing import Any, Literal, Self

SCALE = 4
"""15″ cells along one side of a 1′ cell."""

MARGIN = 16
"""1′ cells of context on each side of a patch."""

PATCH_SIZES = (12, 20, 24, 40, 60)

RASTER, RASTER_MARGIN = 128, 24
"""The U-Net is tuned on rasters as large as it was pretrained on, in 1′ cells. The labels that
count lie as far from their edges as the values that the prior keeps."""


@dataclass(frozen=True)
class Architecture:
    """The sizes of the paper's network and of the dual. It predicts `window` 1′ cells square."""

    width: int = 8
    blocks: int = 1
    attention_width: int = 8
    dual_width: int = 8
    enlarge_first: bool = False
    window: int = 40


@dataclass(frozen=True)
class Curation:
    """Limits on SSIM and RMSE between ship and satellite, on patches scaled to [0, 1]."""

    ssim_min: float = 0.2
    ssim_max: float = 1.0
    rmse_max: float = 0.4


@dataclass(frozen=True)
class Objective:
    """Equations 3 and 5: `cycle` is λ, `dual` is μ, `consistency` is σ.

    `pixel` is "l1" on patches scaled to [0, 1], as published, or "huber" in mGal. `anchor`
    weighs the distance from the untrained primary's correction.
    """

    pixel: Literal["l1", "huber"] = "huber"
    alpha: float = 0.1
    alpha_min: float = 0.02
    alpha_max: float = 0.3
    primary: float = 1.0
    cycle: float = 0.01
    dual: float = 0.04
    consistency: float = 0.01
    anchor: float = 0.6

    @property
    def supervised(self) -> bool:
        """Whether the dual network and the unlabelled patches go unused (equation 2)."""
        return not (self.cycle or self.dual or self.consistency)


@dataclass(frozen=True)
class Schedule:
    """How long to train. Small data sets stop after `epochs`, before reaching `steps`."""

    steps: int = 300
    epochs: int = 2
    batch: int = 4
    learning_rate: float = 3e-4
    weight_decay: float = 0.0
    validations: int = 2
    seed: int = 0


@dataclass(frozen=True)
class Settings:
    """Everything that determines a trained model, given its labels."""

    preset: Literal["tuned", "paper"] = "tuned"
    patch_sizes: tuple[int, ...] = (40,)
    architecture: Architecture = Architecture()
    curation: Curation = Curation()
    objective: Objective = Objective()
    schedule: Schedule = Schedule()

    @property
    def tunes(self) -> bool:
        """Whether the primary is the packaged U-Net, and not the paper's network."""
        return self.preset == "tuned"

    def changed(self, changes: dict[str, Any]) -> Self:
        """Return these settings with some replaced; a nested dict changes part of a section."""
        values: dict[str, Any] = {
            name: replace(part, **value) if is_dataclass(part := getattr(self, name)) else value  # type: ignore[type-var]
            for name, value in changes.items()
        }
        sizes = tuple(values.pop("patch_sizes", self.patch_sizes))
        return replace(self, patch_sizes=sizes, **values)


PRESETS = {
    "tuned": Settings(),
    "paper": Settings(
        "paper",
        (24, 40),
        Architecture(16, 30, 16, 16, enlarge_first=True),
        Curation(0.2, 0.9, 0.4),
        Objective("l1", 0.9, 0.05, 0.95, cycle=0.1, dual=0.4, consistency=0.1, anchor=0.0),
        Schedule(200_000, 200, 32, 1e-4, 0.0, validations=100),
    ),
}
