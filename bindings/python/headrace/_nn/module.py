"""The base of every layer and model."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arguments import Path
from .._errors import Error, InvalidError
from .._graph.jit import depend_on
from .._graph.tensor import Tensor, Trace, Variable, tracing
from .._graph.tree import flatten, rebuild
from .._weights import pass_arrays


class Buffer(Variable):
    """A variable that is saved with its module, but that no optimizer changes."""


def _joined(prefix: str, name: object) -> str:
    return f"{prefix}.{name}" if prefix else str(name)


def _within(path: str, item: Any) -> Iterator[tuple[str, Module | Variable]]:
    if isinstance(item, Module | Variable):
        yield path, item
    elif isinstance(item, list | tuple | dict):
        for key, inner in item.items() if isinstance(item, dict) else enumerate(item):
            yield from _within(_joined(path, key), inner)


class Module:
    """Define `forward`, and keep modules and variables as attributes, also within lists and dicts.

    Layers infer the size of their input, so they have variables only after `build` or a first call.
    """

    _training = True
    _has_run = False
    _is_frozen = False

    def forward(self, *args: Any, **keywords: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define forward()")

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        try:
            result = self.forward(*args, **keywords)
        except Error as failure:
            self._name_culprit(failure)
            raise
        self._has_run = True
        return result

    def _name_culprit(self, failure: Error) -> None:
        """Puts the path of the module that failed before the message. Each caller does so again."""
        culprit, message = failure.__dict__.setdefault("_origin", (self, str(failure)))
        path = next((path for path, module in self.named_modules() if module is culprit), "")
        if path:
            failure.args = (f"{path}: {message}",)

    def build(self, *args: Any, **keywords: Any) -> Self:
        """Makes the variables for arguments like these. It computes nothing and changes no statistics."""
        trace = Trace(is_eager=False)
        leaves: list[Tensor] = []
        structure = flatten((args, keywords), leaves)
        inputs = [(trace.graph.input(leaf._value()), leaf._code, leaf.shape) for leaf in leaves]
        args, keywords = rebuild(structure, iter(trace.results_of(inputs)))
        with tracing(trace):
            self(*args, **keywords)
        return self

    def _members(self) -> Iterator[tuple[str, Module | Variable]]:
        return _within("", vars(self))

    def _takes(self, column: str) -> bool:
        """Whether a container should pass that keyword on."""
        parameters = list(inspect.signature(self.forward).parameters.values())[1:]
        return any(item.name == column or item.kind is item.VAR_KEYWORD for item in parameters)

    def named_modules(self, prefix: str = "") -> Iterator[tuple[str, Module]]:
        """This module and all within it, with their paths."""
        yield prefix, self
        for name, member in self._members():
            if isinstance(member, Module):
                yield from member.named_modules(_joined(prefix, name))

    def _variables(self, prefix: str = "", *, may_be_unused: bool = False) -> Iterator[tuple[str, Variable]]:
        for name, member in self._members():
            path = _joined(prefix, name)
            if isinstance(member, Module):
                yield from member._variables(path, may_be_unused=may_be_unused or self._has_run)
            else:
                yield path, member

    def parameters(self) -> dict[str, Variable]:
        """The variables to train, by name. One that is shared comes once."""
        frozen = {
            id(member)
            for _, module in self.named_modules()
            if module._is_frozen
            for _, member in module._members()
        }
        first: dict[int, tuple[str, Variable]] = {}
        for name, variable in self._variables():
            if not isinstance(variable, Buffer) and id(variable) not in frozen:
                first.setdefault(id(variable), (name, variable))
        return dict(first.values())

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """Copies of the parameters and buffers, under the names that PyTorch gives them."""
        return {name: variable.numpy().copy() for name, variable in self._variables()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Overwrites the variables in place, or none of them unless all names and shapes agree."""
        variables = dict(self._variables())
        for name in sorted(variables.keys() ^ state.keys()):
            raise InvalidError(
                f'the state has no "{name}"' if name in variables else f'no layer takes "{name}"'
            )
        values = {name: Tensor(state[name], variable.dtype) for name, variable in variables.items()}
        for name, value in values.items():
            given, needed = list(value.shape), list(variables[name].shape)
            if given != needed:
                raise InvalidError(f'"{name}" is {given} in the state, but {needed} in the model')
        for name, value in values.items():
            np.copyto(variables[name].numpy(), value.numpy())

    def load_weights(
        self,
        path: Path,
        *,
        rename: Mapping[str, str] | None = None,
        new: str | Sequence[str] = (),
        ignore: str | Sequence[str] = (),
    ) -> None:
        """Overwrites the variables from a file. What is left out or converted is told as a warning.

        Args:
            rename: New names by patterns of those in the file.
            new: The layers that keep their values.
            ignore: The file's layers that are left out.
        """
        state = self.state_dict()
        pass_arrays(_native.fill_weights, path, state, rename, new=new, ignore=ignore)
        self.load_state_dict(state)

    def freeze(self, frozen: bool = True) -> Self:
        """Keeps the variables out of `parameters`, and has batch normalisation use its running statistics."""
        for _, module in self.named_modules():
            module._is_frozen = frozen
        return self

    @property
    def training(self) -> bool:
        """True at first. A compiled function that reads it has a plan for each mode."""
        depend_on(self, "_training")
        return self._training

    def train(self, mode: bool = True) -> Self:
        """Turns dropout on, and has batch normalisation use and record each batch's statistics."""
        for _, module in self.named_modules():
            module._training = mode
        return self

    def eval(self) -> Self:
        return self.train(False)
