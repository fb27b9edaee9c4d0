"""The rows of some files, as a stream."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import _native
from .._arguments import encode_text
from .._description import Build
from .._errors import DataError, InvalidError, UnsupportedError
from .._object_sources import _Cursor
from .._run import UNKNOWN
from .._values import DTYPES, Column, Value, encode_columns, to_value
from ._cells import BadCell, Cells
from ._files import naming_damage, open_file
from ._schema import Leaf, leaves_of

Row = list[Value] | DataError


def _leaves_in(file: Path, names: Sequence[str] | None) -> list[Leaf]:
    try:
        leaves = leaves_of(open_file(file).schema)
    except (ValueError, AttributeError) as cause:
        raise DataError(f"{file}: the description of its features is damaged: {cause}") from None
    chosen = leaves if names is None else []
    for name in names or ():
        found = [leaf for leaf in leaves if name in (leaf.name, leaf.path[0])]
        if not found:
            raise InvalidError(f'{file}: there is no column "{name}"; there are {[x.name for x in leaves]}')
        chosen += found
    return chosen


def _columns_of(file: Path, leaves: list[Leaf]) -> dict[str, Column]:
    columns = {}
    for leaf in leaves:
        if leaf.column is None:
            raise UnsupportedError(
                f'{file}: column "{leaf.name}" has the type {leaf.arrow_type}, which records cannot hold; '
                '"columns" can leave it out'
            )
        if leaf.name in columns:
            raise InvalidError(f'{file}: the column "{leaf.name}" comes twice')
        columns[leaf.name] = leaf.column
    if not columns:
        raise InvalidError(f"{file}: there is no column to read")
    return columns


def _meanings(leaves: list[Leaf]) -> dict[str, object]:
    """What files must agree in. The type's own name matters only where it has a unit of time."""
    return {
        leaf.name: (leaf.column, leaf.classes, leaf.is_file, leaf.is_time and leaf.arrow_type)
        for leaf in leaves
    }


def _filler(name: str, value: Any, columns: Mapping[str, Column]) -> Value:
    if name not in columns:
        raise InvalidError(f'"fill": there is no column "{name}"; there are {list(columns)}')
    if columns[name].dtype == "bytes" and isinstance(value, str):
        value = encode_text(value)
    try:
        filler = to_value(name, value, DTYPES.index(columns[name].dtype))
    except TypeError:
        filler = None
    if filler is None or filler[1] != ():
        raise InvalidError(f'"fill": column "{name}" takes one {columns[name].dtype} value, not {value!r}')
    return filler


class ArrowSource:
    def __init__(self, files: list[Path], names: Sequence[str] | None, fill: Mapping[str, Any]) -> None:
        self._files = files
        self._leaves = _leaves_in(files[0], names)
        self._columns = _columns_of(files[0], self._leaves)
        self._fill = {name: _filler(name, value, self._columns) for name, value in fill.items()}
        expected = _meanings(self._leaves)
        for file in files[1:]:
            found = _meanings(_leaves_in(file, names))
            for name in expected | found:
                if expected.get(name) != found.get(name):
                    raise DataError(
                        f'{file}: column "{name}" is not as in {files[0]}, in type or class names'
                    )

    def _classes(self) -> tuple[str, ...]:
        named = {leaf.name: leaf.classes for leaf in self._leaves if leaf.classes}
        return named.get("label") or next(iter(named.values()), ())

    def _rows_of_batch(self, batch: Any, file: Path, first: int) -> Iterator[Row]:
        cells = {
            leaf.name: Cells(batch, leaf, self._columns[leaf.name], self._fill.get(leaf.name), file)
            for leaf in self._leaves
        }
        columns = [(name, column, column.plain_values()) for name, column in cells.items()]
        for row in range(batch.num_rows):
            values = []
            try:
                for name, column, plain in columns:  # noqa: B007 - the message has the name
                    values.append(plain[row] if plain else column.value(row))
            except BadCell as cause:
                yield DataError(f'{file}: row {first + row}: column "{name}" {cause}')
            else:
                yield values

    def _rows(self) -> Iterator[Row]:
        fields = list(dict.fromkeys(leaf.path[0] for leaf in self._leaves))
        for file in self._files:
            batches, first = open_file(file).batches(fields), 0
            while True:
                with naming_damage(f"{file}: at or after row {first}"):
                    if (batch := next(batches, None)) is None:
                        break
                    yield from self._rows_of_batch(batch, file, first)
                first += batch.num_rows

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        cursor, failures = _Cursor(self._rows), build.failures

        def read(row: int) -> object:
            try:
                found = cursor.read(row)
            except BaseException as error:  # the rows after the damage cannot be told apart
                return failures.record(error, is_fatal=True)
            if not found:
                return None
            return failures.record(found[0]) if isinstance(found[0], DataError) else found[0]

        build.calls_python = True
        pipeline.callback(read, encode_columns(self._columns), UNKNOWN)
        pipeline.classes([encode_text(name) for name in self._classes()])

    def __repr__(self) -> str:
        return f"arrow.load({[str(file) for file in self._files]})"
