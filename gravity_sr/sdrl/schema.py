"""What a model's card must hold: every key that a run or its report uses, with its type."""

from typing import Annotated, Generic, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from gravity_sr.sdrl.settings import PATCH_SIZES

Width = Annotated[int, Field(gt=0, le=256)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Sizes(_Part):
    width: Width
    blocks: Annotated[int, Field(gt=0, le=100)]
    attention_width: Annotated[Width, Field(multiple_of=8)]
    dual_width: Width
    enlarge_first: bool
    window: Literal[PATCH_SIZES]  # type: ignore[valid-type]


class _SizesOfFormat1(_Sizes):
    dense_width: Annotated[int, Field(ge=0, le=4096)]


class _SizesOfFormat2(_SizesOfFormat1):
    seafloor_width: Annotated[int, Field(ge=0, le=512, multiple_of=2)]


Sizes = TypeVar("Sizes")


class _Settings(_Part, Generic[Sizes]):
    architecture: Sizes


class _Errors(_Part):
    satellite_rms: NonNegativeFloat
    sdrl_rms: NonNegativeFloat
    readings: NonNegativeInt = 0


class _Choice(_Errors):
    readings: NonNegativeInt
    blocks: NonNegativeInt
    untrained_rms: NonNegativeFloat
    trained_rms: NonNegativeFloat
    kept: Literal["trained", "packaged", "satellite"]


class _Cruise(_Part):
    fingerprint: str
    bounds: Annotated[list[float], Field(min_length=4, max_length=4)]


class _PlacedCruise(_Cruise):
    cells: list[NonNegativeInt]


class _Row(_Part):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float]
    phase: str
    step: NonNegativeInt
    validation_rms: float


class _Curation(_Part):
    counts: dict[str, NonNegativeInt]
    ssim_range: Annotated[list[float], Field(min_length=2, max_length=2)]
    rmse_max: float
    ssim: list[float]
    rmse: list[float]
    kept: list[bool]

    @model_validator(mode="after")
    def _has_each_patch_thrice(self) -> Self:
        if not len(self.ssim) == len(self.rmse) == len(self.kept):
            raise ValueError("ssim, rmse and kept differ in length")
        return self


class _Card(_Part):
    weights_sha256: str
    preset: str
    satellite: str
    validation: _Errors
    cruises: dict[str, _Cruise]


class _Format1(_Card):
    """The first cards may lack the record of their training."""

    settings: _Settings[_SizesOfFormat1]
    mix: dict[str, float]
    parameters: NonNegativeInt | None = None
    simulated: bool = False
    diverged: list[str] = []
    history: list[_Row] = []
    curation: _Curation | None = None


class _Recorded(_Card):
    parameters: NonNegativeInt
    simulated: bool
    history: list[_Row]
    curation: _Curation


class _Format2(_Recorded):
    settings: _Settings[_SizesOfFormat2]
    mix: dict[str, float]
    diverged: list[str]


class _Product(_Part):
    cells: Annotated[list[int], Field(min_length=4, max_length=4)]
    step: PositiveInt
    spectrum: list[PositiveFloat]
    probes: str


class _Format3(_Recorded):
    product: _Product
    preset: Literal["tuned", "paper"]
    settings: _Settings[_Sizes]
    validation: _Choice
    cruises: dict[str, _PlacedCruise]  # type: ignore[assignment]
    diverged: bool


CARDS: dict[int, type[BaseModel]] = {1: _Format1, 2: _Format2, 3: _Format3}
"""By format version."""
