"""What a recipe may say, and its YAML file."""

from gravity_sr.workflow.recipe.rules import (
    CleaningRules,
    CruiseRules,
    FusionRules,
    Holdout,
    Stretch,
)
from gravity_sr.workflow.recipe.run import Recipe
from gravity_sr.workflow.recipe.section import parse_region
from gravity_sr.workflow.recipe.sources import DepthEntry, Entry, InMemory
from gravity_sr.workflow.recipe.training import Training

__all__ = [
    "CleaningRules",
    "CruiseRules",
    "DepthEntry",
    "Entry",
    "FusionRules",
    "Holdout",
    "InMemory",
    "Recipe",
    "Stretch",
    "Training",
    "parse_region",
]
