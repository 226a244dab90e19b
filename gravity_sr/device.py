"""Which device the networks run on."""

import torch


def torch_device(setting: str = "auto") -> torch.device:
    """Return the device for a recipe's `device`: auto, cpu or cuda."""
    on_gpu = setting == "cuda" or (setting == "auto" and torch.cuda.is_available())
    return torch.device("cuda" if on_gpu else "cpu")
