import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import structural_similarity

from gravity_sr.sdrl.losses import HUBER_MGAL, TERMS, Loss, masked_ssim
from gravity_sr.sdrl.networks import UNIT_MGAL, Dual, Primary
from gravity_sr.sdrl.settings import MARGIN, PRESETS, Architecture, Objective

SIDE = 12


def batch(share):
    torch.manual_seed(0)
    context = 10 * torch.randn(4, 1, SIDE + 2 * MARGIN, SIDE + 2 * MARGIN)
    weight = (torch.rand(2, 1, 4 * SIDE, 4 * SIDE) < share).float()
    return context, torch.randn(weight.shape).where(weight > 0, torch.nan), weight


def stirred(module):
    for parameter in module.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    return module


def loss_of(objective):
    return Loss(stirred(Primary(Architecture())), stirred(Dual(Architecture())), objective)


@given(st.integers(0, 1000), st.floats(0.01, 1))
def test_the_masked_ssim_equals_scikit_images_on_a_full_mask(seed, noise):
    random = np.random.default_rng(seed)
    a = random.random((20, 31))
    b = a + noise * random.normal(size=a.shape)
    x, y = (torch.from_numpy(image)[None, None] for image in (a, b))
    ssim = masked_ssim(x, y, torch.ones_like(x, dtype=torch.bool))[0].item()
    assert ssim == pytest.approx(structural_similarity(a, b, data_range=1), abs=1e-9)


def test_the_masked_ssim_ignores_unlabelled_cells():
    a = torch.rand(1, 1, 20, 20, generator=torch.Generator().manual_seed(0))
    mask = torch.zeros_like(a, dtype=torch.bool)
    mask[..., 9:11, :] = True
    ssim, windows = masked_ssim(a, a.where(mask, torch.nan), mask)
    assert ssim.item() == pytest.approx(1, abs=1e-4)
    assert windows.item() == 8 * 14


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("share", [0, 0.005, 0.5])
def test_gradients_are_finite_with_nan_labels_and_an_empty_mask(preset, share):
    loss = loss_of(PRESETS[preset].objective)
    total, _ = loss(*batch(share))
    total.backward()
    assert total.isfinite()
    assert all(
        parameter.grad.isfinite().all()
        for parameter in loss.parameters()
        if parameter.requires_grad
    )
    assert loss.alpha_logit.grad != 0


def test_equation_5_weighs_four_terms_and_only_the_cycle_sees_unlabelled_patches():
    objective = PRESETS["paper"].objective
    loss, (context, *labels) = loss_of(objective), batch(0.5)
    total, terms = loss(context, *labels)
    assert loss.alpha.item() == pytest.approx(0.9, abs=1e-3)
    assert (terms > 0).all()
    assert total.item() == pytest.approx(float(terms @ torch.tensor([1, 0.1, 0.4, 0.1])))
    other = loss(torch.cat([context[:2], 3 * context[2:].flip(2)]), *labels)[1]
    assert [n for n, a, b in zip(TERMS, terms, other, strict=True) if abs(a - b) > 1e-6] == [
        "cycle"
    ]


def test_the_supervised_mode_has_no_dual():
    loss, (context, *labels) = (
        loss_of(Objective(cycle=0, dual=0, consistency=0, anchor=0)),
        batch(0.5),
    )
    total, terms = loss(context[:2], *labels)
    assert loss.dual is None
    assert terms.tolist() == [total.item(), 0, 0, 0]


@pytest.mark.parametrize("preset", PRESETS)
def test_an_untrained_network_returns_the_satellite(preset):
    correction = Primary(PRESETS[preset].architecture)(batch(0)[0][:1])
    assert correction.shape[-2:] == (4 * SIDE, 4 * SIDE)
    assert not correction.any()


def test_the_correction_does_not_depend_on_the_fields_level():
    network, context = stirred(Primary(Architecture())), batch(0)[0]
    correction = network(context)
    assert correction.std() > 0.01
    torch.testing.assert_close(network(context + 200), correction, atol=2e-3, rtol=0)


@torch.no_grad()
def test_an_untrained_network_draws_no_checkerboard_on_a_plain():
    torch.manual_seed(0)
    network = Primary(Architecture())
    torch.nn.init.normal_(network.tail.weight)
    middle = network(torch.zeros(1, 1, 192, 192))[0, 0, 300:340, 300:340]
    assert middle.std() < 1e-4 * middle.abs().mean()


def test_the_anchor_charges_for_straying_from_the_untrained_correction():
    objective = Objective(primary=0, cycle=0, dual=0, consistency=0, anchor=0.5)
    loss = Loss(Primary(Architecture()), Dual(Architecture()), objective)
    context, *labels = batch(0.5)
    assert loss(context, *labels)[0] == 0
    loss.primary.tail.bias.data += 2 / UNIT_MGAL
    assert loss(context, *labels)[0].item() == pytest.approx(0.5 * 2**2 / (2 * HUBER_MGAL))
