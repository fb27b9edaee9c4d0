"""Whole networks train as they do in PyTorch, through every fast kernel and pass."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from binding import hr  # noqa: F401 (so that the benchmark imports the build under test)

measure = runpy.run_path(str(Path(__file__).parents[3] / "bench" / "picture_models.py"))["measure"]


# Rounding grows with each step, in any engine: faster in deep networks and with few pictures.
@pytest.mark.parametrize(
    ("name", "batch", "steps"),
    [("lenet", 16, 10), ("cifar", 32, 5), ("resnet18", 4, 2), ("mobilenet_v2", 4, 2)],
)
def test_losses_follow_those_of_torch(name, batch, steps):
    ours, theirs = (measure(name, engine, 1, steps, batch)["losses"] for engine in ("headrace", "torch"))
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3)
    assert ours[-1] < ours[0]
