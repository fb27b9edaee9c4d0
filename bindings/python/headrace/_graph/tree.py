"""Tensors within tuples, lists and dicts."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from .tensor import Tensor

_LEAF = object()


def is_array(item: Any) -> bool:
    return isinstance(item, Tensor | np.ndarray | np.generic) or hasattr(item, "__dlpack__")


def flatten(tree: Any, leaves: list[Tensor], *, numbers_are_leaves: bool = False) -> Hashable:
    """Appends the arrays to `leaves`, and returns all the rest."""
    if is_array(tree) or (numbers_are_leaves and isinstance(tree, int | float)):
        leaves.append(tree if isinstance(tree, Tensor) else Tensor(tree))
        return _LEAF
    if not isinstance(tree, tuple | list | dict):
        kind: Any = type(tree)
        if kind is float:  # as text, because 0.0 == -0.0 and NaN != NaN
            return kind, None, tree.hex()
        return kind, None, tree  # with the type, because 1 == 1.0 == True
    keys = tuple(tree) if isinstance(tree, dict) else ()
    items = tree.values() if isinstance(tree, dict) else tree
    return (
        type(tree),
        keys,
        tuple(flatten(item, leaves, numbers_are_leaves=numbers_are_leaves) for item in items),
    )


def rebuild(structure: Any, leaves: Iterator[Any]) -> Any:
    if structure is _LEAF:
        return next(leaves)
    kind, keys, content = structure
    if keys is None:
        return float.fromhex(content) if kind is float else content
    items = [rebuild(item, leaves) for item in content]
    if issubclass(kind, dict):
        return dict(zip(keys, items, strict=True))
    return kind(*items) if hasattr(kind, "_fields") else kind(items)
