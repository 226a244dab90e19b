"""What a recipe says of cruises by name, which decides which copy of repeated readings stays."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from gravity_sr.workflow.recipe import Recipe


class Claim(IntEnum):
    """The stronger claim keeps more readings from the result, so its copy is the safe one."""

    NONE = 0
    SETTINGS = 1
    PARTLY_EXCLUDED = 2
    EXCLUDED = 3
    HELD_OUT = 4


@dataclass(frozen=True)
class Claims:
    """The claim of each lower-case name in a recipe."""

    names: tuple[tuple[str, Claim], ...] = ()

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        """Gather the names under `holdout` and `cruises`."""
        names = [(name, Claim.HELD_OUT) for name in recipe.holdout.cruises]
        for name, rules in recipe.cruises.items():
            excluded = Claim.PARTLY_EXCLUDED if isinstance(rules.exclude, list) else Claim.EXCLUDED
            names.append((name, excluded if rules.exclude else Claim.SETTINGS))
        return cls(tuple(names))

    def unnumbered(self) -> "Claims":
        """Return the claims with a name such as leg~2 standing for every cruise called leg."""
        return Claims(tuple((re.sub(r"~\d+$", "", name), claim) for name, claim in self.names))

    def on(self, names: Collection[str]) -> Claim:
        """Return the strongest claim on a cruise that answers to these names."""
        return max((claim for name, claim in self.names if name in names), default=Claim.NONE)
