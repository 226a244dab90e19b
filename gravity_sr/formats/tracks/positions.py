"""Longitudes and latitudes as people write them, turned into degrees east and north."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import is_fill
from gravity_sr.formats.tables.angle_names import AngleLabel, angle_label, angle_part, mentions
from gravity_sr.formats.tables.remarks import remarked_reversal
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.tables.text import ABSENT, NUMBER, Fields, matches

LETTERS = {"lon": "(?i:[EW]|east|west)", "lat": "(?i:[NS]|north|south)"}
_NOUNS = {"lon": "longitude", "lat": "latitude"}
_DECIMAL = r"\d+(?:[.,]\d+)?"
_ANGLE = (
    rf"(?i)^[NSEW]?\s*[-+−]?(?P<degrees>{_DECIMAL})[\s°º˚:d]*"
    rf"(?:(?P<minutes>{_DECIMAL})[\s'′’:]*)?(?:(?P<seconds>{_DECIMAL})[\s\"″”'’]*)?[NSEW]?$"
)
_NEGATIVE = r"(?i)[-−].*|.*[SW].*"


@dataclass(frozen=True)
class Angle:
    """The columns that make up one coordinate, numbered from 0. `chosen` is by the recipe."""

    role: str
    degrees: int
    chosen: bool = False
    minutes: int | None = None
    seconds: int | None = None
    letters: int | None = None

    @property
    def columns(self) -> set[int]:
        """All of them."""
        return {
            i for i in (self.degrees, self.minutes, self.seconds, self.letters) if i is not None
        }


def find_angle(sheet: Sheet, sample: Fields, role: str, index: int, chosen: bool) -> Angle:
    """Return a column of degrees with the minutes, seconds and hemisphere that belong to it."""
    width = max(min(int(sample.counts.max()), 200), len(sheet.names))
    parts = [angle_part(sheet.label(i), role) for i in range(width)]

    def part(kind: str, previous: int | None) -> int | None:
        if previous is None:
            return None
        follows = parts[previous + 1 : previous + 2] == [f"loose {kind}"] or (
            kind == "seconds" and parts[previous + 1 : previous + 2] == ["degrees"]
        )
        return previous + 1 if follows else parts.index(kind) if kind in parts else None

    whole = matches(sample.column(index), rf"[-+−]?\d+([.,]0*)?°?[NSEW]?|{ABSENT}").all()
    minutes = part("minutes", index if whole else None)
    seconds = part("seconds", minutes)
    last = max(Angle(role, index, chosen, minutes, seconds).columns)
    lettered = [i for i in range(width) if _holds_letters(sample, i, role)]
    own = [
        i
        for i in lettered
        if parts[i] in ("letters", "degrees")
        or re.fullmatch(r"(?i)\W*(n\W*s|e\W*w|w\W*e|s\W*n)\W*", sheet.label(i))
        or (i in (last + 1, index - 1) and (parts[i] == "loose letters" or not sheet.label(i)))
    ]
    signed = matches(sample.column(index), _NEGATIVE).any()
    strays = [i for i in lettered if matches(sample.column(i), "(?i)[SW].*").any()]
    strays = [i for i in strays if not own and not signed]
    strays += [i for i, name in enumerate(parts) if name == "letters" and i not in lettered]
    if not (own or signed):
        hints = rf"(?i)quadrant|octant|hem\w*|{'e/?w' if role == 'lon' else 'n/?s'}"
        strays += [
            i
            for i, name in enumerate(sheet.names)
            if re.fullmatch(hints, name) and not _is_lettered(sample, i)
        ]
    if whole and minutes is None:
        strays += [i for i, name in enumerate(sheet.names) if mentions(name, role) and not parts[i]]
        strays += [index + 1] * _could_be_minutes(sample, index)
    if strays and not chosen:
        raise GravityError(
            f"{sheet.source}: column {strays[0] + 1} {sheet.label(strays[0])!r} may be part of the "
            f"{_NOUNS[role]}; if it is, name it {role}_min or {role}_hem (of letters), and if not, "
            f"name the {_NOUNS[role]} with `{role}` in the recipe"
        )
    return Angle(role, index, chosen, minutes, seconds, own[0] if own else None)


def _holds_letters(sample: Fields, index: int, role: str) -> bool:
    column = sample.column(index)
    present = ~matches(column, ABSENT)
    return bool(present.any() and matches(column, LETTERS[role])[present].mean() > 0.5)


def _is_lettered(sample: Fields, index: int) -> bool:
    return any(_holds_letters(sample, index, role) for role in LETTERS)


def _could_be_minutes(sample: Fields, degrees: int) -> bool:
    """Tell whether whole degrees that hardly change are followed by fractions from 0 to 60."""
    column = sample.column(degrees + 1)
    return bool(
        len(pc.unique(sample.column(degrees))) < len(sample) / 10
        and matches(column, r"[0-5]?\d([.,]\d*)?").all()
        and len(pc.unique(column)) > len(sample) / 2
        and matches(column, r".*[.,]\d\d.*").any()
    )


def read_positions(sheet: Sheet, lon: Angle, lat: Angle) -> tuple[np.ndarray, np.ndarray]:
    """Return longitudes and latitudes in degrees; NaN where a fix is missing."""
    fields, east, north = sheet.fields, _degrees(sheet, lon), _degrees(sheet, lat)
    drop_lost_fixes(east, north)
    if np.mean(np.abs(north) > 90) > 0.05 and not (np.abs(east) > 90).any():
        cause = "is beyond 90°: longitude and latitude look swapped (see `lon` and `lat`)"
    else:
        cause = "is out of range; positions must be in degrees"
    for angle, bad in ((lat, np.abs(north) > 90), (lon, np.abs(east) > 540)):
        if bad.any():
            fields.refuse_value(fields.column(angle.degrees), bad, _NOUNS[angle.role], cause)
    return east, north


def drop_lost_fixes(lon: np.ndarray, lat: np.ndarray) -> None:
    """Put NaN in place of codes for "missing", and of the 0, 0 of a receiver without a fix."""
    origin = (lon == 0) & (lat == 0)
    if origin.any() and not (np.hypot((lon + 180) % 360 - 180, lat)[~origin] < 2).any():
        lon[origin] = np.nan
    filled = is_fill(lat)
    if filled.sum() >= np.count_nonzero(np.abs(lat) > 90):
        lat[filled] = np.nan
    lon[is_fill(lon) & (np.abs(lon) > 360)] = np.nan


def checked_label(source: str, text: str, role: str, chosen: bool) -> AngleLabel:
    """Read a coordinate's name and units, refusing an unknown word unless the recipe chose it."""
    label = angle_label(text, role)
    if label.unknown and not chosen:
        raise GravityError(
            f"{source}: {label.unknown!r} in {text!r} is not understood, and could change the "
            f"{_NOUNS[role]}; if it is in WGS84 degrees, name it with `{role}` in the recipe"
        )
    return label


def with_sense(source: str, degrees: np.ndarray, text: str, label: AngleLabel) -> np.ndarray:
    """Return the degrees counted east or north, under a name such as "Lon (°W)" or "Lon (+W)"."""
    known = degrees[np.abs(degrees) <= 360]
    if label.hemisphere and (known < 0).any() and (known > 0).any():
        raise GravityError(
            f"{source}: {text!r} has values of both signs, so it is unclear which way they count; "
            "put a legend such as (+W) or (+E) in its name"
        )
    return -degrees if label.reversed or (label.hemisphere and not (known < 0).any()) else degrees


def _degrees(sheet: Sheet, angle: Angle) -> np.ndarray:
    fields, noun, text = sheet.fields, _NOUNS[angle.role], sheet.label(angle.degrees)
    column = fields.column(angle.degrees)
    label = checked_label(sheet.source, text, angle.role, angle.chosen)
    sides = "EW" if angle.role == "lon" else "NS"
    lettered = rf"(?i)[{sides}]\s*\d.*|.*[\d\s'′’\"″”°][{sides}]"
    has_letters = bool(matches(column[:200], lettered).mean() >= 0.5)
    marked = r".*\d\s*[°º˚].*|[-+−]?\d+(:| +)\d.*|-?\d+\.\d\d\.\d\d.*"
    if has_letters or matches(column[:200], marked).mean() >= 0.5:
        dotted = pc.replace_substring_regex(column, r"^(-?\d+)\.(\d\d)\.(\d\d)", r"\1:\2:\3")
        parts = pc.extract_regex(dotted, _ANGLE)
        unread = np.asarray(parts.is_null()) & ~matches(column, ABSENT)
        unread |= matches(column, "(?i).*[NS].*" if sides == "EW" else "(?i).*[EW].*") & np.asarray(
            parts.is_valid()
        )
        fields.refuse_value(column, unread, noun, "is not an angle")
        size, minutes, seconds = (fields.parse(p.fill_null(""), noun) for p in parts.flatten())
        negative = matches(column, _NEGATIVE)
    else:
        size = fields.parse(column, noun)
        size, negative, minutes, seconds = (
            np.abs(size),
            np.signbit(size),
            np.nan * size,
            np.nan * size,
        )
        if label.form == "parts" and angle.minutes is None:
            cause = f"is one number, but {text!r} says that it has parts; write it as 47:30:15"
            fields.refuse_value(column, matches(column, NUMBER), noun, cause)
    has_letters |= angle.letters is not None
    nmea = rf"[NSEW]?\s*\d{{{5 if sides == 'EW' else 4}}}[.,]\d+\s*[NSEW]?|"
    if label.form == "ddmmss":
        size, minutes, seconds = size // 10000, size // 100 % 100, size % 100
    elif label.form == "ddmm" or (has_letters and matches(column, nmea).all()):
        size, minutes = size // 100, size % 100
    elif label.form == "radians":
        size = np.degrees(size)
    if angle.minutes is not None:
        minutes = fields.numbers(angle.minutes, f"minutes of {noun}")
        size[np.isnan(minutes)] = np.nan
        if angle.seconds is not None:
            seconds = fields.numbers(angle.seconds, f"seconds of {noun}")
        negative |= (minutes < 0) | (seconds < 0)
        lost = (size[1:] + size[:-1] == 1) & (negative[1:] != negative[:-1])
        cause = "is next to -1° or 1° of the other sign; has a zero lost its minus sign?"
        fields.refuse_value(column, np.r_[False, lost], noun, cause)
    minutes, seconds = np.abs(np.nan_to_num(minutes)), np.abs(np.nan_to_num(seconds))
    fields.refuse_value(
        column, (minutes > 60) | (seconds > 60), noun, "has over 60 minutes or seconds"
    )
    size = size + minutes / 60 + seconds / 3600
    if angle.letters is not None:
        letters = fields.column(angle.letters)
        unread = ~matches(letters, LETTERS[angle.role]) & (size <= 360)
        fields.refuse_value(letters, unread, "hemisphere", f"is not {sides[0]} or {sides[1]}")
        back = matches(letters, "(?i)[SW].*")
        fields.refuse_value(
            column,
            negative & ~back & (size > 0) & ~is_fill(size),
            noun,
            "contradicts its hemisphere",
        )
        negative = back
    degrees = np.where(negative, -size, size)
    if has_letters:
        return degrees
    if remarked_reversal(sheet, angle.role):
        label = AngleLabel(reversed=True)
    return with_sense(sheet.source, degrees, text, label)
