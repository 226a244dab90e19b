"""Print a benchmark's tables."""

import json

import pandas as pd


def shown(tables: dict[str, pd.DataFrame]) -> dict:
    """Print the tables, and return them as plain data."""
    for title, table in tables.items():
        print(f"{title}\n{table.to_string(na_rep='')}\n")
    return {title: json.loads(table.to_json(orient="index")) for title, table in tables.items()}
