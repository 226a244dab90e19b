"""The processes that train one network together: this one alone, or those of our torchrun."""

import torch
from torch import Tensor, nn


class Processes:
    """This process alone, whatever a launcher such as srun has put in its environment."""

    rank, count = 0, 1

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def shared(self, module: nn.Module) -> nn.Module:
        """Return the module, with its gradients averaged over the processes."""
        return module

    def mean(self, values: Tensor) -> Tensor:
        """Return the mean over the processes."""
        return values


class Launched(Processes):
    """One of the processes that torchrun started, each with a GPU of its own if it uses one."""

    def __init__(self, device: torch.device) -> None:
        from accelerate import Accelerator

        self.accelerator = Accelerator(cpu=device.type == "cpu", mixed_precision="no")
        self.rank, self.count = self.accelerator.process_index, self.accelerator.num_processes
        super().__init__(self.accelerator.device)

    def shared(self, module: nn.Module) -> nn.Module:
        """Return the module, with its gradients averaged over the processes."""
        return self.accelerator.prepare(module)

    def mean(self, values: Tensor) -> Tensor:
        """Return the mean over the processes."""
        return self.accelerator.reduce(values, "mean")

    def leave(self) -> None:
        """Wait for the others, then close the connections."""
        self.accelerator.wait_for_everyone()
        self.accelerator.state.destroy_process_group()
