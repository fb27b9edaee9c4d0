"""One table of cases serves every check of an operator. A family lists its cases in operator_cases/NAME.py.

Each has a reference in NumPy, in PyTorch or in both. tests/ops/test_operators.py and
tests/conformance/torch/test_operators.py run them.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import operator_cases
from binding import hr


def floats(*shape, low=-2.0, high=2.0):
    """Uniform float32. They are distinct and spread out, so that small steps cross no kink or tie."""

    def make(rng):
        count = int(np.prod(shape, dtype=np.int64))
        places = (rng.permutation(count) + rng.uniform(0.2, 0.8, count)) / max(count, 1)
        return (low + (high - low) * places).astype(np.float32).reshape(shape)

    return make


def integers(*shape, low=0, high=10, dtype="int64"):
    return lambda rng: rng.integers(low, high, shape).astype(dtype)


def bools(*shape):
    return lambda rng: np.asarray(rng.random(shape) < 0.5)


@dataclass
class Case:
    op: str
    inputs: list  # arrays, or the makers above; a list among them is the operator's input that repeats
    numpy: Callable | None  # the inputs (floats as float64) to the results; None if only PyTorch can say
    torch: Callable | str | None = None  # (torch, *inputs) to the results, or the name of that function
    params: dict = field(default_factory=dict)
    tolerance: float = 1e-5  # both relative and absolute
    gradients: int = 2  # the order up to which they exist
    halves: bool = True  # whether it means anything in 16 bits
    large: bool = False  # for the fast kernels' tiles and threads: no finite differences

    def arrays(self):
        rng = np.random.default_rng(7)

        def make(item):
            return (
                [make(part) for part in item]
                if isinstance(item, list)
                else item(rng)
                if callable(item)
                else item
            )

        return [np.asarray(leaf) for leaf in flat([make(item) for item in self.inputs])]

    def nest(self, leaves):
        rest = iter(leaves)
        return [[next(rest) for _ in item] if isinstance(item, list) else next(rest) for item in self.inputs]

    def run(self, *leaves):
        """The results, as a list."""
        return flat(getattr(hr.ops, self.op)(*self.nest(leaves), **self.params))

    def __str__(self):
        return self.op


def flat(items):
    return [leaf for item in items for leaf in flat(item)] if isinstance(items, list | tuple) else [items]


def is_float(array):
    return "float" in str(array.dtype)


def seeds_for(results):
    """Weights that make one number of all the results."""
    rng = np.random.default_rng(11)
    return [rng.uniform(0.5, 1.5, tuple(result.shape)).astype(np.float32) for result in results]


def weighted_sum(results):
    pairs = zip(results, seeds_for(results), strict=True)
    return sum((result.astype("float32") * seed).sum() for result, seed in pairs if is_float(result))


def gradient_of(function):
    """From a function of arrays to a list, makes that of the weighted sum's gradients by its float inputs."""

    def gradient(*arrays):
        positions = [position for position, array in enumerate(arrays) if is_float(array)]
        return list(hr.grad(lambda *inputs: weighted_sum(function(*inputs)), positions)(*arrays))

    return gradient


def assert_close(got, want, tolerance):
    assert len(got) == len(want)
    for ours, theirs in zip(map(np.asarray, got), map(np.asarray, want), strict=True):
        assert (ours.shape, is_float(ours)) == (theirs.shape, is_float(theirs))
        if is_float(ours):
            np.testing.assert_allclose(
                ours.astype(np.float64), theirs.astype(np.float64), tolerance, tolerance
            )
        else:
            np.testing.assert_array_equal(ours, theirs)


def all_cases():
    families = (module.name for module in pkgutil.iter_modules(operator_cases.__path__))
    return [case for name in families for case in importlib.import_module(f"operator_cases.{name}").CASES]
