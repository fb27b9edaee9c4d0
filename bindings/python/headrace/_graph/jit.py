"""Compiling functions."""

from __future__ import annotations

import functools
import threading
import types
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Unpack

from .. import _native
from .._arguments import encode
from .._values import Value, to_value
from .device import current_device
from .tensor import Tensor, Trace, Variable, active_trace, tracing
from .tree import flatten, rebuild

if TYPE_CHECKING:
    from .._options import CompileOptions

_MOST_PLANS = 64


# By the owner's id and the attribute: the owner, and the value that was read first.
_Settings: TypeAlias = dict[tuple[int, str], tuple[object, Hashable]]


class _Reads(threading.local):
    settings: _Settings | None = None


_reads = _Reads()


def depend_on(owner: object, attribute: str) -> None:
    """The function that is being compiled, if any, needs a plan for each value of that attribute."""
    if _reads.settings is not None:
        _reads.settings.setdefault((id(owner), attribute), (owner, getattr(owner, attribute)))


class _Traced(NamedTuple):
    plan: _native.Plan
    structure: Hashable  # of the results
    kept: list[object]  # what it calls; and the variables among the arguments, so that their ids stay theirs
    memories: frozenset[int]  # the ids of its variables' arrays, which the plan keeps


def _input_of(leaf: Tensor, traced: _Traced) -> Value:
    """One on the memory of a variable is copied, since passes may move its readers past an update."""
    array = leaf.numpy()
    is_shared = id(array) in traced.memories or id(array.base) in traced.memories
    return to_value("tensor", array.copy() if is_shared else array)


class Compiled:
    """Made by `jit`."""

    def __init__(self, function: Callable[..., Any], options: CompileOptions) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._options = options
        self._plans: dict[Hashable, _Traced] = {}
        self._settings: _Settings = {}

    def __get__(self, owner: Any, kind: type | None = None) -> Any:
        return self if owner is None else types.MethodType(self, owner)

    def _trace(self, structure: Hashable, leaves: list[Tensor], options: CompileOptions) -> _Traced:
        trace = Trace(is_eager=False)

        def stand_in(leaf: Tensor) -> Tensor:
            if isinstance(leaf, Variable):
                return leaf
            return Tensor._within(trace, (trace.graph.input(leaf._value()), leaf._code, leaf.shape))

        args, keywords = rebuild(structure, iter([stand_in(leaf) for leaf in leaves]))
        results: list[Tensor] = []
        with tracing(trace):
            result_structure = flatten(self._function(*args, **keywords), results)
        for result in results:
            trace.graph.output(trace.ref_of(result))
        trace.is_open = False
        plan = _native.Plan(trace.graph, current_device()._handle, encode(options))
        return _Traced(
            plan,
            result_structure,
            [*trace.callbacks, *(leaf for leaf in leaves if isinstance(leaf, Variable))],
            frozenset(id(variable._array) for variable in trace.variables()),
        )

    def _plan_for(self, structure: Hashable, leaves: list[Tensor]) -> _Traced:
        kinds = tuple(id(leaf) if isinstance(leaf, Variable) else (leaf._code, leaf.shape) for leaf in leaves)
        key = structure, kinds, current_device()._handle
        modes = {read: getattr(owner, read[1]) for read, (owner, _) in self._settings.items()}
        try:
            hash(structure)
        except TypeError as cause:
            raise TypeError(
                f"an argument that is not an array is part of the code, but is of {cause}"
            ) from None
        traced = self._plans.pop((key, *modes.values()), None)
        if traced is None:
            settings: _Settings = {}
            outer, _reads.settings = _reads.settings, settings
            try:
                traced = self._trace(structure, leaves, self._options)
            finally:
                _reads.settings = outer
            self._settings |= settings
            modes |= {read: value for read, (_, value) in settings.items()}
        self._plans[(key, *modes.values())] = traced  # the most recently used comes last
        if len(self._plans) > _MOST_PLANS:
            del self._plans[next(iter(self._plans))]
        return traced

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if active_trace() is not None:  # it becomes part of the caller's graph
            return self._function(*args, **keywords)
        leaves: list[Tensor] = []
        traced = self._plan_for(flatten((args, keywords), leaves), leaves)
        inputs = [_input_of(leaf, traced) for leaf in leaves if not isinstance(leaf, Variable)]
        outputs = traced.plan.run(inputs)
        return rebuild(traced.structure, map(Tensor._of_value, outputs))

    def text(self, *args: Any, **keywords: Any) -> str:
        """The graph for these arguments after the passes that `show` names, or by default as it runs."""
        leaves: list[Tensor] = []
        structure = flatten((args, keywords), leaves)
        if self._options.get("show"):
            return self._plan_for(structure, leaves).plan.text()
        every_stage = self._trace(structure, leaves, {**self._options, "show": "all"}).plan.text()
        return every_stage.rsplit("== ", 1)[1].split("\n", 1)[1]

    def memory_size(self, *args: Any, **keywords: Any) -> int:
        """The bytes that a run on these arguments needs for its results and scratch."""
        leaves: list[Tensor] = []
        return self._plan_for(flatten((args, keywords), leaves), leaves).plan.memory_size()


def jit(function: Callable[..., Any], **options: Unpack[CompileOptions]) -> Compiled:
    """Compiles `function`, which then runs in Python only once for each set of types and shapes.

    Arrays among the arguments, also within tuples, lists and dicts, are its inputs. Any other argument is
    part of the code, so a new value compiles anew. Variables are read at each run; other tensors that it
    closes over are copied once. The options are those of `headrace help compile`.
    """
    return Compiled(function, options)
