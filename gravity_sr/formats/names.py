"""The usual names of columns, and the units written beside them."""

import re
from collections.abc import Sequence

from gravity_sr.errors import GravityError
from gravity_sr.formats.units import mgal_per_unit

_DEGREES = r"(dd|dec|decimal)?(deg(rees?)?)?(e|n|w|s|east|north|west|south)?(wgs84|180|360)?"
_FREE_AIR = r"(faa|fa|faga|freeair|fagrav)"
_NOT_THE_ANOMALY = r"corr$|correction|err|sigma|std|unc|qual|flag|qc|sat|model|egm|resid|diff"

PATTERNS = {
    "lon": (rf"(ship|gps|nav|dec|decimal)?(lon|long|lng|longitude){_DEGREES}", rf"x{_DEGREES}"),
    "lat": (rf"(ship|gps|nav|dec|decimal)?(lat|latitude){_DEGREES}", rf"y{_DEGREES}"),
    "gravity": (
        rf"(gra|grav|gravity)?{_FREE_AIR}(grav|gravity)?(anom|anomaly)?|finalmedianfilteredgrav",
        rf"(?!.*({_NOT_THE_ANOMALY})).*(faa|freeair).*",
        r"(g|grav|gravity)(anom|anomaly)|dg",
        r"anom|anomaly",
        r"g|grav|gravity|mgal",
    ),
    "time": (r"(iso|utc|gmt|unix|gps)?(datetime|time|timestamp|epoch)(utc|gmt|iso|z)?|utc|gmt",),
    "date": (r"(utc|gmt)?date(utc|gmt)?",),
    "cruise": (r"(cruise|survey)(id|name)?",),
    "quality": (r"graqualco|navqualco|gqc|nqc",),
    "invalid": (r"dnv(flag)?|datanotvalid(flag)?",),
}
"""For each role, patterns from the surest name to the vaguest."""


def split_units(name: str) -> tuple[str, str]:
    """Split "Free-air (0.1 mGal)" or "faa_mgal" into a bare lower-case name and its units."""
    bracketed = re.findall(r"[\[(]([^\])]*)[\])]", name)
    units = next(filter(mgal_per_unit, bracketed), bracketed[-1] if bracketed else "")
    name = re.sub(r"[\[(][^\])]*[\])]", "", name).strip()
    for gap in re.finditer(r"(?:[\s_,/]+in)?[\s_,/]+|(?<=\w)(?=m[gG]al)", name[:80]):
        if gap.start() and mgal_per_unit(name[gap.end() :]):
            name, units = name[: gap.start()], name[gap.end() :]
            break
    return re.sub(r"[^a-z0-9]", "", name.lower()), units


def matching(names: Sequence[str], role: str) -> list[int]:
    """Return the columns that fit the role's surest matching pattern."""
    bare = [split_units(name)[0] for name in names]
    for pattern in PATTERNS[role]:
        if found := [i for i, name in enumerate(bare) if re.fullmatch(pattern, name)]:
            return found
    return []


def find_column(source: str, names: Sequence[str], role: str) -> int | None:
    """Return the one column for the role, or None. Rivals for a position or gravity are refused."""
    found = matching(names, role)
    if len(found) > 1 and role in ("lon", "lat", "gravity"):
        rivals = " and ".join(f"{names[i]!r} (column {i + 1})" for i in found)
        raise GravityError(
            f"{source}: {rivals} could each be {role}; choose one with `{role}` in the recipe"
        )
    return found[0] if found else None
