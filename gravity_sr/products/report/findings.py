"""What a run found out about its cruises and its districts, in words."""

import math
from typing import Any

import numpy as np

from gravity_sr.products.report.wording import counted

TIMES_USUAL, NOTABLE_MGAL, POOR_MGAL = 1.5, 2.0, 10.0
"""A score needs attention from this many times the median, if notable, and always if poor."""
MANY_FLAGGED, LEAST_CROSSOVERS = 0.1, 3


def ranked(cruises: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the summaries of the region's cruises, worst first."""
    return sorted((c for c in cruises if c["quality"]), key=lambda c: c["quality"]["rank"])


def concerns(cruises: list[dict[str, Any]]) -> dict[str, str]:
    """Say what is the matter with each of the `ranked` cruises that needs attention."""
    judged = {c["name"]: c["quality"] for c in cruises if c["quality"]["score_mgal"] is not None}
    usual = np.median([quality["score_mgal"] for quality in judged.values()] or 0)
    limit = np.clip(TIMES_USUAL * usual, NOTABLE_MGAL, POOR_MGAL)
    found = {}
    for name, quality in judged.items():
        said = []
        if quality["score_mgal"] > limit:
            said.append(f"It is {quality['misfit_mgal']:.1f} mGal RMS off the satellite")
            if count := quality["crossovers"]:
                said[0] += f", and {quality['crossover_mgal']:.1f} at {counted(count, 'crossover')}"
            if count >= LEAST_CROSSOVERS and quality["crossover_mgal"] < quality["misfit_mgal"] / 2:
                said.append("The ships agree, so this may be geology that the satellite misses")
        if quality["flagged_share"] > MANY_FLAGGED:
            said.append(f"The filters flag {quality['flagged_share']:.0%} of its track")
        if said:
            found[name] = ". ".join(said) + "."
    return found


def district_findings(district: dict[str, Any]) -> str:
    """Describe one district of metrics.json's `fusion`."""
    weights, errors = district["weights"], district["validation_rms"]
    shortest, longest = _middle_half(**district["spectrum"])
    band = f"{shortest:.0f} to {longest:.0f}" if longest > shortest else f"about {longest:.0f}"
    said = [
        f"Withheld track, averaged over 1.5 km, differs from the prior by {errors['prior']:.2f} "
        f"mGal RMS, and from collocation by {errors['collocation']:.2f}.",
        f"The signal that the prior misses is mostly at wavelengths of {band} km.",
        _range_of_errors(ship_errors(district)),
    ]
    if weights["inpainting"]:
        said.append(f"Inpainting replaces {weights['inpainting']:.0%} of the network's part.")
    if district["sslmf_ran"]:
        share = f"{weights['sslmf']:.0%}" if weights["sslmf"] >= 0.005 else "none"
        said.append(f"SSLMF earned {share} of the result.")
    if (weights["variance_scale"], weights["floor"]) != (1, 0):
        said.append(
            f"Calibration scaled the signal's amplitude in the uncertainty by "
            f"{weights['variance_scale'] ** 0.5:.2f}, and added a floor of "
            f"{weights['floor']:.1f} mGal."
        )
    return " ".join(said + district["notes"])


def _middle_half(wavelength_km: list[float], signal_mgal: list[float]) -> tuple[float, float]:
    """Return the wavelengths of the bands that hold the quartiles of the variance."""
    variance = np.cumsum(np.square(signal_mgal))
    first, last = np.searchsorted(variance, variance[-1] * np.array([0.25, 0.75]))
    return wavelength_km[first], wavelength_km[last]


def ship_errors(district: dict[str, Any]) -> dict[str, float]:
    """Return the whole standard error that a district fitted to each of its cruises, mGal."""
    return {name: math.hypot(*parts.values()) for name, parts in district["noise_mgal"].items()}


def _range_of_errors(errors: dict[str, float]) -> str:
    totals = sorted((size, name) for name, size in errors.items())
    best, worst = (f"{size:.1f} mGal ({name})" for size, name in (totals[0], totals[-1]))
    if len(totals) == 1:
        return f"The ship's own error is about {best}."
    return f"The ships' own errors run from about {best} to {worst}."
