"""Differentiating functions."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .._errors import InvalidError
from .tensor import Tensor, Trace, active_trace, apply, settled, tracing
from .tree import flatten, rebuild


@contextmanager
def _renamed(trace: Trace, tensors: list[Tensor]) -> Iterator[list[int]]:
    """Gives them new refs for a while, so that what was made from them earlier counts as a constant."""
    names: dict[int, tuple[Tensor, int, int]] = {}
    for tensor in tensors:
        if id(tensor) not in names:
            names[id(tensor)] = tensor, trace.ref_of(tensor), apply("identity", [tensor])[0]._ref
            trace.rebind(tensor, names[id(tensor)][2])
    try:
        yield [trace.ref_of(tensor) for tensor in tensors]
    finally:
        for tensor, old, new in names.values():
            if trace.ref_of(tensor) == new:  # or else it has been updated
                trace.rebind(tensor, old)


def _differentiate(
    trace: Trace,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    keywords: dict[str, Any],
    positions: Any,
    variables: Any,
    has_aux: bool,
) -> Any:
    arguments = list(args)
    listed: list[Tensor] = []
    variable_structure = flatten(variables, listed)
    refs: list[int] = []
    structures = []
    with _renamed(trace, listed) as variable_refs:
        for position in () if positions is None else [positions] if isinstance(positions, int) else positions:
            leaves: list[Tensor] = []
            structures.append(flatten(arguments[position], leaves, numbers_are_leaves=True))
            renamed = [apply("identity", [leaf])[0] for leaf in leaves]  # their other uses do not count
            arguments[position] = rebuild(structures[-1], iter(renamed))
            refs += map(trace.ref_of, renamed)
        refs += variable_refs
        result = function(*arguments, **keywords)

    loss = result[0] if has_aux else result
    if not isinstance(loss, Tensor) or loss.size != 1:
        raise InvalidError(f"the function must give a tensor of one element, not {loss!r}")
    gradients = iter(trace.results_of(trace.graph.gradients(trace.ref_of(loss), -1, refs)))
    by_position = tuple(rebuild(structure, gradients) for structure in structures)
    of_arguments = by_position[0] if isinstance(positions, int) else by_position
    if variables is None:
        return result, of_arguments
    of_variables = rebuild(variable_structure, gradients)
    return result, of_variables if positions is None else (of_arguments, of_variables)


def value_and_grad(
    function: Callable[..., Any],
    argnums: int | Sequence[int] | None = 0,
    *,
    variables: Any = None,
    has_aux: bool = False,
) -> Callable[..., Any]:
    """Makes a function that gives what `function` gives, and its gradients. It can be differentiated again.

    Args:
        function: Gives a tensor of one element; with `has_aux`, a tuple that begins with one.
        argnums: The arguments to differentiate by. Each may be a tuple, list or dict of tensors.
        variables: Variables that it reads, in a list or dict, to differentiate by. With `argnums` as well,
            the gradients are a pair: those of the arguments, and those of the variables.
    """

    @functools.wraps(function)
    def differentiated(*args: Any, **keywords: Any) -> Any:
        outer = active_trace()
        trace = outer or Trace(is_eager=True)
        with tracing(trace):
            result = _differentiate(trace, function, args, keywords, argnums, variables, has_aux)
        if outer is not None:
            return result
        trace.callbacks.clear()  # hooks refer to the trace, so its memory would wait for the collector
        leaves: list[Tensor] = []
        return rebuild(flatten(result, leaves), map(settled, leaves))

    return differentiated


def grad(
    function: Callable[..., Any],
    argnums: int | Sequence[int] | None = 0,
    *,
    variables: Any = None,
    has_aux: bool = False,
) -> Callable[..., Any]:
    """As `value_and_grad`, for the gradients alone; with `has_aux`, and the rest of the function's tuple."""
    both = value_and_grad(function, argnums, variables=variables, has_aux=has_aux)

    @functools.wraps(function)
    def differentiated(*args: Any, **keywords: Any) -> Any:
        result, gradients = both(*args, **keywords)
        return (gradients, *result[1:]) if has_aux else gradients

    return differentiated
