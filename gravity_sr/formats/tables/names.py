"""What the name of a column says, read word by word: no role is guessed from part of a word."""

import re
from collections.abc import Sequence
from functools import lru_cache

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.tables.angle_names import angle_part
from gravity_sr.formats.tables.words import BRACKETS, bare, words
from gravity_sr.formats.units import find_units, is_other_quantity, mgal_per_unit

ZONES = r"ship|local|loc|lt|lst|[aecmph]k?[sd]t|a[ecw][sd]t|[cew]es?t|[bijk]st|nz[sd]t|sast|msk"
"""Words for a clock that is not on UTC."""

_WHEN = rf"(iso|utc|gmt|ut|unix|gps|obs|fix|dec|decimal|8601|z|stamp|{ZONES}|(utc|gmt)\d+)*"
_COUNT = r"hours?|hrs?|h|s|sec(ond)?s?|hhmm(ss)?|hms|ofday"
_LENGTH = r"(k?m|met(er|re)s|ft|feet|fathoms)?"
_SOUNDING = (
    rf"(corr|corrected)(water)?depth{_LENGTH}",
    rf"((water|sea(floor|bed)|bottom|bathy|cent(er|re)(beam)?|mb)?depth|bathy(metry)?){_LENGTH}",
)
PATTERNS = {
    "time": (
        r"(iso|utc|gmt|unix)?(datetime|time|timestamp|epoch)(utc|gmt|iso|z)|(utc|gmt)(date)?time",
        r"(iso|unix)?(datetime|time|timestamp|epoch)|utc|gmt",
        rf"{_WHEN}(datetime|time|clock|hhmm(ss)?|hourmin|[st]od|hours?|hrs?|sec(ond)?s"
        rf"|sec(ond)?s?(of|since|past|after)(day|midnight))({_WHEN}({_COUNT})?){{0,2}}",
    ),
    "date": (r"(utc|gmt)?date(utc|gmt)?|yyyymmdd", rf"{_WHEN}date{_WHEN}"),
    "cruise": (r"(cruise|survey)(id|name)?",),
    "quality": (r"graqualco|navqualco|gqc|nqc",),
    "invalid": (r"dnv(flag)?|datanotvalid(flag)?",),
    "zone": (r"tz|timezone|(utc|gmt|tz|timezone)offset(h|hours)?",),
    "sounding": _SOUNDING,
    "depth": (*_SOUNDING, rf"(elev(ation)?|topo(graphy)?|altitude|relief){_LENGTH}", f"z{_LENGTH}"),
    "codes": (r"tid|sid", r"z"),
    "units": (r"(faa|freeair|grav|gravity|anomaly)?(units?|scale|scalefactor|multiplier)",),
}
"""For each role, patterns from the surest name to the vaguest."""

_GRAVITY = (
    r"free ?air|faa|faga|\bfa(?=\b|anom|grav)|(?<=grav)fa\b|final median filtered grav",
    r"\b(g|grav|gravity) ?anom(aly)?|\bdg\b",
    r"\banom(aly)?",
    r"\b(g|grav|gravity)\b|^$",
)
_STAGES = {
    r"raw|unfilt(ered)?|unlevell?ed|unadjusted|uncorrected|orig(inal)?": -1,
    r"filt(er|ered)?|flt|smooth(ed)?|lp|lowpass|despiked|edited|clean(ed)?": 1,
    r"lev(el)?|levell?ed|lvl|adj(usted)?|corrected|xover|tied": 2,
    r"final|fin": 4,
}
_PLAIN = (
    r"gra|grav|gravity|gravimetric|anom|anomaly|anomalies|ship|shipborne|marine|sea|surface|in|of"
    r"|the|obs|observed|measured|value|values|data|median|mean|avg|proc|processed|calc|calculated"
    r"|(igf|grs|wgs|igsn|iag)\d*|(19)?(30|67|71|80|84)|v\d+|bgm\d?|kss\d*|dgs|lacoste|bell|meter"
    r"|\d+(s|sec|min|km|hz)|eotvos|gauss|gaussian"
)
_KNOWN = rf"({_PLAIN}|{'|'.join(_STAGES)})+|g|dg|z|[1-9]\d*"
_ANOTHER = (
    rf"({_PLAIN})*(correction|err|errors?|sigma|sd|std|stdev|stddev|unc|uncertainty|rms|accuracy"
    r"|qual|quality|flags?|qc|sat|satellite|sandwell|model|egm\d*|res|resid|residual|diff"
    r"|difference|bouguer|isostatic|grad|gradient|units?|scale|count|weight)"
)
_SCALING = r"x?(0+1?|0p\d+|10+|1?e\d+)x?|(10+th|tenth|hundredth|count)s?|scaled|deci|centi|cu|si"
_NO_UNITS = r"1|unknown|none|unitless|dimensionless|user z unit|n a|na|z"


def _own_words(name: str) -> str:
    """Return the words of a name that are neither its units nor in brackets."""
    before, _, after = find_units(re.sub(BRACKETS, " ", name))
    return " ".join(words(f"{before} {after}"))


@lru_cache(4096)
def _as_gravity(name: str) -> tuple[int, list[str]] | None:
    """Return how vague a name for the anomaly is, from 0, and its other words; None if not one."""
    text = _own_words(name)
    if re.search(r"(?i)[\[(]\s*(complete |simple )?(bouguer|isostatic|error|uncertainty)", name):
        return None
    for vagueness, core in enumerate(_GRAVITY):
        if not re.search(core, text) or not (text or find_units(name)[1]):
            continue
        rest = re.sub(core, " ", text).split()
        # "Free-air corr" is the correction for height, but "FAA corr" may be a corrected anomaly.
        correction = {"cor", "corr"} & set(rest) and not re.search("faa|anom", text)
        if correction or any(re.fullmatch(_ANOTHER, word) for word in rest):
            return None
        if not vagueness or all(re.fullmatch(_KNOWN, word) for word in rest):
            return vagueness, rest
    return None


def matching(names: Sequence[str], role: str) -> list[int]:
    """Return the columns that have the role's surest kind of name."""
    ranks: list[int | None]
    if role == "gravity":
        ranks = [found and found[0] for found in map(_as_gravity, names)]
    elif role in ("lon", "lat"):
        parts = [angle_part(name, role) for name in names]
        ranks = [{"degrees": 0, "axis": 1}.get(part) for part in parts]
        for index in range(2, len(names)):  # After lat_d and lat_m, lat_s is not "south".
            if parts[index - 1] == "minutes" and bare(names[index]).endswith("s"):
                ranks[index] = None
    else:
        ranks = [_rank(name, role) for name in names]
    surest = min((rank for rank in ranks if rank is not None), default=-1)
    return [index for index, rank in enumerate(ranks) if rank == surest]


def may_hold_gravity(names: Sequence[str]) -> bool:
    """Tell whether a column is named like an anomaly, or just z or value."""
    return bool(matching(names, "gravity") or {"z", "value"} & set(map(bare, names)))


def _rank(name: str, role: str) -> int | None:
    text = bare(name)[:40]
    return next((i for i, p in enumerate(PATTERNS[role]) if re.fullmatch(p, text)), None)


def _stage(name: str) -> int | None:
    """Return how far an anomaly's name says it was processed; None if a word leaves that open."""
    _, rest = _as_gravity(name) or (0, [])
    if not all(re.fullmatch(_KNOWN, word) and not word.isdigit() for word in rest):
        return None
    said = [*rest, *words(" ".join(re.findall(BRACKETS, name)))]
    return sum(
        step
        for pattern, step in _STAGES.items()
        if any(re.fullmatch(rf"({_PLAIN})*({pattern})({_PLAIN})*", word) for word in said)
    )


def find_column(source: str, names: Sequence[str], role: str) -> int | None:
    """Return the one column for the role, or None. Rivals for a position or gravity are refused.

    Of an anomaly at several stages, such as raw, filtered and levelled, the last is taken.
    """
    found = matching(names, role)
    if role == "gravity" and len(found) > 1:
        stages = [stage for index in found if (stage := _stage(names[index])) is not None]
        if len(stages) == len(found):
            found = [i for i, stage in zip(found, stages, strict=True) if stage == max(stages)]
    if len(found) > 1 and role in ("lon", "lat", "gravity"):
        rivals = " and ".join(f"{names[i]!r} (column {i + 1})" for i in found)
        raise GravityError(
            f"{source}: {rivals} could each be {role}; choose one with `{role}` in the recipe"
        )
    return found[0] if found else None


def stated_scale(source: str, name: str, units: str = "", chosen: bool = False) -> float | None:
    """Return the factor to mGal that a name and its `units` state; None if they state none.

    A word that is not understood is refused, as it may be a unit. That is waived once a unit is
    found, or for a name that is `chosen` (by the user, or as free text), unless it is a multiplier.
    """
    units = "" if re.fullmatch(_NO_UNITS, " ".join(words(units))) else units
    asides = [aside[1:-1] for aside in re.findall(BRACKETS, name)]
    scales, unknown, doubtful = set(), [], []
    for text, is_name in (
        (re.sub(BRACKETS, " ", name), True),
        *((a, False) for a in [*asides, units]),
    ):
        if not is_name and is_other_quantity(text):
            raise NoGravityError(
                f"{source}: no gravity: its values are in {text!r}, which is not a unit of gravity"
            )
        before, found, after = find_units(text)
        scales |= {
            round(scale, 12)
            for part in (found, find_units(after)[1])
            if (scale := mgal_per_unit(part))
        }
        rest = re.sub(_GRAVITY[0], " ", " ".join(words(f"{before} {after}"))).split()
        unknown += [word for word in rest if re.fullmatch(_SCALING, word)]
        if text == units or not chosen:
            doubtful += [word for word in rest if not re.fullmatch(rf"{_KNOWN}|corr?", word)]
    label = f"{name} {units}".strip()
    if unknown := unknown or ([] if scales else doubtful):
        cause = f"{unknown[0]!r} in {label!r} is not understood, and may be a unit or a multiplier"
    elif len(scales) > 1:
        cause = f"{label!r} gives two different units"
    else:
        return scales.pop() if scales else None
    raise GravityError(f"{source}: {cause}; set `units` in the recipe, such as `units: mGal`")
