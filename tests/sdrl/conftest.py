from dataclasses import replace

import pytest
import torch

from benchmarks._sdrl_data import simulated
from gravity_sr.sdrl.processes import Processes


@pytest.fixture(scope="session")
def alone():
    return Processes(torch.device("cpu"))


@pytest.fixture(scope="session")
def patches():
    return simulated(full=False)[0]


@pytest.fixture(scope="session")
def sparse(patches):
    """One label in 31, which keeps validation quick."""
    names = "label_cell", "label_residual", "label_weight"
    return replace(patches, **{name: getattr(patches, name)[::31].copy() for name in names})
