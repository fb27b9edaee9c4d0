"""A function for each of the library's operators. They take tensors, arrays or numbers, and give tensors."""

from collections.abc import Callable
from typing import Any

from . import _catalog
from ._graph.tensor import apply as _apply


def _make(descriptor: _catalog.Descriptor) -> Callable[..., Any]:
    inputs = _catalog.inputs_of(descriptor)

    def call(op: str, given: dict[str, Any]) -> Any:
        tensors: list[Any] = []
        for position, (name, kind) in enumerate(inputs):
            item = given.pop(name, None)
            if item is not None and len(tensors) < position:
                raise TypeError(f"{op}(): {name} needs the inputs before it")
            tensors += [] if item is None else list(item) if kind == "many" else [item]
        results = _apply(op, tensors, given, updates=descriptor.get("updates", 0))
        return results[0] if descriptor["results"] == 1 else tuple(results)

    return _catalog.make_function(descriptor, call)


_functions = {entry["name"]: _make(entry) for entry in _catalog.descriptors("operator")}

globals().update(_functions)
__all__ = list(_functions)
