"""Quality control: the crossovers, the cruises' ranking and its page. None needs a grid."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gravity_sr.geometry import Region
from gravity_sr.products.layout import CRUISE_PAGE
from gravity_sr.products.readings import CROSSOVERS, write_crossovers
from gravity_sr.ships.ranking import crossover_table, rank_cruises, within
from gravity_sr.workflow.stages.clean import CleanCruise, all_readings
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.workspace import Piece, Workspace, digest

QUALITY = (CROSSOVERS, CRUISE_PAGE)
RANKING, TABLE = "ranking.json", "crossovers.parquet"


def control_quality(
    workspace: Workspace, plan: Plan, cruises: list[CleanCruise]
) -> list[CleanCruise]:
    """Write the products. Return the cruises, each with its `quality` in the region or None."""
    if not cruises:
        return cruises
    region = plan.recipe.region
    key = digest([cruise.key for cruise in cruises], region)
    (ranked,) = workspace.build("rank", [Piece(key, partial(_rank, cruises, region))], here=True)
    ranking = json.loads((ranked / RANKING).read_text())
    cruises = [
        replace(cruise, summary=cruise.summary | {"quality": ranking.get(cruise.summary["name"])})
        for cruise in cruises
    ]
    facts = {
        "title": plan.recipe.title,
        "satellite": plan.satellite.name,
        "simulated": plan.truth is not None,
        "cruises": [cruise.summary for cruise in cruises],
    }
    write = partial(_write, cruises, region, facts, ranked)
    workspace.build("quality", [Piece(digest(key, facts), write, QUALITY)], here=True)
    return cruises


def _rank(cruises: list[CleanCruise], region: Region | None, folder: Path) -> None:
    readings = all_readings(cruises)
    crossovers = crossover_table(readings)
    crossovers.to_parquet(folder / TABLE)
    ranking = rank_cruises(within(readings, region), within(crossovers, region))
    (folder / RANKING).write_text(json.dumps(ranking))


def _write(
    cruises: list[CleanCruise],
    region: Region | None,
    facts: dict[str, Any],
    ranked: Path,
    folder: Path,
) -> None:
    from gravity_sr.products.report.cruises import write_cruise_page

    crossovers = pd.read_parquet(ranked / TABLE)
    write_crossovers(folder / CROSSOVERS, crossovers)
    readings = all_readings([cruise for cruise in cruises if cruise.summary["quality"]])
    write_cruise_page(folder / CRUISE_PAGE, facts, region, readings, crossovers)
