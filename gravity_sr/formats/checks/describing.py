"""What `inspect` found, as text."""

from typing import Any

from gravity_sr.geometry import Region

LISTED_CRUISES = 20


def describe(facts: dict[str, Any]) -> str:
    """Return the result of `inspect` as plain text for a terminal."""
    rows = [("format", facts["format"])]
    if facts["kind"] == "grid":
        size = f"{facts['columns']:,} x {facts['rows']:,} cells"
        rows.append(
            ("grid", f"{size} of {facts['spacing_degrees'] * 60:.4g}′; {facts['coordinates']}")
        )
    if facts["count"]:
        among = f" of {facts['records']:,} records" if "records" in facts else ""
        label, unit = ("height", "m") if "metres_per_unit" in facts else ("anomaly", "mGal")
        span = f"{facts['min']:.1f} to {facts['max']:.1f} {unit}, mean {facts['mean']:.2f}"
        rows += [("values", f"{facts['count']:,}{among}"), (label, span)]
        rows.append(("covers", f"{Region(*facts['bounds'])} (west/east/south/north)"))
    for cruise in facts["cruises"][:LISTED_CRUISES]:
        dates = f", {cruise['start'][:10]} to {cruise['end'][:10]}" if cruise["start"] else ""
        rows.append(("cruise", f"{cruise['name']}: {cruise['count']:,} readings{dates}"))
    if (more := len(facts["cruises"]) - LISTED_CRUISES) > 0:
        rows.append(("", f"and {more:,} more"))
    rows += [("note", note) for note in facts["notes"]]
    rows += [("problem", problem) for problem in facts["problems"]]
    lines = [facts["file"], *(f"  {label:<8} {text}" for label, text in rows)]
    # Names come from the file, and must not steer the terminal.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)
