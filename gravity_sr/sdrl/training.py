"""Train SDRL on a patch set, on CUDA where there is one."""

from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from gravity_sr.sdrl.loop import Progress, run_phase
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.patchset import PatchSet
from gravity_sr.sdrl.phases import all_phases
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.validation import Validator


def make_accelerator() -> Accelerator:
    """Use bfloat16 on GPUs that have it, and join the other processes under torchrun."""
    on_gpu = torch.cuda.is_available()
    half = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    return Accelerator(cpu=not on_gpu, mixed_precision="bf16" if half else "no")


def train(
    data: PatchSet,
    settings: Settings,
    checkpoints: Path | None = None,
    progress: Progress = lambda *_: None,
) -> tuple[Primary, dict[str, Any]]:
    """Return the primary network at its best on the validation blocks, and a training record.

    With `checkpoints`, an interrupted call carries on and ends with the same weights.
    """
    accelerator = make_accelerator()
    torch.manual_seed(settings.schedule.seed)
    primary = Primary(settings.architecture).to(accelerator.device)
    validator = Validator(data, primary.window, accelerator.device)
    history, diverged = [], []
    for phase in all_phases(primary, validator, settings, accelerator):
        curves, failed = run_phase(phase, accelerator, checkpoints, progress)
        history += curves
        diverged += [phase.name] * failed
    corrections = validator.corrections(primary.branches)
    mix = validator.best_mix(corrections)
    primary.mix.copy_(torch.from_numpy(mix))
    names = list(primary.parts)
    validation = {
        "readings": round(float(validator.weight.sum())),
        "blocks": validator.blocks,
        "satellite_rms": validator.rms(),
        "sdrl_rms": validator.rms(corrections @ mix),
        **{f"{name}_rms": validator.rms(corrections[:, k]) for k, name in enumerate(names)},
    }
    return primary.cpu().eval(), {
        "parameters": sum(parameter.numel() for parameter in primary.parameters()),
        "device": accelerator.device.type,
        "mix": dict(zip(names, mix.tolist(), strict=True)),
        "validation": validation,
        "diverged": diverged,
        "history": history,
    }
