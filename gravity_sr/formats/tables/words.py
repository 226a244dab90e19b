"""The words in a name."""

import re
from functools import lru_cache

from gravity_sr.formats.units import find_units

BRACKETS = r"[\[(（][^\])）]*[\])）]"


def words(text: str) -> list[str]:
    """Split "FreeAir_2 (filtered)" into lower-case words, at signs and where capitals begin."""
    return re.findall(r"[^\W_]{1,40}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:200]).lower())


@lru_cache(4096)
def bare(name: str) -> str:
    """Return a name in lower case, without signs, blanks, units or anything in brackets."""
    before, _, after = find_units(re.sub(BRACKETS, "", name))
    return "".join(words(before + after))
