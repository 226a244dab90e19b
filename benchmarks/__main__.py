"""Run one experiment, print its table, and end with one line of JSON."""

import argparse
import json
import pkgutil
import sys
from importlib import import_module

import benchmarks
from gravity_sr.errors import GravityError


def main() -> None:
    """Call the named module's `run`, with any options that its `add_options` declares."""
    names = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name[0] != "_"]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=names)
    parser.add_argument("--full", action="store_true", help="the size that the docs report")
    if name := next((word for word in sys.argv[1:] if word in names), None):
        module = import_module(f"benchmarks.{name}")
        parser.description = module.__doc__
        if hasattr(module, "add_options"):
            module.add_options(parser)
    options = vars(parser.parse_args())
    try:
        figures = import_module(f"benchmarks.{options.pop('name')}").run(
            options.pop("full"), **options
        )
    except GravityError as error:
        sys.exit(f"Error: {error}")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
