"""Our optimizers, schedules and clipping beside PyTorch's. It has no lamb, lars or ftrl."""

import numpy as np
import pytest
import torch
from binding import hr
from optimizers import CASES, RATE, problem
from torch.optim import lr_scheduler

THEIRS = {
    "sgd": "SGD",
    "momentum": "SGD",
    "adam": "Adam",
    "adam_weight_decay": "AdamW",
    "rms_prop": "RMSprop",
}
STEPS = 20


def make_theirs(op, params, weight):
    settings = {"eps" if name == "epsilon" else name: value for name, value in params.items()}
    if "adam" in op:
        settings["betas"] = settings.pop("beta1", 0.9), settings.pop("beta2", 0.999)
    return getattr(torch.optim, THEIRS[op])([weight], RATE, **settings)


def compare(op, params, options=None, schedule=None, clip=None):
    start, gradients = problem((5, 37), STEPS)
    variable, ours = hr.Variable(start), getattr(hr.optim, op)(RATE, **params, **options or {})
    weight = torch.tensor(start, requires_grad=True)
    theirs = make_theirs(op, params, weight)
    scheduler = schedule(theirs) if schedule else None
    for gradient in gradients:
        ours.update([variable], [gradient])
        weight.grad = torch.tensor(gradient)
        if clip:
            clip([weight])
        theirs.step()
        if scheduler:
            scheduler.step()
        np.testing.assert_allclose(variable, weight.detach(), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("op", "params"), [case for case in CASES if case[0] in THEIRS], ids=str)
def test_optimizers(op, params):
    compare(op, params)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (hr.optim.cosine(end=0.1), lambda base: lr_scheduler.CosineAnnealingLR(base, STEPS, 0.1 * RATE)),
        (hr.optim.linear(end=0.1), lambda base: lr_scheduler.LinearLR(base, 1, 0.1, STEPS)),
        (hr.optim.polynomial(3), lambda base: lr_scheduler.PolynomialLR(base, STEPS, 3)),
        (hr.optim.step([0.5, 0.75]), lambda base: lr_scheduler.MultiStepLR(base, [10, 15])),
        (hr.optim.exponential(end=0.9**STEPS), lambda base: lr_scheduler.ExponentialLR(base, 0.9)),
        (hr.optim.one_cycle(), lambda base: lr_scheduler.OneCycleLR(base, RATE, STEPS, cycle_momentum=False)),
    ],
)
def test_schedules(ours, theirs):
    compare("sgd", {}, {"schedule": ours, "steps": STEPS}, schedule=theirs)


def test_clipping():
    compare(
        "sgd", {}, {"clip_norm": 13.5}, clip=lambda weights: torch.nn.utils.clip_grad_norm_(weights, 13.5)
    )
    compare("sgd", {}, {"clip_value": 1}, clip=lambda weights: torch.nn.utils.clip_grad_value_(weights, 1))
