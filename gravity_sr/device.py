"""Which device the networks run on."""

import logging
from functools import cache

import torch
from torch.nn import functional

from gravity_sr.errors import GravityError

log = logging.getLogger(__name__)


def torch_device(setting: str = "auto") -> torch.device:
    """Return the device for a recipe's `device`: auto, cpu, or cuda or another of torch's names.

    auto takes a GPU only if it runs our kernels. cpu asks CUDA nothing.
    """
    if setting == "auto":
        return torch.device("cuda" if torch.cuda.is_available() and _gpu_works() else "cpu")
    if setting != "cpu" and (fault := _fault(setting)):
        raise GravityError(f"device: {setting} cannot be used ({fault}); choose auto or cpu")
    return torch.device(setting)


def free_gpu_bytes() -> int:
    """Return the GPU memory that other processes may take, after giving back what we can."""
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info()[0]


@cache
def _gpu_works() -> bool:
    if fault := _fault("cuda"):
        log.warning("Warning: the GPU cannot run our networks (%s), so the CPU is used", fault)
    return not fault


@cache
def _fault(name: str) -> str | None:
    """Say why a device is unusable. torch lists a card even if it has no kernels for it."""
    if name.startswith("cuda") and not torch.cuda.is_available():
        return "torch finds no GPU" if torch.version.cuda else "this torch is built without CUDA"
    try:
        _try_kernels(name)
    except Exception as error:  # Drivers and builds fail with errors of many types.
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def _try_kernels(name: str) -> None:
    """Run a convolution, a matrix product and attention, forwards and backwards."""
    with torch.inference_mode(False), torch.enable_grad():
        weights = torch.ones(8, 8, 3, 3, device=name, requires_grad=True)
        values = functional.conv2d(torch.ones(1, 8, 10, 10, device=name), weights)
        functional.scaled_dot_product_attention(values @ values, values, values).sum().backward()
        values.sum().item()  # A kernel's error shows only when the host waits for it.
