"""The kinds of value that all parts of a recipe share."""

from collections.abc import Iterator, Set
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from gravity_sr.errors import GravityError
from gravity_sr.geometry import Region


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


def as_list(value: Any) -> Any:
    """Take one item for a list of one, and an empty key for a list of none."""
    if isinstance(value, Iterator | Set):
        return list(value) if isinstance(value, Iterator) else sorted(value, key=str)
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def as_names(value: Any) -> list[str]:
    """Return a list of names in lower case."""
    return [str(name).lower() for name in as_list(value)]


def _utc(value: Any) -> datetime:
    time = datetime.fromisoformat(str(value))
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def increasing(pair: tuple[Any, Any]) -> tuple[Any, Any]:
    """Refuse a range that runs backwards."""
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
