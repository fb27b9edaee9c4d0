"""Samplers choose the rows of an epoch. As in MindSpore, `num_samples` never makes one longer."""

import enum
import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any

from ..._errors import InvalidError, UnsupportedError
from ._checks import refuse, whole_number
from ._table import Pass, Row, Table

__all__ = [
    "BuiltinSampler",
    "DistributedSampler",
    "IterSampler",
    "PKSampler",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "Shuffle",
    "SubsetRandomSampler",
    "SubsetSampler",
    "WeightedRandomSampler",
]


class Shuffle(enum.StrEnum):
    """ADAPTIVE and PARTIAL are as GLOBAL, which here needs no memory."""

    FALSE = "false"
    ADAPTIVE = "adaptive"
    GLOBAL = "global"
    PARTIAL = "partial"
    FILES = "files"
    INFILE = "infile"


def _shuffles_rows(shuffle: bool | Shuffle) -> bool:
    if shuffle in (Shuffle.FILES, Shuffle.INFILE):
        raise UnsupportedError(f"Shuffle.{Shuffle(str(shuffle)).name} is not supported for this source")
    if not isinstance(shuffle, bool | Shuffle):
        raise TypeError(f'"shuffle" must be a bool or a Shuffle, not {shuffle!r}')
    return shuffle not in (False, Shuffle.FALSE)


class BuiltinSampler:
    # Defaults, because users' subclasses often do not call __init__.
    num_samples: int | None = None
    child_sampler: "BuiltinSampler | None" = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = None if num_samples is None else whole_number("num_samples", num_samples, 0)

    def add_child(self, sampler: "BuiltinSampler") -> None:
        """Makes this one choose among the rows that `sampler` gives."""
        if self.child_sampler is not None:
            raise RuntimeError("this sampler already has a child")
        self.child_sampler = sampler

    def get_child(self) -> "BuiltinSampler | None":
        return self.child_sampler

    def _choose(self, table: Table) -> Table:
        raise NotImplementedError

    def _apply(self, table: Table) -> Table:
        if self.child_sampler is not None:
            table = self.child_sampler._apply(table)
        table = self._choose(table.but(known_size=None))
        return table.take(self.num_samples) if self.num_samples else table


class Sampler(BuiltinSampler):
    """A base for your own. Its `__iter__` gives the row numbers of an epoch, and may read `dataset_size`."""

    dataset_size = 0

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError

    def reset(self) -> None:
        """Is called after each epoch."""

    def _choose(self, table: Table) -> Table:
        self.dataset_size = table.size()

        def rows(current: Pass) -> Iterator[Row]:
            if current.is_probe:  # a draw would move the user's sampler on
                yield from current.rows(table)
                return
            indices = [int(index) for index in itertools.islice(self, self.num_samples or None)]
            self.reset()
            if indices:
                yield from current.rows(table.but(table.pipeline.subset_sampler(indices)))

        return table.relayed(rows, known_size=self._length)

    def _length(self) -> int:
        return len(self) if isinstance(self, Sized) else sum(1 for _ in self)


class IterSampler(Sampler):
    """Takes the row numbers of each epoch from anything that can be iterated over."""

    def __init__(self, sampler: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        is_one_pass = isinstance(sampler, Iterator) and not hasattr(type(sampler).__iter__, "__code__")
        self.sampler = list(itertools.islice(sampler, num_samples or None)) if is_one_pass else sampler

    def __iter__(self) -> Iterator[int]:
        return iter(self.sampler)

    def _length(self) -> int:
        return len(self.sampler) if isinstance(self.sampler, Sized) else super()._length()


class SequentialSampler(BuiltinSampler):
    """Takes the rows in order."""

    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.start_index = whole_number("start_index", start_index or 0, 0)

    def _choose(self, table: Table) -> Table:
        return table.but(table.pipeline.sequential_sampler(self.start_index)) if self.start_index else table


class RandomSampler(BuiltinSampler):
    """Draws rows with equal chances, anew each epoch."""

    def __init__(
        self, replacement: bool = False, num_samples: int | None = None, shuffle: Shuffle = Shuffle.GLOBAL
    ) -> None:
        super().__init__(num_samples)
        if not _shuffles_rows(shuffle):
            raise InvalidError("a RandomSampler must shuffle")
        self.replacement = replacement

    def _choose(self, table: Table) -> Table:
        rows = table.pipeline
        drawn = rows.random_sampler(replacement=True) if self.replacement else rows.shuffle()
        return table.but(drawn, is_shuffled=True)


class DistributedSampler(BuiltinSampler):
    """Takes every `num_shards`-th row. The first rows are repeated to make all shards equally long."""

    def __init__(
        self,
        num_shards: int,
        shard_id: int,
        shuffle: bool | Shuffle = True,
        num_samples: int | None = None,
        offset: int = -1,
    ) -> None:
        super().__init__(num_samples)
        refuse(offset=offset != -1)
        self.num_shards = whole_number("num_shards", num_shards, 1)
        self.shard_id = whole_number("shard_id", shard_id, 0, num_shards - 1)
        self.shuffle = _shuffles_rows(shuffle)

    def _choose(self, table: Table) -> Table:
        rows = table.pipeline.distributed_sampler(self.num_shards, self.shard_id, shuffle=self.shuffle)
        return table.but(rows, is_sharded=self.num_shards > 1, is_shuffled=table.is_shuffled or self.shuffle)


class SubsetSampler(BuiltinSampler):
    """Takes the listed rows, in that order."""

    def __init__(self, indices: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.indices = list(indices)

    def _choose(self, table: Table) -> Table:
        return table.but(table.pipeline.subset_sampler(self.indices))


class SubsetRandomSampler(SubsetSampler):
    """Takes the listed rows, in a new order each epoch."""

    def _choose(self, table: Table) -> Table:
        return table.but(table.pipeline.subset_random_sampler(self.indices), is_shuffled=True)


class WeightedRandomSampler(BuiltinSampler):
    """Draws rows in proportion to their weights. Rows beyond the last weight have none."""

    def __init__(
        self, weights: Sequence[float], num_samples: int | None = None, replacement: bool = True
    ) -> None:
        super().__init__(num_samples)
        self.weights, self.replacement = list(weights), replacement

    def _choose(self, table: Table) -> Table:
        weights = self.weights + [0] * (table.size() - len(self.weights))
        rows = table.pipeline.weighted_random_sampler(weights, replacement=self.replacement)
        return table.but(rows, is_shuffled=True)


class PKSampler(BuiltinSampler):
    """Draws `num_val` rows of each class, class after class."""

    def __init__(
        self,
        num_val: int,
        num_class: int | None = None,
        shuffle: bool = False,
        class_column: str = "label",
        num_samples: int | None = None,
    ) -> None:
        super().__init__(num_samples)
        refuse(num_class=num_class)
        self.num_val, self.shuffle, self.class_column = num_val, shuffle, class_column

    def _choose(self, table: Table) -> Table:
        rows = table.pipeline.pk_sampler(self.num_val, shuffle=self.shuffle, class_column=self.class_column)
        return table.but(rows, is_shuffled=True)


def _as_sampler(given: Any, num_samples: int | None = None) -> BuiltinSampler:
    if isinstance(given, BuiltinSampler):
        return given
    if isinstance(given, list | tuple | range) or hasattr(given, "__array__"):
        return SubsetSampler(given, num_samples)
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"a {type(given).__name__} is not a sampler")
    return IterSampler(given, num_samples)
