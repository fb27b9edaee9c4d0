"""Rows, and the data sets that stages turn into one another."""

import collections
import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple


class Refused(Exception):
    """The pipeline must not open. The argument is a part of the message."""


class Unmodelled(Exception):
    """The model does not say what happens, as for a filter that never again passes a row."""


class RunFails(Exception):
    """A bad row ends the run. The argument is its cause."""


@dataclasses.dataclass(frozen=True)
class Bad:
    """Stands for a value that cannot be made. It matters only if something reads it."""

    cause: str


def first_bad(values):
    return next((value for value in values if isinstance(value, Bad)), None)


class Row(NamedTuple):
    values: dict  # whole numbers, nested lists of them, strings, or Bad
    epoch: int  # these two key its draws
    position: int


class Column(NamedTuple):
    shape: tuple | None  # -1 for an axis that varies; None for a string
    is_random: bool = False
    is_packed: bool = False


class Context:
    """What all the stages of a pipeline share."""

    def __init__(self, seed, on_error, most_work):
        self.seed, self.on_error, self.work_left = seed, on_error, most_work
        self.seen = collections.Counter()
        self.dropped = []
        self.leaves_rows_unread = False
        self.has_run_dry = False  # an endless repeat has ended

    def ordinal(self, kind):
        """How many of this kind came before."""
        self.seen[kind] += 1
        return self.seen[kind] - 1

    def spend(self):
        self.work_left -= 1
        if self.work_left < 0:
            raise Unmodelled("too much work")

    def drop(self, bad):
        """A row has failed in what a stream decides by."""
        if self.on_error == "fail":
            raise RunFails(bad.cause)
        self.dropped.append(bad.cause)


@dataclasses.dataclass
class Dataset:
    context: Context
    columns: dict[str, Column]
    read: Callable  # gives an epoch's rows, or after a batch stage its batches
    is_stream: bool = False
    is_endless: bool = False
    is_random: bool = False  # in its order
    repeats_rows: bool = False
    shards: tuple = (1, 0)  # how many, and which: together, of all the shard stages so far
    next_batch_size: int = 0
    batching: object = None  # see batches.py

    def __post_init__(self):
        self.listed = functools.cache(lambda epoch: list(self.rows(epoch)))

    def but(self, **changes):
        return dataclasses.replace(self, **changes)

    def rows(self, epoch):
        for row in self.read(epoch):
            self.context.spend()
            yield row

    def renumbered(self):
        """Keys the rows' draws by where they stand now. Batches keep their keys."""

        def read(epoch):
            for position, row in enumerate(self.read(epoch)):
                yield Row(row.values, epoch, position)

        return self if self.batching else self.but(read=read)

    def with_values(self, change, columns):
        """Replaces each sample's values by `change(row)`."""

        def changed(row):
            return row._replace(values=change(row))

        def read(epoch):
            for item in self.rows(epoch):
                yield item.mapped(changed) if self.batching else changed(item)

        return self.but(read=read, columns=columns)

    def require_samples(self):
        if self.batching:
            raise Refused("it takes samples")
