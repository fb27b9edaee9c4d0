"""Noticing code that counts on MindSpore's habit of drawing alike in separate `map` calls."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._errors import warn
from . import config

_MOVES = ("Crop", "Flip", "Rotation", "Affine", "Perspective")

Moved = Mapping[str, list[str]]  # the columns that each random move was last given


def _random_moves(operations: Iterable[Any]) -> Iterator[str]:
    for operation in operations:
        kind = type(operation)
        if not kind.__module__.startswith("headrace."):
            continue
        yield from _random_moves(getattr(operation, "transforms", ()))
        if kind.__name__.startswith("Random") and any(move in kind.__name__ for move in _MOVES):
            yield kind.__name__


def note_moves(before: Moved, operations: Iterable[Any], columns: list[str]) -> Moved:
    """Warns if, under a seed, other columns have had one of these moves."""
    moves = dict.fromkeys(_random_moves(operations), columns)
    repeated = [name for name in moves if set(before.get(name, columns)).isdisjoint(columns)]
    if repeated and config.get_seed() != config._NO_SEED:
        warn(
            f"{repeated[0]} draws differently for {before[repeated[0]]} and for {columns}, where MindSpore "
            "would draw alike; to keep them aligned, give them to one map"
        )
    return {**before, **moves}
