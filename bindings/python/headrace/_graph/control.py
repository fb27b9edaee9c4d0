"""Branches, loops, hooks and taps, which mean the same in eager mode and within `jit`."""

import itertools
import operator
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._errors import DataError, InvalidError
from .._values import Value
from .tensor import Described, Tensor, TensorLike, Trace, Variable, active_trace, tracing
from .tree import flatten, rebuild

Result = TypeVar("Result")

_MOST_RESULTS = 1 << 14


def _tensor(item: Any) -> Tensor:
    return item if isinstance(item, Tensor) else Tensor(item)


def _recording() -> Trace | None:
    trace = active_trace()
    return None if trace is None or trace.is_eager else trace


def _holds(predicate: Any) -> bool:
    tensor = _tensor(predicate)
    if tensor.dtype != "bool" or tensor.size != 1:
        raise DataError(f"the condition is {tensor.dtype} {list(tensor.shape)}, expected one bool")
    return bool(tensor.item())


def _leaves_of(tree: Any) -> tuple[Hashable, list[Tensor]]:
    leaves: list[Tensor] = []
    return flatten(tree, leaves, numbers_are_leaves=True), leaves


def _eager_result(structure: Hashable, leaves: list[Tensor]) -> Any:
    """Variables among them are copied, as a compiled branch or loop does."""
    return rebuild(
        structure, (leaf.astype(leaf.dtype) if isinstance(leaf, Variable) else leaf for leaf in leaves)
    )


def cond(predicate: TensorLike, if_true: Callable[[], Result], if_false: Callable[[], Result]) -> Result:
    """Runs one of two functions, which give tensors of the same types and shapes, and change no variable."""
    trace = _recording()
    result: Result
    if trace is None:
        result = _eager_result(*_leaves_of(if_true() if _holds(predicate) else if_false()))
        return result
    structures = []

    def branch(which: int, no_inputs: list[Described]) -> list[int]:
        structure, leaves = _leaves_of((if_true, if_false)[which]())
        structures.append(structure)
        if structure != structures[0] or len(leaves) > _MOST_RESULTS:
            raise DataError(f"the branches must give results of one structure, and at most {_MOST_RESULTS}")
        return [trace.ref_of(leaf) for leaf in leaves]

    results = trace.graph.cond(trace.ref_of(_tensor(predicate)), branch, _MOST_RESULTS)
    result = rebuild(structures[0], iter(trace.results_of(results)))
    return result


def _loop(
    goes_on: Callable[[Any], Any] | None,
    body: Callable[[Tensor, Any], Any],
    state: Any,
    most_trips: int | None,
) -> Any:
    if most_trips is not None and operator.index(most_trips) < 0:
        raise InvalidError(f"a loop cannot make {most_trips} trips")
    structure, leaves = _leaves_of(state)
    types = [(leaf.dtype, leaf.shape) for leaf in leaves]

    def make_trip(trip: Tensor, before: list[Tensor]) -> list[Tensor]:
        after_structure, after = _leaves_of(body(trip, rebuild(structure, iter(before))))
        after_types = [(leaf.dtype, leaf.shape) for leaf in after]
        if after_structure != structure or after_types != types:
            raise DataError(f"a trip must keep the state's structure, but {types} became {after_types}")
        return after

    trace = _recording()
    if trace is None:
        for trip in itertools.islice(itertools.count(), most_trips):
            if goes_on is not None and not _holds(goes_on(rebuild(structure, iter(leaves)))):
                break
            leaves = make_trip(Tensor(trip), leaves)
        return _eager_result(structure, leaves)

    def record(which: int, described: list[Described]) -> list[int]:
        trip, *before = trace.results_of(described)
        if which == 0 and goes_on is not None:
            return [trace.ref_of(_tensor(goes_on(rebuild(structure, iter(before)))))]
        return [trace.ref_of(leaf) for leaf in make_trip(trip, before)]

    refs = [trace.ref_of(leaf) for leaf in leaves]
    results = trace.graph.loop(-1 if most_trips is None else most_trips, goes_on is not None, record, refs)
    return rebuild(structure, iter(trace.results_of(results)))


def while_loop(
    goes_on: Callable[[Any], TensorLike],
    body: Callable[[Any], Any],
    state: Any,
    *,
    most_trips: int | None = None,
) -> Any:
    """Replaces `state` by `body(state)` while `goes_on(state)`, at most `most_trips` times. The state is
    tensors within tuples, lists and dicts. A compiled gradient needs `most_trips`, and room for that many."""
    return _loop(goes_on, lambda trip, before: body(before), state, most_trips)


def for_loop(trips: int, body: Callable[[Tensor, Any], Any], state: Any) -> Any:
    """Replaces `state` by `body(trip, state)` for each trip from 0. Its body is compiled only once."""
    return _loop(None, body, state, trips)


def gradient_hook(x: TensorLike, change: Callable[[Tensor], TensorLike | None]) -> Tensor:
    """Gives `x` again. The gradient that flows back through the result goes through `change`, which may give
    None to leave it as it is."""
    trace = active_trace()
    if trace is None:
        return _tensor(x)

    def hook(which: int, described: list[Described]) -> list[int]:
        (gradient,) = trace.results_of(described)
        was_open, trace.is_open = trace.is_open, True  # the trainer differentiates after closing it
        try:
            with tracing(trace):
                changed = change(gradient)
        finally:
            trace.is_open = was_open
        return [trace.ref_of(gradient if changed is None else _tensor(changed))]

    pair = trace.graph, hook
    trace.callbacks.append(pair)
    return trace.results_of(trace.graph.hook(trace.ref_of(_tensor(x)), pair))[0]


def tap(x: TensorLike, look: Callable[[NDArray[Any]], object] = print) -> None:
    """Calls `look` with a copy of the elements each time that this point is reached, also within `jit`."""
    trace = _recording()
    if trace is None:
        with tracing(None):
            look(np.array(_tensor(x).numpy()))
        return

    def show(value: Value) -> None:
        look(Tensor._of_value(value).numpy())

    trace.callbacks.append(show)
    trace.graph.tap(trace.ref_of(_tensor(x)), show)
