"""Modules that stand for the library's layers."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from .. import _native
from .._arguments import encode
from .._catalog import Descriptor, docstring_of, find, make_function
from .._errors import InvalidError
from .._graph.jit import depend_on
from .._graph.tensor import Tensor, Trace, Variable, active_trace, settled
from .._values import numpy_type, to_value
from .containers import refuse_other_columns
from .module import Buffer, Module

_ROLE_WEIGHT = 1  # of hr_role
_SPELLINGS = {"relu": "ReLU", "relu6": "ReLU6", "prelu": "PReLU", "silu": "SiLU", "resnet": "ResNet"}
_SPELLINGS |= {"hswish": "HSwish", "hsigmoid": "HSigmoid"}
_SPELLINGS |= {name: name.upper() for name in ("elu", "gelu", "lstm", "psnr", "ssim")}


def _seeds_from(first: int) -> Iterator[int]:
    for ordinal in itertools.count():
        yield int.from_bytes(hashlib.sha256(f"{first} {ordinal}".encode()).digest()[:7])


_seeds = [_seeds_from(0)]


def seed(number: int) -> None:
    """Keys the first weights, and the dropout, of the layers that are made from here on. It is 0 at first."""
    _seeds[0] = _seeds_from(number)


class Layer(Module):
    """One of the library's layers. Its variables are attributes, such as `weight`, once it is built."""

    _descriptor: ClassVar[Descriptor]

    def __init__(self, **params: Any) -> None:
        self._params = params
        self._seed = next(_seeds[0])
        self._key = Variable(np.int64(self._seed))
        self._own: dict[str, Variable] = {}

    def __getattr__(self, name: str) -> Variable:
        own: dict[str, Variable] = vars(self).get("_own", {})
        if name not in own:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return own[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self).get("_own", {}):
            super().__setattr__(name, value)
        elif isinstance(value, Variable):  # to share it with another layer
            self._own[name] = value
        else:
            raise TypeError(f"{name} must be a Variable")

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self._params.items())})"
        )

    def _members(self) -> Iterator[tuple[str, Module | Variable]]:
        """The library's variables, and whatever a subclass keeps."""
        yield from self._own.items()
        yield from (item for item in super()._members() if item[0].split(".")[0] not in ("_own", "_key"))

    def _variables(self, prefix: str = "", *, may_be_unused: bool = False) -> Iterator[tuple[str, Variable]]:
        if not self._has_run and not may_be_unused:
            raise InvalidError(
                f"{prefix or repr(self)} has seen no input yet; call build() with an example first"
            )
        return super()._variables(prefix)

    def _column_params(self) -> dict[str, str]:
        """By the name of each column that it can take, the parameter that names it."""
        names = [param["name"] for param in self._descriptor["params"] if param["type"] == "text"]
        return {self._params.get(name) or name: name for name in names}

    def _takes(self, column: str) -> bool:
        return column in self._column_params()

    def _make_variables(self, x: Tensor, columns: dict[str, Tensor], params: dict[str, Any]) -> None:
        graph = _native.Graph()

        def stand_in(like: Tensor) -> int:
            return graph.input(to_value("tensor", np.empty(like.shape, numpy_type(like._code))))

        bound = {name: stand_in(tensor) for name, tensor in columns.items()}
        use = self._descriptor["name"], stand_in(x), bound, self._training, encode(params)
        values, roles = graph.first_values(self._seed, use)
        for name, value in values.items():
            self._own[name] = (Variable if roles[name][1] == _ROLE_WEIGHT else Buffer)(
                Tensor._of_value(value)
            )
            if name in vars(self):  # it was assigned before the layer was built
                setattr(self, name, vars(self)[name])
                del vars(self)[name]
        self._has_run = True

    def forward(self, x: Any, **columns: Any) -> Tensor:
        refuse_other_columns(self, columns)
        x = _tensor(x)
        given = {name: _tensor(value) for name, value in columns.items() if value is not None}
        params = self._params | {
            param: name for name, param in self._column_params().items() if name in given
        }
        if not self._has_run:
            self._make_variables(x, given, params)
        trace = active_trace() or Trace(is_eager=True)
        depend_on(self, "_is_frozen")
        keeps_statistics = self._is_frozen and any(isinstance(own, Buffer) for own in self._own.values())
        is_training = self.training and not keeps_statistics
        tensors: dict[str, Tensor] = {**self._own, **given, **({"key": self._key} if is_training else {})}
        bound = {name: trace.ref_of(tensor) for name, tensor in tensors.items()}
        results, latest = trace.graph.layer(
            self._descriptor["name"], trace.ref_of(x), bound, is_training, encode(params)
        )
        for name, (ref, _) in latest.items():
            if ref != bound[name]:
                trace.rebind(tensors[name], ref)
        (y,) = trace.results_of(results)
        return y if trace is active_trace() else settled(y)


def _tensor(item: Any) -> Tensor:
    return item if isinstance(item, Tensor) else Tensor(item)


def _columns_of(layers: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for layer in layers:
        for param in find("layer", layer["op"])["params"]:
            value = layer.get(param["name"], param.get("default"))
            if value and param["type"] == "list":
                yield from _columns_of(value)
            elif value and param["type"] == "text":
                yield value


class Layers(Layer):
    """The "layers" of a recipe as one module, whose variables have the names of that recipe's checkpoints."""

    _descriptor = find("layer", "sequential")

    def __init__(self, layers: Sequence[Mapping[str, Any]]) -> None:
        super().__init__(layers=layers)

    def _takes(self, column: str) -> bool:
        return column in _columns_of(self._params["layers"])


def class_name(descriptor: Descriptor) -> str:
    return "".join(_SPELLINGS.get(word, word.capitalize()) for word in descriptor["name"].split("_"))


def is_container(descriptor: Descriptor) -> bool:
    return any(param["type"] == "list" for param in descriptor["params"])


def make_class(descriptor: Descriptor) -> type[Layer]:
    def initialise(_: str, given: dict[str, Any]) -> None:
        Layer.__init__(given.pop("self"), **given)

    name = class_name(descriptor)
    members = {
        "_descriptor": descriptor,
        "__init__": make_function({**descriptor, "name": name}, initialise, is_method=True),
        "__doc__": docstring_of(descriptor),
        "__module__": "headrace.nn",
    }
    return type(name, (Layer,), members)
