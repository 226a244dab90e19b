"""Units of gravity, as people spell them."""

import re
import unicodedata

from gravity_sr.formats.base import NoGravityError

_PER_S2 = r"(/s(ec)?2|/s/s|s(ec)?-?2)"
_MGAL_PER_UNIT = {
    r"m(illi)?gals?": 1.0,
    r"(u|micro)gals?": 1e-3,
    r"gals?|cm" + _PER_S2: 1e3,
    r"gu|gravityunits?|(um|micromet(er|re)s?)" + _PER_S2: 0.1,
    r"nm" + _PER_S2: 1e-4,
    r"mm" + _PER_S2: 100.0,
    r"m" + _PER_S2: 1e5,
}
_OTHER_QUANTITY = r"k?m|(kilo)?met(er|re)s?|ft|feet|fathoms?|e|e.tv.s|nt|(u|micro-?)rad(ians?)?"


def _plain(units: str) -> str:
    text = unicodedata.normalize("NFKC", units).lower().replace("−", "-").replace(",", ".")
    # A legacy encoding leaves the replacement character in place of µ and ².
    text = re.sub("μ|\ufffd(?=m|g)", "u", text).replace("s\ufffd", "s2")
    text = re.sub(r"(?<=[a-z])\.(?!\d)|[\s^*_·×()\[\]]", "", text.replace("10^-", "1e-"))
    return re.sub(r"^(tenths?(ofa?)?|1/10|deci)", "0.1", text)


def mgal_per_unit(units: str) -> float | None:
    """Return the mGal in one unit such as "0.1 mGal" or "µm/s²"; None if it is not gravity."""
    number, name = re.findall(r"^(\d*\.?\d+(?:e-?\d+)?)?x?(.*)", _plain(units))[0]
    for pattern, factor in _MGAL_PER_UNIT.items():
        if re.fullmatch(pattern, name):
            return factor * float(number or 1)
        if not number and (times := re.fullmatch(rf"(?:{pattern})x?(?P<by>10+)", name)):
            return factor / float(times["by"])
    return None


def declared_scale(source: str, units: str) -> float:
    """Return the factor to mGal for a file's own label. A label that says nothing means mGal."""
    if re.fullmatch(_OTHER_QUANTITY, _plain(units)):
        raise NoGravityError(
            f"{source}: no gravity: its values are in {units!r}, which is not a unit of gravity"
        )
    return mgal_per_unit(units) or 1.0
