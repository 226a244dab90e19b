"""Real-ESRGAN's generator (Wang et al. 2021), the SDRL paper's rival from computer vision."""

from pathlib import Path
from pickle import UnpicklingError

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from gravity_sr.errors import GravityError
from gravity_sr.sdrl.layers import bicubic, crop, high_pass, zeroed
from gravity_sr.sdrl.losses import unit_scaling
from gravity_sr.sdrl.networks import UNIT_MGAL
from gravity_sr.sdrl.settings import MARGIN, SCALE

RIM = 4
"""1′ cells that the generator sees around a patch, which keep its edge effects out of the score."""
BRANCH = 0.2


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def _leaky(x: Tensor) -> Tensor:
    return functional.leaky_relu(x, 0.2)


class _Dense(nn.ModuleDict):
    """Five convolutions, each of which sees all that came before."""

    def __init__(self, width: int) -> None:
        growth = width // 2
        sizes = [(width + k * growth, growth if k < 4 else width) for k in range(5)]
        super().__init__({f"conv{k}": _convolution(*size) for k, size in enumerate(sizes, 1)})

    def forward(self, x: Tensor) -> Tensor:
        seen, (*growing, last) = x, self.values()
        for layer in growing:
            seen = torch.cat([seen, _leaky(layer(seen))], 1)
        return x + BRANCH * last(seen)


class _Rrdb(nn.ModuleDict):
    """Three dense blocks inside one more residual."""

    def __init__(self, width: int) -> None:
        super().__init__({f"rdb{k}": _Dense(width) for k in (1, 2, 3)})

    def forward(self, x: Tensor) -> Tensor:
        return x + BRANCH * self.rdb3(self.rdb2(self.rdb1(x)))


class Generator(nn.Module):
    """The defaults and the layers' names are those of the authors' RealESRGAN_x4plus."""

    def __init__(
        self, inputs: int = 3, outputs: int = 3, width: int = 64, blocks: int = 23
    ) -> None:
        super().__init__()
        self.conv_first = _convolution(inputs, width)
        self.body = nn.Sequential(*(_Rrdb(width) for _ in range(blocks)))
        self.conv_body, self.conv_up1, self.conv_up2, self.conv_hr = (
            _convolution(width, width) for _ in range(4)
        )
        self.conv_last = _convolution(width, outputs)
        self.to(memory_format=torch.channels_last)

    def forward(self, image: Tensor) -> Tensor:
        """Map (B, inputs, H, W) to (B, outputs, 4H, 4W)."""
        x = self.conv_first(image.contiguous(memory_format=torch.channels_last))
        x = x + self.conv_body(self.body(x))
        for layer in self.conv_up1, self.conv_up2:
            x = _leaky(layer(functional.interpolate(x, scale_factor=2)))
        return self.conv_last(_leaky(self.conv_hr(x)))


def load_generator(path: Path) -> Generator:
    """Read a .safetensors or .pth file of the × 4 generator. Nothing in it is run."""
    if not path.is_file():
        raise GravityError(f"{path}: no such file of weights")
    try:
        safe = path.suffix == ".safetensors"
        weights = load_file(path) if safe else torch.load(path, "cpu", weights_only=True)
    except (SafetensorError, UnpicklingError, RuntimeError, EOFError, LookupError, OSError):
        raise GravityError(f"{path}: not a file of plain tensors") from None
    try:
        weights = weights.get("params_ema", weights.get("params", weights))
        generator = Generator(blocks=sum(name.endswith("rdb1.conv1.bias") for name in weights))
        generator.load_state_dict(weights)
    except (AttributeError, TypeError, RuntimeError):
        raise GravityError(f"{path}: not Real-ESRGAN's × 4 generator (RRDBNet)") from None
    return generator.eval()


class AsPicture(nn.Module):
    """Shows a trained generator each patch as a grey picture, as the SDRL paper did."""

    def __init__(self, generator: nn.Module) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, context: Tensor) -> Tensor:
        """Map mGal (B, 1, n + 2 MARGIN, n + 2 MARGIN) to a correction (B, 1, 4n, 4n)."""
        seen = crop(context, MARGIN - RIM)
        floor, span = unit_scaling(seen)
        grey = self.generator(((seen - floor) / span).expand(-1, 3, -1, -1)).mean(1, keepdim=True)
        return crop(grey, SCALE * RIM) * span + floor - bicubic(context, MARGIN)


class AsCorrector(nn.Module):
    """A small generator to train. Like ours, it sees short waves and starts from no correction."""

    def __init__(self) -> None:
        super().__init__()
        self.generator = Generator(1, 1, width=8, blocks=1)
        zeroed(self.generator.conv_last)

    def forward(self, context: Tensor) -> Tensor:
        """Map mGal (B, 1, n + 2 MARGIN, n + 2 MARGIN) to a correction (B, 1, 4n, 4n)."""
        short = crop(high_pass(context, 1.5), MARGIN - RIM)
        return crop(self.generator(short), SCALE * RIM) * UNIT_MGAL
