"""What a recipe says of each cruise, as the rules that cleaning takes."""

from collections.abc import Collection, Mapping

from gravity_sr.errors import GravityError
from gravity_sr.geometry import Region
from gravity_sr.ships.rules import Exclusion, Rules
from gravity_sr.workflow.recipe import CruiseRules, Recipe

EVERYWHERE = Region(-180, 180, -90, 90)


def rules_of(recipe: Recipe, cruise: str, names: Collection[str]) -> Rules:
    """Return the rules of the cruise that answers to those lower-case names."""
    matches = [rules for name, rules in recipe.cruises.items() if name in names]
    if len(matches) > 1:
        raise GravityError(f"cruises: {cruise} is there under two names")
    own = matches[0] if matches else CruiseRules()
    changes = recipe.cleaning.model_dump(exclude_none=True)
    changes |= own.model_dump(exclude={"exclude"}, exclude_none=True)
    exclude = own.exclude
    whole = any(name in names for name in recipe.holdout.cruises)
    return Rules(
        **changes,
        exclude=exclude
        if isinstance(exclude, bool)
        else tuple(Exclusion(**dict(s)) for s in exclude),
        holdout=EVERYWHERE if whole else recipe.holdout.box,
    )


def check_names(recipe: Recipe, cruises: Mapping[str, Collection[str]]) -> None:
    """Refuse a recipe that names a cruise which is not there. Each comes with its other names."""
    for setting, names in ("cruises", recipe.cruises), ("holdout.cruises", recipe.holdout.cruises):
        for name in names:
            if not any(name in own for own in cruises.values()):
                known = ", ".join([*cruises][:30]) or "none"
                raise GravityError(
                    f"{setting}: no cruise is called {name}; the cruises are {known}"
                )
