"""What the titles and comments above a table say about its units, signs and codes."""

import re

from gravity_sr.errors import GravityError
from gravity_sr.formats.tables.angle_names import legend_sense
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.units import find_units, mgal_per_unit

_ABOUT_ERRORS = r"(?i)accura|precis|resolu|error|rms|uncert|noise|drift|round|field_unit"
_MISSING = (
    r"(?i)(?:missing|no[ _-]?data|null|dummy|fill)[ _]?(?:values?|data|code)?"
    r"\s*(?:[:=]|is|are)?\s*(-?\d+\.?\d*)(?![\w%]| [a-z])"
)


def remarked_scale(sheet: Sheet) -> float | None:
    """Return the factor to mGal of a remark such as "Free-air anomaly in µm/s²", if any."""
    stated: dict[float, str] = {}
    for remark in sheet.remarks:
        before, units, _ = find_units(remark)
        if (
            (scale := mgal_per_unit(units))
            and re.search(r"(?i)unit|faa|free.?air|anomal|grav|values", remark)
            and not re.search(r"\d\s*$", before)
            and not re.search(_ABOUT_ERRORS, remark)
        ):
            stated[scale] = remark
    if set(stated) <= {1.0}:
        return None
    scale, remark = next(item for item in stated.items() if item[0] != 1)
    if len(stated) > 1 or not re.search(r"(?i)unit|faa|free.?air|anomal|values", remark):
        raise GravityError(
            f"{sheet.source}: the remark {remark[:80]!r} names a unit that may be the anomaly's; "
            "set `units` in the recipe"
        )
    return scale


def remarked_codes(sheet: Sheet) -> list[float]:
    """Return the codes in remarks such as "missing value: -99.9"."""
    remarks = (remark for remark in sheet.remarks if "field_missing" not in remark)
    return [float(code) for remark in remarks for code in re.findall(_MISSING, remark)]


def remarked_reversal(sheet: Sheet, role: str) -> bool:
    """Tell whether a remark says that west, or south, is positive."""
    side = "west" if role == "lon" else "south"
    phrases = (phrase for remark in sheet.remarks for phrase in re.split("[,;.]", remark.lower()))
    return any(
        side in phrase and "positive" in phrase and legend_sense(phrase, role) == -1
        for phrase in phrases
    )


def names_latitude_first(sheet: Sheet) -> str:
    """Return the remarks that list the latitude before the longitude; empty if none does."""
    pattern = r"(?i)(?<![a-z])lat(itude)?(?![a-z])\D*(?<![a-z])lon(g|gitude)?(?![a-z])"
    listing = "\n".join(re.sub(r"^\W*(col\w*|field)?\W*\d+\W", "", r) for r in sheet.remarks)
    return found[0] if (found := re.search(pattern, listing)) else ""
