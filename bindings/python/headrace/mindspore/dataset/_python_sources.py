"""The sources that read Python's objects, or make their rows up."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, Self

import numpy as np

from ... import _sources
from ..._errors import InvalidError, UnsupportedError
from ..._inputs import from_arrays, from_items, from_iterable
from ..common._type_names import name_of
from ._checks import as_names, refuse
from ._dataset import Columns, Dataset
from ._schema import Schema, as_schema
from ._source import Choice, MappableDataset, table_of
from ._table import Row, Table
from ._values import absorb


def _row_maker(names: list[str], types: Sequence[Any] | None) -> Callable[[Any], Row]:
    expected = [name_of(dtype) for dtype in types or ()]
    if types and len(types) != len(names):
        raise InvalidError(f"there must be a type for each of the columns {names}")

    def make_row(given: Any) -> Row:
        row = tuple(map(absorb, given if isinstance(given, tuple | list) else [given]))
        for name, value, dtype in zip(names, row, expected, strict=False):
            actual = np.dtype(np.asarray(value).dtype.type).name
            if actual != dtype:
                raise TypeError(f'column "{name}" is declared as {dtype}, but got {actual}')
        return row

    return make_row


class _Items:
    def __init__(self, source: Any, make_row: Callable[[Any], Row]) -> None:
        self._source, self._make_row = source, make_row

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, index: int) -> Row:
        return self._make_row(self._source[index])


class _Rewinding(Iterator[Row]):
    """An object that is its own iterator must look like one to the engine, which then spares its rows."""

    def __init__(self, source: Iterator[Any], make_row: Callable[[Any], Row]) -> None:
        self._source, self._make_row = source, make_row
        self._rows = source

    def __iter__(self) -> Self:
        self._rows = iter(self._source)
        return self

    def __next__(self) -> Row:
        return self._make_row(next(self._rows))


def _stream(source: Any, names: list[str], make_row: Callable[[Any], Row], choice: Choice) -> Table:
    choice.check()
    if choice.sampler is not None or choice.num_shards is not None:
        raise InvalidError("a sampler, or shards, need a source that has __getitem__ and __len__")
    if not (callable(source) or isinstance(source, Iterable)):
        raise TypeError(f"a {type(source).__name__} is neither iterable nor a function")

    def one_pass() -> Iterator[Row]:
        return map(make_row, source if isinstance(source, Iterable) else source())

    rows = from_iterable(_Rewinding(source, make_row) if isinstance(source, Iterator) else one_pass, names)
    table = Table(rows, names, known_size=source.__len__ if isinstance(source, Sized) else None)
    return choice._replace(shuffle=choice.shuffle or False).apply_to_lines(table)


class GeneratorDataset(MappableDataset):
    """Rows from an object with `__getitem__` and `__len__`, which is shuffled by default; or from something
    to iterate over, or a function that returns such a thing. Each row is a tuple, or one value."""

    def __init__(
        self,
        source: Any,
        column_names: Columns | None = None,
        column_types: Sequence[Any] | None = None,
        schema: Schema | str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int | None = None,
        batch_sampler: Any = None,
        collate_fn: Any = None,
    ) -> None:
        refuse(batch_sampler=batch_sampler, collate_fn=collate_fn)
        if (schema is None) == (column_names is None):
            raise InvalidError('give either "column_names" or a "schema"')
        if schema is not None:
            columns = as_schema(schema).columns
            column_names, column_types = list(columns), [column["type"] for column in columns.values()]
        names = as_names(column_names or ())
        make_row = _row_maker(names, column_types)
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)
        if hasattr(source, "__getitem__") and hasattr(source, "__len__"):
            super().__init__(Table(from_items(_Items(source, make_row), names), names), choice)
        else:
            Dataset.__init__(self, _stream(source, names, make_row, choice))


class NumpySlicesDataset(MappableDataset):
    """Cuts data along its first axis: a dict or a tuple of columns, or one column."""

    def __init__(
        self,
        data: Any,
        column_names: Columns | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        if isinstance(data, Mapping):
            column_names, data = column_names or list(data), tuple(data.values())
        columns = data if isinstance(data, tuple) else (data,)
        names = as_names(column_names or [f"column_{index}" for index in range(len(columns))])
        if len(names) != len(columns) or len({len(column) for column in columns}) > 1:
            raise InvalidError(f"there must be equally long data for each of the columns {names}")
        if any(isinstance(column, list) and len({np.shape(row) for row in column}) > 1 for column in columns):
            rows = from_items(list(zip(*columns, strict=True)), names)
        else:
            rows = from_arrays(dict(zip(names, map(absorb, columns), strict=True)))
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)
        super().__init__(Table(rows, names), choice)


class FakeImageDataset(MappableDataset):
    """Pictures of noise, with labels. They are not MindSpore's pixels."""

    def __init__(
        self,
        num_images: int = 1000,
        image_size: Sequence[int] = (224, 224, 3),
        num_classes: int = 10,
        base_seed: int = 0,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        rows = _sources.fake_image(
            num_images, image_size=image_size, num_classes=num_classes, base_seed=base_seed
        )
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        super().__init__(table_of(rows, ["image", "label"], unsigned=["label"]), choice)


class RandomDataset(MappableDataset):
    """Random numbers. Unlike MindSpore's, it needs a schema with fixed shapes and a number of rows."""

    def __init__(
        self,
        total_rows: int | None = None,
        schema: Schema | str | None = None,
        columns_list: Columns | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        cache: Any = None,
        shuffle: bool | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        given = Schema() if schema is None else as_schema(schema)
        count = total_rows or given.num_rows
        if not given.columns or not count:
            raise UnsupportedError('RandomDataset needs a "schema", and "total_rows" unless that has them')
        columns = [
            f"{name}:{column['type']}:{'x'.join(map(str, column.get('shape', [-1])))}".removesuffix(":")
            for name, column in given.columns.items()
        ]
        table = table_of(_sources.random(columns, total_rows=count), as_names(columns_list or given.columns))
        super().__init__(
            table, Choice(num_samples, num_parallel_workers, shuffle, None, num_shards, shard_id, cache)
        )
