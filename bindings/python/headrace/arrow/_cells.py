"""One column of a batch of Arrow's rows, as the library's values."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._values import DTYPES, STRING, Column, Value
from ._schema import Leaf, is_file, is_list


class BadCell(Exception):
    """Its text follows the column's name."""


_NULL = 'has a null; "fill" can give a value for it'


def _running_total(counts: Any) -> list[int]:
    totals: list[int] = np.cumsum(counts.to_numpy(zero_copy_only=False), dtype=np.int64).tolist()
    return [0, *totals]


def _nulls_before(array: Any, fill: Value | None) -> list[int] | None:
    """By position, or None if there is nothing to object to."""
    return _running_total(array.is_null()) if array.null_count and fill is None else None


def _require_no_nulls(nulls_before: list[int] | None, first: int, end: int) -> None:
    if nulls_before is not None and nulls_before[first] != nulls_before[end]:
        raise BadCell(_NULL)


def _read_named_file(name: str, table: Path) -> bytes:
    """A relative name starts from the table's folder, or from the data set's, which is the one above."""
    candidates = [table.parent / name, table.parent.parent / name]
    try:
        return next((path for path in candidates if path.is_file()), candidates[0]).read_bytes()
    except OSError as cause:
        raise BadCell(f"names the file {name}, which cannot be read: {cause.strerror}") from None


class Cells:
    """The elements of all rows lie in one sequence, and each level of lists has offsets into the next."""

    def __init__(self, batch: Any, leaf: Leaf, column: Column, fill: Value | None, table: Path) -> None:
        self._code, self._declared_shape = DTYPES.index(column.dtype), column.shape
        self._fill, self._table, self._count = fill, table, batch.num_rows
        self._levels: list[tuple[list[int], list[int] | None]] = []
        self._tensor_shape: tuple[int, ...] = ()
        self._file_names: list[str | None] | None = None
        array = self._descend(batch.column(leaf.path[0]), list(leaf.path[1:]))
        if leaf.is_file:
            fields = dict(zip((field.name for field in array.type), array.flatten(), strict=True))
            array, self._file_names = fields["bytes"], fields["path"].to_pylist()
        self._nulls = None if leaf.is_file else _nulls_before(array, fill)
        self._width, self._elements = self._flatten(array, column.dtype)

    def _descend(self, array: Any, fields: list[str]) -> Any:
        while True:
            kind = array.type
            if isinstance(kind, pa.BaseExtensionType):
                self._tensor_shape = tuple(kind.shape) if isinstance(kind, pa.FixedShapeTensorType) else ()
                array = array.storage
            elif pa.types.is_dictionary(kind):
                array = array.dictionary_decode()
            elif is_list(kind):
                offsets = _running_total(pc.list_value_length(array).fill_null(0))
                has_no_empty_form = pa.types.is_fixed_size_list(kind)
                self._levels.append(
                    (offsets, _nulls_before(array, None if has_no_empty_form else self._fill))
                )
                array = array.flatten()
            elif pa.types.is_struct(kind) and not is_file(kind):
                array = array.flatten()[kind.get_field_index(fields.pop(0))]
            else:
                return array

    def _flatten(self, array: Any, dtype: str) -> tuple[int, Any]:
        """The numbers as bytes, or a list of spans; and how much of that an element takes."""
        if self._code >= STRING:
            spans = array.cast(pa.large_binary()).to_pylist()
            if self._fill is not None and self._file_names is None:
                spans = [self._fill[2][0] if span is None else span for span in spans]
            return 1, spans
        if pa.types.is_temporal(array.type):
            array = array.view(pa.type_for_alias(dtype))
        if array.null_count:
            filler = np.zeros(1, dtype) if self._fill is None else self._fill[2].view(dtype)
            array = array.fill_null(pa.array(filler)[0])
        numbers = array.to_numpy(zero_copy_only=False)
        return numbers.itemsize, numbers.tobytes()

    def _file(self, content: bytes | None, name: str | None) -> bytes:
        if content is not None:
            return content
        if name is not None:
            return _read_named_file(name, self._table)
        if self._fill is None:
            raise BadCell(_NULL)
        filler: bytes = self._fill[2][0]
        return filler

    def _locate(self, row: int) -> tuple[tuple[int, ...], int, int]:
        shape, first, end = [], row, row + 1
        for axis, (offsets, nulls) in enumerate(self._levels):
            _require_no_nulls(nulls, first, end)
            lengths = {offsets[i + 1] - offsets[i] for i in range(first, end)}
            if len(lengths) > 1:
                raise BadCell(
                    f"has lists of both {min(lengths)} and {max(lengths)} elements, so it is no array"
                )
            shape.append(lengths.pop() if lengths else max(self._declared_shape[axis], 0))
            first, end = offsets[first], offsets[end]
        if self._tensor_shape:
            shape[-1:] = self._tensor_shape
        return tuple(shape), first, end

    def value(self, row: int) -> Value:
        shape, first, end = self._locate(row)
        _require_no_nulls(self._nulls, first, end)
        elements = self._elements[first * self._width : end * self._width]
        if self._file_names is not None:
            elements = list(map(self._file, elements, self._file_names[first:end]))
        return self._code, shape, elements

    def plain_values(self) -> list[Value] | None:
        """Every row's value in one go, in the usual case: scalars or flat lists with nothing bad."""
        if self._nulls or self._file_names is not None or self._tensor_shape or len(self._levels) > 1:
            return None
        code, width, elements = self._code, self._width, self._elements
        if not self._levels:
            return [(code, (), elements[i : i + width]) for i in range(0, self._count * width, width)]
        offsets, nulls = self._levels[0]
        bounds = itertools.pairwise(offsets)
        return None if nulls else [(code, (b - a,), elements[a * width : b * width]) for a, b in bounds]
