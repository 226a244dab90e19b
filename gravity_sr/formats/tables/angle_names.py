"""What a name says about a longitude or a latitude: its part, its unit and its sign."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gravity_sr.formats.tables.words import BRACKETS, words

_CORE = {"lon": "longitude|long|lon|lng", "lat": "latitude|lat"}
_AXIS = {"lon": "x", "lat": "y"}
_SIDES = {
    "lon": ("e|east(wards?)?", "w|west(wards?)?"),
    "lat": ("n|north(wards?)?", "s|south(wards?)?"),
}
_DEGREES = r"deg(ree)?s?|d+"
_PLAIN = (
    r"ship|vessel|d?gps|gnss|nav|pos|position|geo|geodetic|geographic|dec|decimal|deg(ree)?s?|dd"
    r"|wgs|84|180|360|corr|corrected|smooth(ed)?|filt(ered)?|final|raw"
)
_FRAMES = r"(gda|itrf|etrs)\d*|nad83|grs80|epsg|4326"
_LEGEND = r"positive|negative|pos|neg|ve|is|are|in|to|of|for|and|or|signed|[xy]"
_MINUTES, _SECONDS = r"(dec|decimal|arc)?min(ute)?s?|mn|m+", r"(dec|decimal|arc)?sec(ond)?s?|ss"
_LETTERS = r"hem|hemi|hemis|hemisphere|h|dir|direction|ref|sign|ind|indicator|ns|ew|we|sn|card"
_PACKED = {r"d+mm+": "ddmm", r"d+mmss+": "ddmmss"}
_RADIANS = r"rad(ian)?s?"


def _words(text: str) -> list[str]:
    for sign, word in (("[°º˚]", "deg"), ("[\"″]|''", "sec"), ("['′’]", "min")):
        text = re.sub(sign, f" {word} ", text)
    return words(text)


def _beside(name: str, role: str) -> list[str] | None:
    """Return the words of a name besides "longitude" or "latitude"; None if it has neither."""
    found = _words(name)
    for index, word in enumerate(found):
        if core := re.fullmatch(rf"(?:{_PLAIN})*(?:{_CORE[role]})(?:s|(?P<rest>.*))", word):
            return [*found[:index], *filter(None, [core["rest"]]), *found[index + 1 :]]
    return None


def mentions(name: str, role: str) -> bool:
    """Tell whether a name has "longitude" or "latitude" in it, whatever else it says."""
    return _beside(name, role) is not None


def _is_plain(word: str, role: str) -> bool:
    sides = "|".join(_SIDES[role])
    return bool(
        re.fullmatch(rf"({_PLAIN})+({sides})?|{sides}|d+|{_FRAMES}|{_LEGEND}|{_CORE[role]}", word)
    )


def _has(found: list[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in found)


@lru_cache(4096)
def angle_part(name: str, role: str) -> str:
    """Return what a column is of the role ("lon" or "lat"), going by its name.

    That is degrees, axis (x or y), minutes, seconds or letters; "loose minutes" and the like if
    the name does not say of which angle; or else "".
    """
    own, said = _beside(re.sub(BRACKETS, " ", name), role), _words(name)
    units = "|".join([_RADIANS, _MINUTES, _SECONDS, *_PACKED, "dms|ddm|dm|dmm"])
    if own is None:
        outer = _words(re.sub(BRACKETS, " ", name))
        if outer and re.fullmatch(rf"{_AXIS[role]}({_PLAIN})*", outer[0]):
            return "axis" if all(_is_plain(word, role) for word in outer[1:]) else ""
        loose = {"minutes": _MINUTES, "seconds": f"{_SECONDS}|s", "letters": _LETTERS}
        text = "".join(word for word in said if not word.isdigit())
        return next((f"loose {k}" for k, p in loose.items() if re.fullmatch(p, text)), "")
    if own == ["s"] and role == "lon":
        return "seconds"
    if _has(own, _LETTERS):
        return "letters"
    if not all(_is_plain(word, role) or re.fullmatch(units, word) for word in own):
        return ""
    rest = _beside(name, role) or []
    if not _has(rest, f"{_DEGREES}|{'|'.join(_PACKED)}") and "m" not in set(rest) - set(own):
        for part, pattern in (("minutes", _MINUTES), ("seconds", _SECONDS)):
            if _has(rest, pattern):
                return part
    return "degrees"


@dataclass(frozen=True)
class AngleLabel:
    """How the numbers under a name become degrees east or north.

    `form` is degrees, radians, ddmm, ddmmss, or parts (degrees and minutes, set apart somehow).
    `reversed` is for a legend such as "+W"; `hemisphere` for a bare "W" or "S".
    """

    form: str = "degrees"
    reversed: bool = False
    hemisphere: bool = False
    unknown: str = ""


def angle_label(label: str, role: str) -> AngleLabel:
    """Read a column's name together with its units."""
    label = re.sub(r"(?i)<\s*0|\bminus\b", " negative ", label)
    label = re.sub(r"(?i)>\s*0|\bplus\b", " positive ", label)
    label = re.sub(r"[-+±]?(0|90|180)°?\s*(\.\.+|-|–|to|/|,|:)\s*\+?(90|180|360)|±\d+", " ", label)
    found = _beside(label, role)
    found = [word for word in _words(label) if word != _AXIS[role]] if found is None else found
    found = [
        word
        for word in found
        if not re.fullmatch(rf"{_AXIS[role]}?({_PLAIN})+", word) or _has([word], _DEGREES)
    ]
    forms = {**_PACKED, _RADIANS: "radians", "dms|ddm|dm|dmm": "parts"}
    if _has(found, "|".join([_DEGREES, *_PACKED])):
        forms |= {f"{_MINUTES}|{_SECONDS}": "parts"}
    form = next((form for pattern, form in forms.items() if _has(found, pattern)), "degrees")
    unknown = [w for w in found if not _is_plain(w, role) and not _has([w], "|".join(forms))]
    sides = [word for word in found if not _has([word], _DEGREES)]
    forward, backward = (_has(sides, rf"(deg(ree)?s?)?({side})") for side in _SIDES[role])
    sense = legend_sense(label, role)
    if sense == 0:
        unknown.append("its signs")
    hemisphere = sense is None and backward and not forward
    return AngleLabel(form, sense == -1, hemisphere, "".join(unknown[:1]))


def legend_sense(text: str, role: str) -> int | None:
    """Return 1 for a legend such as "+N, -S", -1 for "west positive", None if there is none.

    It is 0 if the signs and the directions do not pair up.
    """
    text = text.lower().replace("−", "-").replace("_", " ")
    minus = r"-" if "+" in text else r"(?<![\w°])-(?=\w)|(?<=\w)-(?![\w\s])|-$"
    marks = re.findall(rf"\+|{minus}|\b(?:positive|negative|neg)\b", text)
    signs = [1 if mark in ("+", "positive") else -1 for mark in marks]
    forward, backward = _SIDES[role]
    named = (match[0] for match in re.finditer(rf"\b({forward}|{backward})\b", text))
    sides = [1 if re.fullmatch(forward, side) else -1 for side in named]
    if not signs or not sides:
        return None
    if len(signs) == 1:  # In "N/S, S negative" the sign goes with the last.
        sides = sides[-1:] if len(sides) != 2 else []
    senses = {sign * side for sign, side in zip(signs, sides, strict=False)}
    return senses.pop() if len(senses) == 1 and len(signs) == len(sides) else 0
