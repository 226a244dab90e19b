"""SSLMF as an estimator on arrays."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike

from gravity_sr.device import torch_device
from gravity_sr.errors import GravityError
from gravity_sr.sslmf.network import Architecture, Network
from gravity_sr.sslmf.training import Round, Samples, Schedule, Trainer


class SSLMF:
    """Estimates a scarce high-fidelity quantity from low- and medium-fidelity versions of it.

    Fidelities have shape (n,), or (rows, columns) in the convolutional form. Coordinates have
    one more axis, of any length; a single coordinate may omit it.

    Args:
        architecture: The networks' shape.
        schedule: How to train them.
        seed: Fixes the starting weights and every draw.
        standardise: Scale each input and the labels to zero mean and unit variance.
        coordinate_spread: The standardised coordinates' standard deviation. Under 1, the result
            leans on the fidelities and varies slowly with position, as very few labels need.
        device: cpu, cuda or another torch device. The default, auto, takes a GPU that works.
    """

    def __init__(
        self,
        architecture: Architecture | None = None,
        schedule: Schedule | None = None,
        *,
        seed: int = 0,
        standardise: bool = True,
        coordinate_spread: float = 0.25,
        device: str | None = None,
    ) -> None:
        self.architecture, self.schedule = architecture or Architecture(), schedule or Schedule()
        self.seed, self.standardise, self.coordinate_spread = seed, standardise, coordinate_spread
        self.device = torch_device(str(device or "auto"))
        self.history: list[Round] = []
        self._network: Network | None = None
        self._centre = self._scale = np.empty(0)  # Coordinates, low, medium, high.

    @property
    def network(self) -> Network:
        """The trained torch module."""
        if self._network is None:
            raise GravityError("SSLMF: call fit first")
        return self._network

    @property
    def rho(self) -> dict[str, float]:
        """Each module's weight on its linear network, averaged over the members."""
        weights = self.network.state_dict()
        return {name: float(weights[f"{name}.rho"].mean()) for name in ("l2h", "m2h", "h2h")}

    def fit(
        self,
        x: ArrayLike,
        low: ArrayLike,
        medium: ArrayLike,
        high: ArrayLike,
        validation: ArrayLike | None = None,
        *,
        real_low: int | None = None,
        resume: bool = False,
    ) -> Self:
        """Train on the labels, then on pseudo-labels where `high` is NaN.

        Args:
            x: Coordinates.
            low: The low fidelity at every sample.
            medium: The medium fidelity at every sample.
            high: The labels, NaN where there is none.
            validation: Marks labels that only decide when the rounds stop. Without any, all
                the rounds run.
            real_low: How many low-fidelity values are real, if not all. Pseudo-labels number at
                most these plus the labels (SSLMF, section 3.2.2).
            resume: Continue from the present weights and scaling.
        """
        inputs, high = self._stack(x, low, medium), np.asarray(high, float)
        withheld = (
            np.zeros(high.shape, bool) if validation is None else np.asarray(validation, bool)
        )
        if not high.shape == withheld.shape == inputs.shape[:-1]:
            raise GravityError(f"SSLMF: high and validation must have shape {inputs.shape[:-1]}")
        known = ~np.isnan(high)
        labelled = known & ~withheld
        if not labelled.any() or np.isinf(high).any():
            raise GravityError("SSLMF: high needs a label outside validation, and no infinity")
        if not resume:
            self._start(inputs, high[labelled])
        network = self.network
        target = np.where(known, (high - self._centre[-1]) / self._scale[-1], 0)
        masks = (torch.from_numpy(m).to(self.device) for m in (labelled, known & withheld, ~known))
        samples = Samples(self._scaled(inputs), self._tensor(target), *masks)
        cap = (high.size if real_low is None else real_low) + int(labelled.sum())
        with torch.enable_grad():
            self.history = Trainer(network, samples, self.schedule, self.seed).run(cap)
        return self

    def predict(self, x: ArrayLike, low: ArrayLike, medium: ArrayLike) -> np.ndarray:
        """Return the high fidelity, in the labels' unit and with the shape of `low`."""
        estimate = self.network.estimate(self._scaled(self._stack(x, low, medium)))
        return estimate.cpu().numpy() * self._scale[-1] + self._centre[-1]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the trained estimator as plain arrays, fit for `numpy.savez` without pickle."""
        options = {k: vars(self)[k] for k in ("seed", "standardise", "coordinate_spread")}
        settings = [asdict(self.architecture), asdict(self.schedule), options]
        weights = self.network.state_dict()
        return {
            "settings": np.frombuffer(json.dumps(settings, default=int).encode(), np.uint8),
            "centre": self._centre,
            "scale": self._scale,
            **{f"network.{name}": value.cpu().numpy().copy() for name, value in weights.items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], device: str | None = None) -> Self:
        """Rebuild an estimator from `to_arrays`."""
        layout, schedule, options = json.loads(arrays["settings"].tobytes())
        shape = Architecture(**layout | {k: tuple(layout[k]) for k in ("widths", "linear_widths")})
        model = cls(shape, Schedule(**schedule), **options, device=device)
        model._centre, model._scale = arrays["centre"], arrays["scale"]
        network = Network(shape, len(model._centre) - 3, model.seed)
        network.load_state_dict(
            {name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()}
        )
        model._network = network.to(model.device)
        return model

    def _start(self, inputs: np.ndarray, labels: np.ndarray) -> None:
        """Set the scaling and the starting weights."""
        columns = inputs.reshape(-1, inputs.shape[-1])
        self._centre, self._scale = np.zeros(columns.shape[1] + 1), np.ones(columns.shape[1] + 1)
        if self.standardise:
            self._centre = np.append(columns.mean(axis=0), labels.mean())
            spread = np.append(columns.std(axis=0), labels.std())
            self._scale = np.where(spread > 1e-12 * np.abs(self._centre), spread, 1)
            self._scale[:-3] /= self.coordinate_spread
            if self.architecture.residual:
                self._centre[-3:], self._scale[-3:] = self._centre[-2], self._scale[-2]
        self._network = Network(self.architecture, columns.shape[1] - 2, self.seed).to(self.device)

    def _stack(self, x: ArrayLike, low: ArrayLike, medium: ArrayLike) -> np.ndarray:
        """Check the inputs and join them as channels (coordinates..., low, medium)."""
        x, low, medium = np.asarray(x), np.asarray(low), np.asarray(medium)
        x = x[..., None] if x.shape == low.shape else x
        axes = 2 if self.architecture.convolutional else 1
        if low.ndim != axes or not x.shape[:-1] == low.shape == medium.shape:
            raise GravityError(
                f"SSLMF: low and medium must be {axes}-D and alike, and x may have one more "
                f"axis; got x {x.shape}, low {low.shape}, medium {medium.shape}"
            )
        inputs = np.concatenate([x, low[..., None], medium[..., None]], axis=-1)
        if not np.isfinite(inputs).all():
            raise GravityError("SSLMF: x, low and medium must be finite at every sample")
        return inputs

    def _scaled(self, inputs: np.ndarray) -> torch.Tensor:
        if inputs.shape[-1] != len(self._centre) - 1:
            raise GravityError(
                f"SSLMF: fitted on {len(self._centre) - 3} coordinates, "
                f"but x has {inputs.shape[-1] - 2}"
            )
        if self.standardise:
            inputs = (inputs - self._centre[:-1]) / self._scale[:-1]
        return self._tensor(inputs)

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)
