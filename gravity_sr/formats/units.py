"""Units of gravity and depth, as people spell them."""

import re
import unicodedata
from functools import lru_cache

_PER_S2 = r"(/s2|/s/s|s-?2)"
_MGAL_PER_UNIT = {
    r"mgals?|mgl": 1.0,
    r"ugals?": 1e-3,
    r"gals?|cm" + _PER_S2: 1e3,
    r"gu|gravityunits?|um" + _PER_S2: 0.1,
    r"nm" + _PER_S2: 1e-4,
    r"mm" + _PER_S2: 100.0,
    r"m" + _PER_S2: 1e5,
}
_SPELLED = {
    "μ|micro": "u",
    "milli": "m",
    "nano": "n",
    "centi(?=met)": "c",
    "met(er|re)s?": "m",
    "sec(ond)?s?": "s",
}
_PHRASES = {
    "per": "/",
    "ssquared?|squares|ssq": "s2",
    r"^(tenths?(ofa?)?|1/10(?!0)|deci)": "0.1",
    r"^(hundredths?(ofa?)?|1/100(?!0)|centi)": "0.01",
    r"^x?10-": "1e-",
}
_OTHER_QUANTITY = r"k?m|kilom|ft|feet|fathoms?|e|e.tv.s|nt|u?-?rad(ians?)?"
_METRES_PER_UNIT = {"m": 1.0, "km|kilom": 1e3, "ft|feet|foot": 0.3048, "fm|fathoms?": 1.8288}
_LONGEST_UNIT = 7


def _plain(units: str) -> str:
    text = unicodedata.normalize("NFKC", units).lower().replace("−", "-").replace(",", ".")
    for spelled, short in _SPELLED.items():
        text = re.sub(spelled, short, text)
    text = re.sub(r"(?<=[a-z2])\s*[*×]\s*(?=10)", "x", text)
    text = re.sub(r"(?<=[a-z])\.(?!\d)|(?<=[a-z])-(?=[a-z])|[\s^*_·×(){}\[\]]", "", text)
    for spelled, short in _PHRASES.items():
        text = re.sub(spelled, short, text)
    return text


def mgal_per_unit(units: str) -> float | None:
    """Return the mGal in one unit such as "0.1 mGal" or "µm/s²"; None if it is not gravity."""
    number, name = re.findall(r"^((?:0?\.\d+|[1-9]\d*\.?\d*)(?:e-?\d+)?)?x?(.*)", _plain(units))[0]
    for pattern, factor in _MGAL_PER_UNIT.items():
        if re.fullmatch(pattern, name):
            return factor * float(number or 1)
        if not number and (times := re.fullmatch(rf"(?:{pattern})[x/](?P<by>10+)", name)):
            return factor / float(times["by"])
    return None


def metres_per_unit(units: str) -> float | None:
    """Return the metres in one unit such as "km" or "0.1 m"; None if it is not a length."""
    number, name = re.findall(r"^(\d*\.?\d+)?(.*)", _plain(units))[0]
    found = (size for pattern, size in _METRES_PER_UNIT.items() if re.fullmatch(pattern, name))
    return next(found, 0) * float(number or 1) or None


def stated_metres(name: str, units: str = "") -> float | None:
    """Return the metres in the unit of a label such as "depth_km", "z [m]" or "elevation (m)"."""
    texts = [units, *re.findall(r"[\[(]([^\])]*)[\])]", f"{units} {name}")]
    return next(filter(None, map(metres_per_unit, [*texts, re.split("[_ ]", name)[-1]])), None)


def is_other_quantity(units: str) -> bool:
    """Tell whether these are the units of a depth, a gradient, a deflection or a magnetic field."""
    return bool(re.fullmatch(_OTHER_QUANTITY, _plain(units)))


@lru_cache(4096)
def find_units(text: str) -> tuple[str, str, str]:
    """Return what precedes the first unit of gravity in a text, the unit, and what follows.

    A number before the unit is part of it only if it is below 1: "faa_1980_mgal" is in mGal.
    """
    text = unicodedata.normalize("NFKC", text[:200])
    text = re.sub(
        r"(?i)(?<=[a-z]{2})(?=(?:[mμ]|micro|milli)gal)|(?<=faa)(?=u(?:gal|ms))", " ", text
    )
    if re.search(r"(?i)ga?l|s\W*2|g\.?u|unit|sec|s/s", text):
        pieces = list(re.finditer(r"\.?[^\W_]+", text))
        for at, first in enumerate(pieces):
            for last in pieces[at : at + _LONGEST_UNIT][::-1]:
                units = text[first.start() : last.end()]
                units = units if re.match(r"\.\d", units) else units.lstrip(".")
                if mgal_per_unit(units) and not re.match(
                    r"[1-9]\d*[\s_(\[]*[a-df-zμ]", _plain(units)
                ):
                    return text[: first.start()], units, text[last.end() :]
    return text, "", ""
