"""`Dataset.split`."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..._errors import InvalidError, UnsupportedError
from . import config
from ._table import Table, is_stream


def _row_counts(sizes: Sequence[float], total: int) -> list[int]:
    """The first part gets what rounding leaves over; what it adds comes off the first that can spare it."""
    if all(isinstance(size, int) for size in sizes):
        counts = [int(size) for size in sizes]
    elif abs(sum(sizes) - 1) > 1e-5:
        raise InvalidError(f"split: the shares {list(sizes)} must add up to 1")
    else:
        counts = [round(size * total) for size in sizes]
        excess = sum(counts) - total
        counts[next((index for index, count in enumerate(counts) if count > excess), 0)] -= excess
    if sum(counts) != total or min(counts) < 1:
        raise InvalidError(f"split: the {total} rows cannot make parts of {counts}")
    return counts


def split(table: Table, sizes: Sequence[float], randomize: bool) -> list[Table]:
    if table.is_sharded:
        raise InvalidError("split: the data set must not be sharded")
    counts, seed = _row_counts(sizes, table.size()), config.get_seed()
    owners = None
    if is_stream(table.pipeline):
        if table.is_shuffled:
            raise UnsupportedError("split: the parts of a shuffled stream would overlap; shuffle afterwards")
        owners = np.repeat(range(len(counts)), counts)
        if randomize:
            np.random.default_rng(seed).shuffle(owners)

    def part_of(part: int) -> Table:
        if owners is None:
            rows = table.but(table.pipeline.split(counts, part, randomize=randomize, seed=seed))
        else:
            rows = table.relayed(lambda current: itertools.compress(current.rows(table), owners == part))
        return rows.but(known_size=lambda: counts[part])

    return [part_of(part) for part in range(len(counts))]
