"""The readings beside what the written field would be without them."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from gravity_sr.ships.folds import folds

HELD_OUT = ["observed", "sdrl", "sslmf", "collocation", "gravity", "uncertainty", "ship_distance"]
"""A reading's value and its predictions in mGal, and km to the nearest reading that they use."""

Predict = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]


def predictions(
    readings: pd.DataFrame, held_out: Sequence[pd.DataFrame], predict: Predict
) -> pd.DataFrame:
    """Add HELD_OUT to cleaned readings; NaN for those that are flagged.

    With bathymetry there is also `relief`: the satellite plus the relief's term.

    `held_out` are the districts' tables, by the readings' index. The holdout never took part, so
    the finished field's `predict` serves for it.
    """
    tables = [*held_out] or [pd.DataFrame(columns=HELD_OUT, dtype=float)]
    holdout = readings[(readings["flag"] == "ok") & (readings["fold"] == "holdout")]
    if len(holdout):
        fields = predict(holdout["lon"].to_numpy(), holdout["lat"].to_numpy())
        if "relief" in fields:
            fields["relief"] = fields["satellite"] + fields["relief"]
        tables.append(pd.DataFrame(fields, holdout.index).assign(observed=holdout["levelled"]))
    table = pd.concat(tables)
    return readings.assign(**table.reindex(readings.index, columns=held_out_columns(table)))


def held_out_columns(table: pd.DataFrame) -> list[str]:
    """Return HELD_OUT, with `relief` in its place in the chain if the table has it."""
    return [HELD_OUT[0], *["relief"] * ("relief" in table), *HELD_OUT[1:]]


def scored(predicted: pd.DataFrame, learnt: Collection[str]) -> pd.DataFrame:
    """Return the rows of `predictions` that nothing has seen, with fold reporting or holdout.

    The prior has trained on the cruises in `learnt`, so only their unseen stretches count.
    """
    seen = predicted["cruise"].isin(learnt) & (folds(predicted["stretch"].to_numpy()) == "training")
    table = predicted[(predicted["flag"] == "ok") & ~seen]
    return table.assign(fold=table["fold"].replace("training", "reporting")).reset_index(drop=True)
