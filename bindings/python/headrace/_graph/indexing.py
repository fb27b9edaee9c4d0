"""What `tensor[key]` means, by NumPy's rules: a strided slice, a reshape, and at most one gather."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from .tensor import Tensor, apply


def _checked(item: Any) -> Any:
    """None, Ellipsis, a slice, an int, or a tensor of integers."""
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return operator.index(item)
    if isinstance(item, list | tuple) and not item:
        item = np.zeros(0, np.int64)
    indices = item if isinstance(item, Tensor) else Tensor(item)
    if "int" not in indices.dtype:
        raise IndexError(f"an index must be integers, a slice, None or ..., not {indices.dtype}")
    return indices


def _spelled_out(items: list[Any], rank: int) -> list[Any]:
    """With an item for every axis."""
    gaps = [place for place, item in enumerate(items) if item is Ellipsis]
    missing = rank - sum(item is not None and item is not Ellipsis for item in items)
    if len(gaps) > 1:
        raise IndexError("an index may hold only one ...")
    if missing < 0:
        raise IndexError(f"{rank - missing} indices are too many for {rank} axes")
    gap = gaps[0] if gaps else len(items)
    return items[:gap] + [slice(None)] * missing + items[gap + 1 :]


def _positions(item: Any, axis: int, length: int) -> range:
    if not isinstance(item, int):
        return range(length)[item] if isinstance(item, slice) else range(length)
    if not -length <= item < length:
        raise IndexError(f"index {item} is outside axis {axis}, whose length is {length}")
    return range(item % length, item % length + 1)


def _cut(x: Tensor, ranges: list[range]) -> Tensor:
    ranges = [part if len(part) > 1 else range(part[0], part[0] + 1) if part else range(0) for part in ranges]
    ends = [
        part.stop if part.stop >= 0 else -length - 1 for part, length in zip(ranges, x.shape, strict=True)
    ]
    params = {
        "begin": [part.start for part in ranges],
        "end": ends,
        "strides": [part.step for part in ranges],
    }
    return apply("strided_slice", [x], params)[0]


def _gather(x: Tensor, indices: Tensor, axis: int, *, goes_first: bool) -> Tensor:
    if not indices.dtype.startswith("u"):
        indices, length = indices.astype("int64"), x.shape[axis]
        counts_back = (indices < 0) & (indices >= -length)
        indices = apply("select", [counts_back, indices + length, indices])[0]
    picked = apply("gather", [x, indices], {"axis": axis})[0]
    if not goes_first:
        return picked
    end = axis + indices.ndim
    return picked.transpose(*range(axis, end), *range(axis), *range(end, picked.ndim))


def index(x: Tensor, key: Any) -> Tensor:
    given = [_checked(item) for item in (key if isinstance(key, tuple) else (key,))]
    if sum(isinstance(item, Tensor) for item in given) > 1:
        raise IndexError("an index may hold only one array; ops.gather_nd takes several")
    ranges: list[range] = []
    shape: list[int] = []
    array = None
    for item in _spelled_out(given, x.ndim):
        if item is not None:
            ranges.append(_positions(item, len(ranges), x.shape[len(ranges)]))
        if isinstance(item, Tensor):
            array = item, len(shape)
        if not isinstance(item, int):
            shape.append(1 if item is None else len(ranges[-1]))
    x = _cut(x, ranges).reshape(shape)
    if array is None:
        return x
    # NumPy counts whole numbers among the arrays, and puts their axes first unless they stand together.
    places = [place for place, item in enumerate(given) if isinstance(item, int | Tensor)]
    return _gather(x, *array, goes_first=places[-1] - places[0] >= len(places))
