"""Flag and level all cruises together. Readings are flagged with a reason, never dropped."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gravity_sr.ships.levelling import levels
from gravity_sr.ships.rules import Rules
from gravity_sr.ships.screening import screen
from gravity_sr.ships.table import COLUMNS, no_readings, usable


def clean(cruises: Sequence[pd.DataFrame], rules: Sequence[Rules]) -> pd.DataFrame:
    """Return one table of the cruises, each from `tabulate` with its rules.

    Readings that are held out are cleaned with their own cruise alone, and all others as if those
    had never been taken.
    """
    if not cruises:
        return no_readings()
    table = pd.concat(cruises, ignore_index=True)
    own = dict(zip((cruise["cruise"].iloc[0] for cruise in cruises), rules, strict=True))
    held = table["fold"] == "holdout"
    parts = [_cleaned(table[~held], own)] if not held.all() else []
    for name in table["cruise"][held].unique():
        alone = _cleaned(table[table["cruise"] == name], own)
        parts.append(alone[alone["fold"] == "holdout"])
    return pd.concat(parts).sort_index()[COLUMNS]


def _cleaned(table: pd.DataFrame, rules: dict[str, Rules]) -> pd.DataFrame:
    table = table.assign(readmitted=False)
    if sound := dict(iter(table[table["flag"] == "ok"].groupby("cruise", sort=False))):
        verdicts = screen(list(sound.values()), [rules[name] for name in sound])
        for name, column in verdicts.items():
            table.loc[verdicts.index, name] = column
    return _levelled(table, (table["flag"] == "ok").to_numpy())


def _levelled(table: pd.DataFrame, use: np.ndarray) -> pd.DataFrame:
    levelled = table["corrected"] - levels(table, use)["level"].fillna(0)
    return table.assign(levelled=levelled, residual=levelled - table["satellite"])


def for_training(readings: pd.DataFrame) -> pd.DataFrame:
    """Return the usable readings of the training fold, levelled without any of the others."""
    training = readings[usable(readings) & (readings["fold"] == "training")]
    return _levelled(training, np.ones(len(training), bool))
