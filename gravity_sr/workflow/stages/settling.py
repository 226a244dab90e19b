"""Keep a small edit from spreading.

Levels are solved for all cruises together, so any edit moves every one of them by a trifle, and
would have every district fitted again and the network trained again.
"""

from collections.abc import Callable

import pandas as pd

from gravity_sr.files import atomic
from gravity_sr.workflow.workspace import Workspace

Alike = Callable[[pd.DataFrame, pd.DataFrame], bool]


def settled(
    workspace: Workspace, stage: str, key: str, table: pd.DataFrame, alike: Alike
) -> pd.DataFrame:
    """Return the table last used under this key if it is `alike`, and else keep and return this.

    The comparison is always with what was used, so many small edits cannot add up unnoticed.
    """
    path = workspace.folder(stage, key) / "used.parquet"
    if not (path.exists() and alike(used := pd.read_parquet(path), table)):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path) as partial:
            (used := table).to_parquet(partial)
    return used
