"""What MindSpore's transforms share. A subclass lists its arguments as a dataclass does."""

import copy
import dataclasses
import enum
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, dataclass_transform

import numpy as np

from ..._description import NamedStage, Transform
from ..._errors import InvalidError
from ..._inputs import from_items
from ..._values import Column, infer_column
from . import config
from ._chain import Chain, Step
from ._table import Table
from ._values import Form, absorb, is_pil, to_pil


def engine_value(argument: Any) -> Any:
    """The engine's choices have the names of MindSpore's, in lower case."""
    if isinstance(argument, Mapping):
        return {key: engine_value(value) for key, value in argument.items()}
    return argument.name.lower() if isinstance(argument, enum.Enum) else argument


class _Caller:
    """Runs an operation on values of given types. Each call is an epoch of one row, and so draws anew."""

    def __init__(
        self, operation: "Operation", columns: dict[str, Column], starts_as_pil: bool, row: Any
    ) -> None:
        self._rows = [row]
        names = list(columns)
        chain = Chain(Table(from_items(self._rows, columns), names), names, is_pil=starts_as_pil)
        copy.copy(operation)._add_to(chain)  # a step that held the original would keep it, and so us, alive
        self._ends_as_pil = chain.is_pil
        self._table = chain.finish(None)
        self.chance = config._settings.chance
        self._loader = self._table.pipeline.seed(self.chance.getrandbits(62)).loader(tuples=True, threads=1)
        self._turn = threading.Lock()

    def __call__(self, row: Any) -> Any:
        with self._turn:
            self._rows[0] = row
            (values,) = iter(self._loader)
        arrays = self._table.present(self._table.names, values)
        results = tuple(map(to_pil, arrays) if self._ends_as_pil else arrays)
        return results if len(results) > 1 else results[0]


# Kept apart from the operations, which can so be copied and pickled.
_callers: weakref.WeakKeyDictionary["Operation", dict[Any, _Caller]] = weakref.WeakKeyDictionary()


@dataclass_transform(eq_default=False)
class Operation:
    _name: ClassVar[str]  # of the engine's transform

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name is not None:
            cls._name = name
        if cls.__module__.startswith("headrace."):
            dataclasses.dataclass(eq=False)(cls)

    def __post_init__(self) -> None:
        """Raises a wrong argument where it was written."""
        transforms = [step for step in self._steps(is_pil=False) if isinstance(step, Transform)]
        try:
            NamedStage("map", {"column": "input", "transforms": transforms})
        except InvalidError as mistake:
            raise InvalidError(f"{type(self).__name__}: {mistake}") from None

    def _transform(self, *left_out: str, **changed: Any) -> Transform:
        """The engine's transform, with the arguments that have the same name and meaning in both."""
        names = [field.name for field in dataclasses.fields(self)]  # type: ignore[arg-type]
        arguments = {name: getattr(self, name) for name in names if name not in left_out}
        return Transform(self._name, engine_value({**arguments, **changed}))

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform()]

    def _leaves_pil(self, is_pil: bool) -> bool:
        return False

    def _is_plain(self) -> bool:
        """Whether `_steps` says it all, and in C, so that it can stand within another transform."""
        has_only_steps = type(self)._add_to is Operation._add_to
        return has_only_steps and all(isinstance(step, Transform) for step in self._steps(is_pil=False))

    def _add_to(self, chain: Chain) -> None:
        was_pil = chain.is_pil
        chain.add(*self._steps(was_pil))
        chain.is_pil = self._leaves_pil(was_pil)

    def __call__(self, *inputs: Any) -> Any:
        """Transforms arrays, or Pillow's pictures, at once."""
        if not inputs:
            raise TypeError(f"{type(self).__name__} needs something to transform")
        row = tuple(absorb(np.asarray(value) if is_pil(value) else value, Form.RECORD) for value in inputs)
        columns = {f"input_{index}": infer_column("input", value) for index, value in enumerate(row)}
        key = (is_pil(inputs[0]), *columns.values())
        callers = _callers.setdefault(self, {})
        caller = callers.get(key)
        if caller is None or caller.chance is not config._settings.chance:  # a new seed, or a new process
            caller = callers[key] = _Caller(self, columns, is_pil(inputs[0]), row)
        return caller(row)


def is_built_in(operation: Any) -> bool:
    """A user's subclass with a `__call__` of its own is a Python function."""
    return isinstance(operation, Operation) and type(operation).__call__.__module__.startswith("headrace.")


def add_operations(chain: Chain, operations: Iterable[Callable[..., Any]]) -> None:
    for operation in operations:
        if isinstance(operation, Operation) and is_built_in(operation):
            operation._add_to(chain)
        elif callable(operation):
            chain.add(operation)
        else:
            raise TypeError(f"a {type(operation).__name__} is neither a transform nor a function")
