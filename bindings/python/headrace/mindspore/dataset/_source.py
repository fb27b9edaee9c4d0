"""What the sources share: their choice of rows, and MindSpore's columns."""

import glob
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from ... import _transforms
from ..._arguments import Path
from ..._errors import FileError, InvalidError
from ..._pipeline import Pipeline
from ._checks import check_hints, refuse, whole_number
from ._dataset import Dataset
from ._table import Table, columns_of
from ._values import Form
from .samplers import (
    BuiltinSampler,
    DistributedSampler,
    RandomSampler,
    SequentialSampler,
    Shuffle,
    _as_sampler,
    _shuffles_rows,
)

Files: TypeAlias = Path | Sequence[Path]


class Choice(NamedTuple):
    """The arguments that nearly every source has."""

    num_samples: int | None
    num_parallel_workers: int | None
    shuffle: bool | Shuffle | None
    sampler: Any
    num_shards: int | None
    shard_id: int | None
    cache: Any = None

    def check(self) -> None:
        check_hints(self.num_parallel_workers)
        refuse(cache=self.cache)
        if (self.num_shards is None) != (self.shard_id is None):
            raise InvalidError('"num_shards" and "shard_id" must be given together')
        if self.num_shards is not None:
            whole_number(
                "shard_id", self.shard_id or 0, 0, whole_number("num_shards", self.num_shards, 1) - 1
            )
        if self.num_samples is not None:
            whole_number("num_samples", self.num_samples, 0)

    @property
    def shuffles(self) -> bool:
        return self.shuffle is None or _shuffles_rows(self.shuffle)

    def as_sampler(self) -> BuiltinSampler:
        self.check()
        if self.sampler is not None:
            has_own_count = isinstance(self.sampler, BuiltinSampler) and self.num_samples is not None
            if self.shuffle is not None or self.num_shards is not None or has_own_count:
                raise InvalidError('a "sampler" cannot go with "shuffle", "num_shards" or "num_samples"')
            return _as_sampler(self.sampler, self.num_samples)
        if self.num_shards is not None:
            return DistributedSampler(self.num_shards, self.shard_id or 0, self.shuffles, self.num_samples)
        return (RandomSampler if self.shuffles else SequentialSampler)(num_samples=self.num_samples)

    def apply_to_lines(self, table: Table, first_rows: int | None = None) -> Table:
        """For the sources that MindSpore reads front to back. A shard is a run of rows; the last wraps.
        Only its `first_rows` are read."""
        self.check()
        if self.num_shards is not None:
            share = -(-table.size() // self.num_shards)
            rows = table.pipeline.repeat(self.num_shards).skip(share * (self.shard_id or 0)).take(share)
            table = table.but(rows, known_size=lambda: share, is_sharded=self.num_shards > 1)
        if first_rows:
            table = table.take(first_rows)
        if self.shuffles:
            table = table.but(table.pipeline.shuffle(), is_shuffled=True)
        return table.take(self.num_samples) if self.num_samples else table


class MappableDataset(Dataset):
    """A source whose rows have numbers."""

    def __init__(self, table: Table, choice: Choice) -> None:
        super().__init__(choice.as_sampler()._apply(table))
        self._all_rows = table


def table_of(rows: Pipeline, names: Sequence[str] | None = None, *, unsigned: Sequence[str] = ()) -> Table:
    """By default with all the columns. `unsigned` are those that MindSpore gives as uint32."""
    if unsigned:
        rows = rows.map(unsigned, _transforms.type_cast("uint32"))
    kept = list(names or columns_of(rows))
    return Table(rows.project(kept), kept)


def with_pictures(table: Table, decode: bool, *names: str) -> Table:
    if decode:
        return table.but(table.pipeline.map(names, _transforms.decode(apply_exif=False)))
    return table.but(forms=dict.fromkeys(names, Form.FILE))


def classes_of(rows: Pipeline) -> Callable[[], dict[str, int]]:
    return lambda: {name: label for label, name in enumerate(rows.classes)}


def without_empty_lines(read: Callable[[bool], Pipeline]) -> Pipeline:
    """`read` takes the engine's `skip_empty`, which also drops lines of spaces. MindSpore keeps those."""
    lines = read(False)
    return lines if len(lines) == len(read(True)) else lines.filter("text", length=True)


def matching_files(patterns: Files) -> list[str]:
    """In sorted order."""
    files = []
    for given in [patterns] if isinstance(patterns, str | os.PathLike) else patterns:
        pattern = os.fspath(given)
        matches = [pattern] if os.path.isfile(pattern) else glob.glob(pattern, recursive=True)
        if not matches:
            raise FileError(f"no file matches {pattern}")
        files += matches
    return sorted(files)
