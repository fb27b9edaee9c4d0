"""The library's optimizers, for steps that are written by hand."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arguments import encode
from .._catalog import Descriptor, find
from .._errors import InvalidError
from .._graph.tensor import Tensor, TensorLike, Trace, Variable, active_trace, settled
from .._values import numpy_type, to_value

Variables: TypeAlias = Mapping[str, Variable] | Sequence[Variable]
Gradients: TypeAlias = Mapping[str, TensorLike | None] | Sequence[TensorLike | None]

_OPTIONS = find("options", "optimizing")["params"]


def with_options(descriptor: Descriptor) -> Descriptor:
    """An optimizer's own parameters, and those that all of them take."""
    return {**descriptor, "params": [*_OPTIONS[:1], *descriptor["params"], *_OPTIONS[1:]]}


def _named(items: Mapping[str, Any] | Sequence[Any]) -> dict[str, Any]:
    return dict(items) if isinstance(items, Mapping) else {str(i): item for i, item in enumerate(items)}


def _ref_of(trace: Trace, item: TensorLike | None) -> int:
    return -1 if item is None else trace.ref_of(item if isinstance(item, Tensor) else Tensor(item))


class Optimizer:
    """Made by `headrace.optim`. It knows variables by their key in a dict, or their place in a list."""

    def __init__(self, op: str, given: Mapping[str, Any]) -> None:
        params = dict(given)
        options = {param["name"]: params.pop(param["name"], None) for param in _OPTIONS}
        self._handle = _native.Optimizer(op, encode(options), encode(params))
        self._text = f"{op}({', '.join(f'{key}={value!r}' for key, value in given.items())})"

    def __repr__(self) -> str:
        return self._text

    def scale_loss(self, loss: Tensor) -> Tensor:
        """With `loss_scaling`, differentiate this in place of the loss. `update` undoes the scale."""
        trace = active_trace() or Trace(is_eager=True)
        (scaled,) = trace.results_of(self._handle.scale_loss(trace.graph, trace.ref_of(loss)))
        return scaled if trace is active_trace() else settled(scaled)

    def update(self, variables: Variables, gradients: Gradients, share: TensorLike | None = None) -> None:
        """Takes one batch's gradients, and changes the variables in place. It works alike within `jit`.

        With `accumulate`, batches count in proportion to `share`, such as their number of samples. A gradient
        that is not finite raises DataError and changes no variable, unless a loss scale explains it.
        """
        self._add_step(_named(variables), _named(gradients), share, flushes=False)

    def flush(self, variables: Variables) -> None:
        """Makes a step of the batches that have been accumulated so far, if there are any."""
        named = _named(variables)
        self._add_step(named, dict.fromkeys(named), None, flushes=True)

    def _add_step(
        self, variables: dict[str, Any], gradients: dict[str, Any], share: TensorLike | None, *, flushes: bool
    ) -> None:
        for name in sorted(variables.keys() ^ gradients.keys()):
            raise InvalidError(f'"{name}" has no {"gradient" if name in variables else "variable"}')
        for name, variable in variables.items():
            if not isinstance(variable, Variable):
                raise InvalidError(f'"{name}" must be a Variable')
        if len(set(map(id, variables.values()))) < len(variables):
            raise InvalidError("a variable is given twice")
        trace = active_trace() or Trace(is_eager=True)
        weights = [
            (name, trace.ref_of(item), _ref_of(trace, gradients[name])) for name, item in variables.items()
        ]
        refs = self._handle.update(trace.graph, weights, _ref_of(trace, share), flushes)
        for variable, ref in zip(variables.values(), refs, strict=True):
            trace.rebind(variable, ref)

    def _states(self, most: int) -> dict[str, NDArray[Any]]:
        values = self._handle.state(most)
        return {
            name: np.ndarray(shape, numpy_type(code), data) for name, (code, shape, data) in values.items()
        }

    @property
    def steps(self) -> int:
        """The place in the schedule."""
        return int(self._states(1)["steps"])

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """Copies of all that it remembers, such as "loss_scale", "skipped_steps" and "NAME.velocity"."""
        return self._states(sys.maxsize)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Takes what `state_dict` gave, also before the first update."""
        for name, array in state.items():
            self._handle.restore(name, to_value(name, np.asarray(array, order="C")))
