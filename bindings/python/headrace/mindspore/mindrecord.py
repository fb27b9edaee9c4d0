"""Writing and reading MindRecord files, a row at a time."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _sources
from .._arguments import Path
from .._errors import InvalidError
from .._records import RecordReader, RecordWriter
from .._values import Column
from .dataset._checks import check_hints, refuse, whole_number
from .dataset._table import columns_of

__all__ = ["FileReader", "FileWriter"]

_Fields: TypeAlias = Mapping[str, Mapping[str, Any]]

_NUMBERS = ("int32", "int64", "float32", "float64")


def _column_of(name: str, field: Mapping[str, Any]) -> Column:
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise InvalidError(f'the field "{name}" may be named only with letters, digits and _')
    allowed = _NUMBERS if "shape" in field else (*_NUMBERS, "string", "bytes")
    if field.keys() - {"type", "shape"} or field.get("type") not in allowed:
        raise InvalidError(f'the field "{name}" must have a "type" from {allowed}, and at most a "shape"')
    return Column(field["type"], tuple(field.get("shape", ())))


def _value_for(column: Column, value: Any) -> Any:
    """MindSpore takes an array of any shape that has the right number of elements."""
    fits = not column.shape or np.ndim(value) == len(column.shape)
    return value if fits else np.reshape(value, column.shape)


def _name_of_set(path: str) -> str:
    """A name may end in digits of its own, so only the header can tell how many are a shard's number."""
    if not os.path.isfile(path):
        return path
    with open(path, "rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    shards = len(header["shard_addresses"])
    return path if shards == 1 else path[: -len(str(shards - 1))]


class FileWriter:
    """Writes a set of `shard_num` files. They appear, whole, at `commit()`."""

    def __init__(self, file_name: Path, shard_num: int = 1, overwrite: bool = False) -> None:
        self._path = file_name
        self._options: dict[str, Any] = {
            "shards": whole_number("shard_num", shard_num, 1, 1000),
            "force": overwrite,
        }
        self._columns: dict[str, Column] = {}
        self._writer: RecordWriter | None = None

    @classmethod
    def open_for_append(cls, file_name: Path) -> "FileWriter":
        """Adds rows to a set that Headrace wrote, given by its name or by any of its shards."""
        columns = columns_of(_sources.mindrecord(file_name))
        writer = cls(_name_of_set(os.fspath(file_name)))
        writer._options, writer._columns = {"append": True}, columns
        return writer

    def _set(self, **options: Any) -> None:
        if self._writer is not None:
            raise InvalidError(f"{self._path}: the layout cannot change once rows are written")
        self._options.update(options)

    def add_schema(self, content: _Fields, desc: str | None = None) -> None:
        """Each field has a "type", and an array a "shape" too. The comment `desc` is not stored."""
        if self._columns:
            raise InvalidError(f"{self._path}: it already has a schema")
        self._columns = {name: _column_of(name, content[name]) for name in sorted(content)}

    def add_index(self, index_fields: Sequence[str]) -> None:
        self._set(index_fields=list(index_fields))

    def set_header_size(self, header_size: int) -> None:
        self._set(header_size=header_size)

    def set_page_size(self, page_size: int) -> None:
        self._set(page_size=page_size)

    def _opened(self) -> RecordWriter:
        if not self._columns:
            raise InvalidError(f"{self._path}: add_schema() must come first")
        if self._writer is None:
            self._writer = RecordWriter(self._path, self._columns, format="mindrecord", **self._options)
        return self._writer

    def write_raw_data(self, raw_data: Iterable[Mapping[str, Any]], parallel_writer: bool = False) -> None:
        """A row that does not fit the schema is an error, where MindSpore leaves it out. `parallel_writer` is
        only a hint."""
        writer = self._opened()
        for row in raw_data:
            missing = self._columns.keys() - row.keys()
            if missing:
                raise InvalidError(f"{self._path}: row {writer.rows} lacks {sorted(missing)}")
            writer.write({name: _value_for(column, row[name]) for name, column in self._columns.items()})

    def commit(self) -> None:
        self._opened().close()


class FileReader:
    """Reads the set that a file belongs to, in order. `num_consumer` is only a hint."""

    def __init__(
        self,
        file_name: Path,
        num_consumer: int = 4,
        columns: Sequence[str] | None = None,
        operator: Any = None,
    ) -> None:
        check_hints(num_consumer)
        refuse(operator=operator)
        self._reader = RecordReader(file_name, columns)
        self._fields = RecordReader(file_name).columns if columns else self._reader.columns
        self._rows = iter(self._reader)

    def get_next(self) -> Iterator[dict[str, Any]]:
        """The rows that are left. Scalars are Python's."""
        for row in self._rows:
            yield {
                name: value.item() if isinstance(value, np.generic) else value for name, value in row.items()
            }

    def schema(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"type": dtype, "shape": list(shape)} if shape else {"type": dtype}
            for name, (dtype, shape) in self._fields.items()
        }

    def len(self) -> int:
        return len(self._reader)

    def close(self) -> None:
        self._rows = iter(())
