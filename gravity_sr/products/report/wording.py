"""Put a run's figures into words, claiming no more than they show."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

FOLDS = {
    "reporting": "stretches of 30 km, each predicted without its own readings",
    "holdout": "the cruises or boxes that the recipe holds out",
}
FLAG_NAMES = {
    "ok": "used",
    "quality": "quality code",
    "excluded": "excluded",
    "uncovered": "no satellite",
    "window": "window rule",
    "reference": "reference rule",
}
STEPS = {"relief": "the sea floor's relief", "network": "the network", "ships": "the ships"}


@dataclass(frozen=True)
class Answer:
    """The report's opening: one sentence, then how it was measured."""

    verdict: str
    details: list[str]


def answer(metrics: dict) -> Answer:
    """Answer from the withheld readings, or else from the model's own validation."""
    if metrics["evaluation"]["readings"]:
        return _from_withheld(metrics["evaluation"])
    validation = (metrics["model"] or {}).get("validation") or {}
    if validation.get("satellite_rms") and validation.get("sdrl_rms") is not None:
        return _from_validation(validation)
    return Answer(
        "How this grid compares with the satellite could not be measured.",
        ["That takes ship readings in the region."],
    )


def _from_withheld(evaluation: dict) -> Answer:
    ratio, interval = (evaluation["headline"][key] for key in ("ratio", "interval"))
    result, satellite = (evaluation["methods"][name]["rms"] for name in ("gravity", "satellite"))
    verdict = f"The result's error is {_change(ratio)} the satellite's"
    sizes = f"RMS error: {result:.2f} mGal, against the satellite's {satellite:.2f} mGal."
    if interval is None:
        verdict += ", on too few readings to rely on"
    else:
        sizes += (
            f" Their ratio is {ratio:.3f} (95% interval {interval[0]:.3f} to {interval[1]:.3f})."
        )
        if interval[0] < 1 < interval[1] and round(ratio, 2) != 1:
            verdict += ", which could be chance"
    folds = ", and from ".join(FOLDS[row["fold"]] for row in evaluation["by_fold"])
    method = (
        f"Measured on {counted(evaluation['readings'], 'levelled reading')} of "
        f"{counted(len(evaluation['by_cruise']), 'cruise')}, from {folds}. Both errors include "
        "the ships' own noise. The gain depends on how near other ships pass, so see the errors "
        "by distance before you apply it to a map."
    )
    return Answer(f"{verdict}.", [sizes, *_gains(evaluation["gains"]), method])


def _gains(gains: list[dict]) -> list[str]:
    """Say what each step did to the error, in the order that they are applied."""
    said = []
    for gain in gains:
        fall, step = gain["fall_mgal"], STEPS[gain["step"]]
        if not round(fall, 2):
            said.append(f"{step} did not change it")
        else:
            share = f" ({abs(gain['share']):.0%})" if gain["share"] is not None else ""
            verb = "lowered" if fall > 0 else "raised"
            said.append(f"{step} {verb} it by {abs(fall):.2f} mGal{share}")
    return [f"Starting from the satellite's error, {listed(said)}."] if said else []


def _from_validation(validation: dict) -> Answer:
    result, satellite = validation["sdrl_rms"], validation["satellite_rms"]
    return Answer(
        f"Not measured in this region. In validation, the model's error was "
        f"{_change(result / satellite)} the satellite's.",
        [
            f"RMS error of SDRL: {result:.2f} mGal, against the satellite's {satellite:.2f} mGal.",
            f"No ship readings could be scored here. These figures are from the model's "
            f"{validation['readings']:,} validation readings, wherever it was trained. Those "
            "readings also chose its weights, so the gain is somewhat flattering, and it may "
            "differ in this region.",
        ],
    )


def _change(ratio: float | None) -> str:
    if ratio is None:
        return "no smaller than"
    percent = round(100 * abs(ratio - 1))
    return f"{percent}% {'below' if ratio < 1 else 'above'}" if percent else "about the same as"


def shown(value: object, form: str = ".2f") -> str:
    """Format a number, never as -0.0, or give a dash where there is none."""
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return "–"
    return format(value, form.replace(".", "z."))


def counted(count: int, noun: str) -> str:
    """Return "1 cruise" or "1,200 cruises"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], most: int = 30) -> str:
    """Return "a, b and c", with a count in place of those past `most`."""
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
