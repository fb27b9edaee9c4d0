"""The three ways to batch."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._errors import DataError, InvalidError, UnsupportedError
from ._chain import Chain, placed
from ._checks import as_names, whole_number
from ._table import Pass, Row, Table, columns_of
from ._values import absorb, as_tuple
from .transforms import PadEnd

PadInfo: TypeAlias = Mapping[str, tuple[Sequence[int | None] | None, Any]]


class BatchInfo(NamedTuple):
    """What `per_batch_map`, and a batch size that is a function, are told. Both numbers count from 0."""

    batch_num: int
    epoch_num: int

    def get_batch_num(self) -> int:
        return self.batch_num

    def get_epoch_num(self) -> int:
        return self.epoch_num


BatchSize: TypeAlias = int | Callable[[BatchInfo], int]


def _counted(table: Table, size: BatchSize, drop_remainder: bool) -> dict[str, Any]:
    if callable(size):
        return {"known_size": None, "batch_size": -1}
    rounding = (whole_number("batch_size", size, 1) - 1) * (not drop_remainder)
    return {"known_size": lambda: (table.size() + rounding) // size, "batch_size": size}


def batch(table: Table, size: int, drop_remainder: bool) -> Table:
    counts = _counted(table, size, drop_remainder)
    pipeline = table.unbatched().pipeline.batch(size, drop_remainder=drop_remainder)
    return table.but(pipeline, batching="plain", **counts)


def _stack(name: str, values: Any) -> Any:
    arrays = [np.asarray(absorb(value)) for value in values]
    shapes = {array.shape for array in arrays}
    if len(shapes) > 1:
        raise DataError(f'batch: the rows of column "{name}" differ in shape: {sorted(shapes)}')
    return np.stack(arrays)


def batch_in_python(
    table: Table,
    size: BatchSize,
    drop_remainder: bool,
    function: Callable[..., Any] | None,
    inputs: list[str],
    outputs: list[str],
) -> Table:
    """`function` takes a list of rows for each input. Its outputs are placed as those of `map` are."""
    table.require(inputs)
    names = as_names(placed(table.names, inputs, outputs))

    def combine(rows: list[Row], info: BatchInfo) -> Row:
        by_column = zip(*(table.present(table.names, row) for row in rows), strict=True)
        columns = {name: list(values) for name, values in zip(table.names, by_column, strict=True)}
        if function is not None:
            results = as_tuple(function(*(columns[name] for name in inputs), info))
            if len(results) != len(outputs):
                raise InvalidError(f"per_batch_map gives {len(results)} columns, which are named {outputs}")
            columns.update(zip(outputs, results, strict=True))
        return tuple(_stack(name, columns[name]) for name in names)

    def batches(current: Pass) -> Iterator[Row]:
        source = current.rows(table)
        for number in itertools.count():
            info = BatchInfo(number, current.epoch)
            wanted = whole_number("batch_size", size(info) if callable(size) else size, 1)
            rows = list(itertools.islice(source, wanted))
            if len(rows) == wanted or (rows and not drop_remainder):
                yield combine(rows, info)
            if len(rows) < wanted:
                return

    return table.relayed(batches, names=names, forms={}, **_counted(table, size, drop_remainder))


def _has_open_axis(shape: Sequence[int | None] | None) -> bool:
    return shape is not None and (None in shape or -1 in shape)


def _padding(table: Table, pad_info: PadInfo) -> tuple[Table, dict[str, Any]]:
    """The table with the fixed lengths of `pad_info`, and the stage's options for those that are left."""
    table = table.unbatched()
    if not pad_info:
        return table, {}
    table.require(pad_info)
    types, values = columns_of(table.pipeline), {}
    for name, (shape, value) in pad_info.items():
        if shape:
            chain = Chain(table, [name])
            PadEnd(shape, value)._add_to(chain)
            table = chain.finish([name])
        if types[name].shape and (shape is None or _has_open_axis(shape)):
            if isinstance(value, str | bytes) and value:
                raise UnsupportedError(f'only a fixed shape can be padded with "{value!s}"')
            values[name] = value or 0
    return table, {"columns": list(values), "pad_value": list(values.values())} if values else {}


def padded_batch(table: Table, size: int, drop_remainder: bool, pad_info: PadInfo) -> Table:
    rows, options = _padding(table, pad_info)
    if pad_info and not options:
        return batch(rows, size, drop_remainder)
    pipeline = rows.pipeline.padded_batch(size, drop_remainder=drop_remainder, **options)
    return rows.but(pipeline, batching="padded", **_counted(table, size, drop_remainder))


def bucket(
    table: Table,
    columns: list[str],
    length_of: Callable[..., int] | None,
    pad_info: PadInfo,
    pad_to_bucket_boundary: bool,
    **options: Any,
) -> Table:
    table = table.unbatched()
    table.require(columns)
    if length_of is None and len(columns) > 1:
        raise InvalidError('several "column_names" need an "element_length_function"')

    def ruler(*values: Any) -> dict[str, Any]:
        """The engine measures a first axis, which padding to a fixed shape may have changed by then."""
        length = (length_of or len)(*table.present(columns, values))
        return {"#length": np.zeros(length, bool)}

    rows, measured = table, columns[0]
    if length_of is not None or measured in pad_info:
        measured = "#length"
        rows = table.but(table.pipeline.map(columns, ruler), names=[*table.names, measured])
    rows, padding = _padding(rows, {**pad_info, measured: (None, 0)} if pad_info else {})
    # MindSpore pads to the boundary only the axes that `pad_info` leaves open.
    reaches_boundary = pad_to_bucket_boundary and any(_has_open_axis(shape) for shape, _ in pad_info.values())
    pipeline = rows.pipeline.bucket_batch_by_length(
        measured, pad_to_bucket_boundary=reaches_boundary, **options, **padding
    )
    return rows.but(pipeline, batching="padded", known_size=None).project(table.names)
