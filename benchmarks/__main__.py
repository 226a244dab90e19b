"""Run one experiment, print its table, and end with one line of JSON."""

import argparse
import json
import pkgutil
import sys
from importlib import import_module

import benchmarks
from gravity_sr.errors import GravityError


def main() -> None:
    """Call the named module's `run`."""
    names = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name[0] != "_"]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=names)
    parser.add_argument("--full", action="store_true", help="the size that the docs report")
    arguments = parser.parse_args()
    try:
        figures = import_module(f"benchmarks.{arguments.name}").run(arguments.full)
    except GravityError as error:
        sys.exit(f"Error: {error}")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
