"""The processes that mpirun or srun has started together."""

from typing import NamedTuple

from . import _native


class Group(NamedTuple):
    rank: int
    world: int


def group() -> Group:
    """This rank, and the number of ranks: 0 and 1 without a launcher. It waits for all to start."""
    return Group(*_native.group())
