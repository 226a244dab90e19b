"""What a recipe may say. docs/recipes.md is the reference."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PlainSerializer,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from gravity_sr.errors import GravityError
from gravity_sr.formats.layout import TableLayout
from gravity_sr.geometry import Region
from gravity_sr.sdrl.settings import PRESETS, Settings


def parse_region(value: Any) -> Region:
    """Accept [W, E, S, N] or GMT's W/E/S/N."""
    if isinstance(value, Region):
        return value
    try:
        parts = value.removeprefix("-R").split("/") if isinstance(value, str) else value
        west, east, south, north = (float(str(part).replace("−", "-")) for part in parts)
    except (TypeError, ValueError):
        raise GravityError(
            f"region {value!r}: expected four numbers with decimal points: west, east, south, north"
        ) from None
    return Region.from_bounds(west, east, south, north)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _as_names(value: Any) -> list[str]:
    return [str(name).lower() for name in _as_list(value)]


def _utc(value: Any) -> datetime:
    time = datetime.fromisoformat(str(value))
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _increasing(pair: tuple[Any, Any]) -> tuple[Any, Any]:
    if pair[0] >= pair[1]:
        raise ValueError("the start must come before the end")
    return pair


Box = Annotated[Region, PlainValidator(parse_region), PlainSerializer(lambda box: box.bounds)]
Time = Annotated[datetime, PlainValidator(_utc), PlainSerializer(str)]
Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Share = Annotated[float, Field(ge=0, le=1)]
Heads = Annotated[int, Field(gt=0, le=256, multiple_of=8)]


class Section(BaseModel):
    """Unknown keys are errors, and a key left empty takes its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_empty(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        return {k: v for k, v in keys.items() if v is not None or k not in cls.model_fields}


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


class Stretch(Section):
    """Readings within all of the limits given."""

    km: Annotated[tuple[float, float], AfterValidator(_increasing)] | None = None
    time: Annotated[tuple[Time, Time], AfterValidator(_increasing)] | None = None
    box: Box | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not (self.km or self.time or self.box):
            raise ValueError("give km, time or box")
        return self


class CruiseRules(Section):
    """What the user knows about one cruise."""

    exclude: Annotated[list[Stretch], BeforeValidator(_as_list)] = []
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

    cruises: Annotated[list[str], BeforeValidator(_as_names)] = []
    box: Box | None = None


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


class FusionRules(Section):
    """Which parts of the fusion may run."""

    inpainting: bool = True
    sslmf: bool = True
    crossovers: bool = True


class Recipe(Section):
    """One run. Paths are relative to `folder`, which is where the recipe's file lies."""

    region: Box | None = None
    satellite: str = "ssv32.1"
    reference: str = "egm2008"
    ships: Annotated[list[Ships], BeforeValidator(_as_list)] = []
    model: str | None = None
    transfer: bool = False
    output: str = "out"
    title: str = ""
    truth: str | None = None
    catalogs: Annotated[list[str], BeforeValidator(_as_list)] = []
    cleaning: CleaningRules = CleaningRules()
    cruises: dict[Annotated[str, Lower], CruiseRules] = {}
    holdout: Holdout = Holdout()
    training: Training = Training()
    fusion: FusionRules = FusionRules()
    tile_degrees: int = 5
    workers: Annotated[int, Field(gt=0, le=1024)] | None = None
    scheduler: str | None = None
    folder: Path = Path()

    @field_validator("satellite", "reference", "model", "output", "truth", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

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
