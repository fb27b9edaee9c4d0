"""The sources that read files of records or of lines."""

import json
import os
import random
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ... import _sources
from ..._errors import InvalidError
from ..._functions import Function
from ..._inputs import from_items
from ..._pipeline import Pipeline
from ._checks import as_names, whole_number
from ._dataset import Columns, Dataset
from ._schema import Schema, as_schema
from ._source import Choice, Files, MappableDataset, matching_files, table_of, without_empty_lines
from ._table import Pass, Row, Table, columns_of
from ._values import Form
from .samplers import Shuffle


class MindDataset(MappableDataset):
    """MindRecord files. One path opens its whole set, and a list exactly those shards. `num_padded` copies of
    `padded_sample` make the rows divide evenly among the shards."""

    def __init__(
        self,
        dataset_files: Files,
        columns_list: Columns | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        sampler: Any = None,
        padded_sample: Mapping[str, Any] | None = None,
        num_padded: int | None = None,
        num_samples: int | None = None,
        cache: Any = None,
    ) -> None:
        rows = _sources.mindrecord(dataset_files)
        types = columns_of(rows)
        table = Table(rows, list(types), dict.fromkeys(types, Form.RECORD))
        table = table.project(as_names(columns_list or sorted(types)))
        if (padded_sample is None) != (num_padded is None):
            raise InvalidError('"padded_sample" and "num_padded" must be given together')
        if padded_sample is not None and num_padded:
            row = {name: value for name, value in padded_sample.items() if name in table.names}
            copies = [row] * whole_number("num_padded", num_padded, 0)
            padding = from_items(copies, {name: types[name] for name in table.names})
            table = table.but(_sources.concat([table.pipeline, padding]))
            if table.size() % (num_shards or 1):
                raise InvalidError(
                    f"{table.size()} rows, with the padding, do not make {num_shards} equal shards"
                )
        super().__init__(
            table, Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        )


def _from_files(
    read: Callable[[list[str]], Table], files: list[str], choice: Choice, first_rows: int | None = None
) -> Table:
    if choice.shuffle is not Shuffle.FILES:
        return choice.apply_to_lines(read(files), first_rows)
    in_order = choice._replace(shuffle=False)

    def rows(current: Pass) -> Iterator[Row]:
        reordered = random.Random(current.seed).sample(files, len(files))
        return current.rows(in_order.apply_to_lines(read(reordered), first_rows))

    return in_order.apply_to_lines(read(files), first_rows).relayed(rows, is_shuffled=True)


def _read_with_schema(files: list[str], schema: Schema, names: list[str]) -> Pipeline:
    """The engine reads a schema from a file, which must last as long as the source does."""
    handle, path = tempfile.mkstemp(".json")
    with open(handle, "w", encoding="utf-8") as file:
        json.dump({"columns": schema.columns}, file)
    rows = _sources.tfrecord(files, schema=path, columns=names)
    weakref.finalize(rows._description.source, _remove_own_file, path, os.getpid())
    return rows


def _remove_own_file(path: str, process: int) -> None:
    if os.getpid() == process:
        os.remove(path)


def _read_examples(files: list[str], schema: Schema | None, names: list[str] | None) -> Table:
    if schema is not None:
        names = names or sorted(schema.columns)
        table = table_of(_read_with_schema(files, schema, names), names)
        return table.but(forms=dict.fromkeys(names, Form.FILE))
    rows = _sources.tfrecord(files, columns=names)
    types = columns_of(rows)
    # Without a schema every feature is a list, even of one number.
    lists = {name: (dtype, [1]) for name, (dtype, shape) in types.items() if not shape and dtype != "bytes"}
    if lists:
        rows = rows.map(list(lists), Function(np.atleast_1d, outputs=lists))
    return table_of(rows, names or sorted(types)).but(forms=dict.fromkeys(types, Form.FILE))


class TFRecordDataset(Dataset):
    """TFRecord files. Shards get whole files, unless `shard_equal_rows` is set. Without `num_samples`, each
    reads no more than the schema's numRows."""

    def __init__(
        self,
        dataset_files: Files,
        schema: Schema | str | None = None,
        columns_list: Columns | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        shard_equal_rows: bool = False,
        cache: Any = None,
        compression_type: str | None = None,
    ) -> None:
        if compression_type not in (None, "", "GZIP", "ZLIB"):  # which one, the contents tell
            raise InvalidError(f'"compression_type" must be "GZIP" or "ZLIB", not {compression_type!r}')
        choice = Choice(num_samples, num_parallel_workers, shuffle, None, num_shards, shard_id, cache)
        choice.check()
        files = matching_files(dataset_files)
        if num_shards is not None and not shard_equal_rows:
            if len(files) < num_shards:
                raise InvalidError(
                    f'{len(files)} files cannot serve {num_shards} shards; set "shard_equal_rows"'
                )
            files, choice = files[shard_id::num_shards], choice._replace(num_shards=None, shard_id=None)
        given = None if schema is None else as_schema(schema)
        names = as_names(columns_list) if columns_list else None
        first_rows = None if given is None or num_samples else given.num_rows
        table = _from_files(lambda paths: _read_examples(paths, given, names), files, choice, first_rows)
        super().__init__(table.but(is_sharded=(num_shards or 1) > 1))


class TextFileDataset(Dataset):
    """The lines of text files, without the empty ones, as the column text."""

    def __init__(
        self,
        dataset_files: Files,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        def read(files: list[str]) -> Table:
            return table_of(
                without_empty_lines(lambda skip: _sources.text_file(files, skip_empty=skip)), ["text"]
            )

        choice = Choice(num_samples, num_parallel_workers, shuffle, None, num_shards, shard_id, cache)
        super().__init__(_from_files(read, matching_files(dataset_files), choice))


_FIELD_TYPES = {int: "int32", float: "float32", str: "string"}


class CSVDataset(Dataset):
    """CSV files, whose first line names the columns unless `column_names` does. They are strings, unless the
    types of `column_defaults` say otherwise."""

    def __init__(
        self,
        dataset_files: Files,
        field_delim: str = ",",
        column_defaults: Sequence[int | float | str] | None = None,
        column_names: Columns | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        # MindSpore guesses nothing, and knows no missing values.
        layout: dict[str, Any] = {"field_delim": field_delim, "skip_lines": 0, "quotes": "syntax"}
        layout |= {"decimal": ".", "missing": []}
        layout |= (
            {"header": "absent", "column_names": as_names(column_names)}
            if column_names
            else {"header": "present"}
        )
        files = matching_files(dataset_files)
        names = list(columns_of(_sources.csv(files, types="string", **layout)))
        defaults = column_defaults or [""] * len(names)
        if len(defaults) != len(names) or not all(type(default) in _FIELD_TYPES for default in defaults):
            raise InvalidError(f'"column_defaults" must have an int, a float or a str for each of {names}')
        types = [
            f"{name}:{_FIELD_TYPES[type(default)]}" for name, default in zip(names, defaults, strict=True)
        ]
        choice = Choice(num_samples, num_parallel_workers, shuffle, None, num_shards, shard_id, cache)
        super().__init__(
            _from_files(
                lambda paths: table_of(_sources.csv(paths, types=types, **layout), names), files, choice
            )
        )
