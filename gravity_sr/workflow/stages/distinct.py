"""From the cruises of all ship files to those that count: each reading once, each name once."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.formats import OWN_PRODUCT, Cruise, NoGravityError, read_ships
from gravity_sr.formats.folders import file_stem
from gravity_sr.formats.tracks.overlaps import Overlap, find_overlaps
from gravity_sr.formats.tracks.repeats import Repeat, find_repeats
from gravity_sr.workflow.stages.claims import Claim
from gravity_sr.workflow.stages.sources import ShipFile

LeftOut = dict[str, str]
"""A source and the reason."""

LISTED = 3


@dataclass(frozen=True)
class Found:
    """The cruise at `index` in a file, `alone` there or not, less the readings that it repeats.

    `fingerprint` is that of all its readings. `kept` has the rows that stay, or None for all.
    `copies` are the lower-case names of the cruises that were left out whole in its favour.
    """

    cruise: Cruise
    file: ShipFile
    index: int
    alone: bool
    fingerprint: str
    kept: np.ndarray | None = None
    copies: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The lower-case names by which a recipe may mean it: its own, and its file's."""
        names = self.cruise.name, file_stem(self.file.path), Path(self.cruise.source).name
        return tuple(name.lower() for name in names)


def read_file(file: ShipFile) -> list[Cruise]:
    """Return a file's cruises. One without gravity gives a cruise without readings, and a note."""
    try:
        cruises = list(file.cruises) or read_ships(file.path, file.layout)
    except NoGravityError as error:
        reason = str(error).removeprefix(f"{file.path}: ")
        cruises = [Cruise("", str(file.path), pd.DataFrame(), notes=(reason,))]
    # The source starts at the file's name, so that nothing depends on where the file lies.
    return [
        replace(cruise, source=file.path.name + cruise.source.removeprefix(str(file.path)))
        for cruise in cruises
    ]


def distinct_cruises(
    files: Sequence[ShipFile], contents: Sequence[list[Cruise]]
) -> tuple[list[Found], list[LeftOut]]:
    """Return the cruises that hold gravity, sorted by name, and what was left out.

    `contents` has the result of `read_file` for each file that is not our own product.
    """
    found, left_out = [], _own_products([file.path for file in files if file.own])
    for file, cruises in zip((file for file in files if not file.own), contents, strict=True):
        for index, cruise in enumerate(cruises):
            if len(cruise.readings):
                found.append(Found(cruise, file, index, len(cruises) == 1, cruise.fingerprint))
            elif file.named and len(cruises) == 1:
                raise NoGravityError(f"{file.path}: {'; '.join(cruise.notes)}")
            else:
                left_out.append({"source": cruise.source, "reason": "; ".join(cruise.notes)})
    grids = {index for index, one in enumerate(found) if one.cruise.gridded}
    tables = [one.cruise.readings for one in found]
    overlaps = find_overlaps(tables, grids)
    # A recipe may use a numbered name, and which cruises get a number depends on the repeats.
    claims = [one.file.claims.unnumbered().on(one.names) for one in found]
    found = _named_apart(found, find_repeats(tables, overlaps, claims))
    claims = [one.file.claims.on(one.names) for one in found]
    _check_exclusions(found, overlaps, claims)
    repeats = find_repeats(tables, overlaps, claims)
    left_out += [_explained(found, index, repeat) for index, repeat in repeats.items()]
    kept = _without(found, repeats)
    return sorted(kept, key=lambda one: one.cruise.name.lower()), left_out


def _own_products(paths: list[Path]) -> list[LeftOut]:
    """List them in one line, as an earlier result may have thousands of tiles."""
    if len(paths) < 2:
        return [{"source": path.name, "reason": OWN_PRODUCT} for path in paths]
    source = f"{len(paths):,} files in {Path(os.path.commonpath(paths)).name or '/'}"
    return [
        {
            "source": f"{source} ({_listed([p.name for p in paths])})",
            "reason": f"each is {OWN_PRODUCT}",
        }
    ]


def _listed(names: list[str]) -> str:
    more = len(names) - LISTED
    return ", ".join(names[:LISTED]) + f" and {more:,} more" * (more > 0)


def _check_exclusions(found: list[Found], overlaps: list[Overlap], claims: list[Claim]) -> None:
    for overlap in overlaps:
        pair = {overlap.table, overlap.other}
        if [claims[index] for index in pair] == [Claim.PARTLY_EXCLUDED] * 2:
            one, other = (found[index] for index in sorted(pair))
            excluding = (n for n, claim in one.file.claims.names if claim == Claim.PARTLY_EXCLUDED)
            if len({*one.names, *other.names}.intersection(excluding)) > 1:
                raise GravityError(
                    f"cruises: {_label(one)} and {_label(other)} share readings, and each has "
                    "stretches excluded, which the other would bring back; list only one of them "
                    "under ships, or cut the shared readings from one"
                )


def _named_apart(found: list[Found], repeats: dict[int, Repeat]) -> list[Found]:
    """Number different cruises that have the same name."""
    gone = {index for index, repeat in repeats.items() if not repeat.kept.size}
    seen: Counter[str] = Counter()
    named = list(found)
    for index in sorted(set(range(len(found))) - gone, key=lambda i: found[i].fingerprint):
        cruise = found[index].cruise
        seen[name := cruise.name.lower()] += 1
        if seen[name] > 1:
            cruise = replace(cruise, name=f"{cruise.name}~{seen[name]}")
            named[index] = replace(found[index], cruise=cruise)
    return named


def _without(found: list[Found], repeats: dict[int, Repeat]) -> list[Found]:
    kept = dict(enumerate(found))
    for index, repeat in repeats.items():
        cruise = found[index].cruise
        readings = cruise.readings.iloc[repeat.kept].reset_index(drop=True)
        kept[index] = replace(
            kept[index], cruise=replace(cruise, readings=readings), kept=repeat.kept
        )
        keeper = index
        while keeper in repeats and not repeats[keeper].kept.size:
            keeper = repeats[keeper].originals[0]
        if keeper != index:
            kept[keeper] = replace(kept[keeper], copies=kept[keeper].copies + kept[index].names)
    return [one for one in kept.values() if len(one.cruise.readings)]


def _label(one: Found) -> str:
    source, name = one.cruise.source, one.cruise.name
    return source if one.alone or name.lower() in source.lower() else f"{name} in {source}"


def _explained(found: list[Found], index: int, repeat: Repeat) -> LeftOut:
    one = found[index]
    others = _listed([_label(found[i]) if i != index else "earlier ones" for i in repeat.originals])
    if repeat.kept.size:
        count = len(one.cruise.readings)
        source = f"{count - repeat.kept.size:,} of the {count:,} readings of {_label(one)}"
        return {"source": source, "reason": f"they repeat {others}"}
    unused = one.file.claims.on(one.names) in (Claim.SETTINGS, Claim.PARTLY_EXCLUDED)
    unused &= one.cruise.name.lower() not in found[repeat.originals[0]].names
    reason = f"the same cruise as {others}" + ", whose settings apply" * unused
    return {"source": _label(one), "reason": reason}
