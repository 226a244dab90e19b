"""SDRL's eight losses (Table 4), from the published one, on dense simulated surveys."""

from benchmarks._sdrl_arms import Arm, compared
from benchmarks._shown import shown


def run(full: bool) -> dict:
    """Print the six metrics and mGal against the truth for each loss, with one seed."""
    whole = Arm.sdrl("simulated")
    arms = {
        "adaptive loss": whole,
        "L1 only": whole.with_loss(alpha=0.0, alpha_min=0.0, alpha_max=0.0),
        "SSIM only": whole.with_loss(alpha=1.0, alpha_min=1.0, alpha_max=1.0),
        "primary only": whole.supervised(),
        "without primary": whole.with_loss(primary=0.0),
        "without dual (cycle)": whole.with_loss(cycle=0.0),
        "without dual1 (regression)": whole.with_loss(dual=0.0),
        "without dual2 (consistency)": whole.with_loss(consistency=0.0),
    }
    return shown({"test": compared({name: [arm] for name, arm in arms.items()}, "test", full)})
