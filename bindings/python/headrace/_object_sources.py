"""Sources that read Python's objects: arrays, things with items, and things to iterate over."""

import copy
import itertools
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from . import _native
from ._arguments import class_list, encode_text
from ._description import Build
from ._errors import ROWS_TO_TRY, InvalidError, trial_failure
from ._run import UNKNOWN
from ._turns import turn_for
from ._values import (
    Column,
    ColumnTypes,
    RowEncoder,
    declared_columns,
    encode_columns,
    infer_column,
    is_row_of_several,
    name_values,
    to_value,
)


def _name_classes(pipeline: _native.Pipeline, classes: Sequence[str]) -> None:
    pipeline.classes([encode_text(name) for name in classes])


class ArraySource:
    def __init__(self, arrays: Mapping[str, Any], classes: Sequence[str]) -> None:
        self._values = {name: to_value(name, array) for name, array in arrays.items()}
        self._classes = class_list(classes)

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        pipeline.arrays([encode_text(name) for name in self._values], list(self._values.values()))
        _name_classes(pipeline, self._classes)

    def __repr__(self) -> str:
        return f"from_arrays({list(self._values)})"


def infer_columns(row: Any, names: list[str] | None) -> dict[str, Column]:
    if names is None and isinstance(row, Mapping):
        names = list(row)
    elif names is None:
        names = [f"column_{i}" for i in range(len(row))] if is_row_of_several(row, None) else ["data"]
    named = name_values(row, names)
    return {name: infer_column(name, named[name]) for name in names}


class RowLayout:
    """The columns of rows that come from Python: declared, or named, or neither."""

    def __init__(self, columns: ColumnTypes | Sequence[str] | None) -> None:
        self.types = declared_columns(columns) if isinstance(columns, Mapping) else None
        self.names = None if columns is None else [columns] if isinstance(columns, str) else list(columns)

    def resolve(self, first_row: Callable[[], Any]) -> dict[str, Column]:
        if self.types is None:
            self.types = infer_columns(first_row(), self.names)
        return self.types


def _no_rows() -> InvalidError:
    return InvalidError('there is no row to learn the types from; declare them in "columns"')


class ItemSource:
    def __init__(self, items: Any, layout: RowLayout, classes: Sequence[str], parallel: bool) -> None:
        if not (hasattr(items, "__len__") and hasattr(items, "__getitem__")):
            raise TypeError(f"a {type(items).__name__} lacks __len__ or __getitem__; try from_iterable()")
        self._items = items
        self._layout = layout
        self._classes = class_list(classes)
        self._is_parallel = parallel

    def _first_good_row(self) -> Any:
        mistakes = []
        for index in range(min(len(self._items), ROWS_TO_TRY)):
            try:
                with turn_for(self._items):
                    return self._items[index]
            except Exception as mistake:  # "on_error" decides when its turn comes
                mistakes.append(mistake)
        raise trial_failure(mistakes[0], type(self._items).__name__) if mistakes else _no_rows()

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        columns = self._layout.resolve(self._first_good_row)
        items, encoder, failures = self._items, RowEncoder(columns), build.failures
        turn = turn_for(items, parallel=self._is_parallel)

        def read(row: int) -> object:
            try:
                with turn:
                    return encoder(items[row])
            except BaseException as error:
                return failures.record(error)

        build.calls_python = True
        length = len(items)
        build.lengths.append((items, length))
        pipeline.callback(read, encode_columns(columns), length)
        _name_classes(pipeline, self._classes)

    def __repr__(self) -> str:
        return f"from_items({type(self._items).__name__})"


class _OwnIterator:
    """The passes over an object that is its own iterator, and so has one position. Rows that probes take are
    kept for the first real pass, in case it cannot start again."""

    def __init__(self, iterator: Iterator[Any]) -> None:
        self._iterator = iterator
        self._first_pass: Iterator[Any] | None = None
        self._probed: list[Any] = []
        self._failure: BaseException | None = None
        self._passes = 0
        self._has_rows = False

    def _probe(self, rest: Iterator[Any]) -> Iterator[Any]:
        for index in itertools.count():
            if index == len(self._probed):
                if self._passes > 0:  # the rest belongs to the real pass
                    return
                if self._failure is not None:
                    raise self._failure
                try:
                    self._probed.append(copy.deepcopy(next(rest)))
                except StopIteration:
                    return
                except BaseException as error:
                    self._failure = error
                    raise
            yield self._probed[index]

    def _read(self, rows: Iterator[Any], number: int) -> Iterator[Any]:
        if number == 1:
            self._has_rows = bool(self._probed)
            yield from self._probed
            if self._failure is not None:
                raise self._failure
        is_empty = True
        while number == self._passes:
            try:
                row = next(rows)
            except StopIteration:
                if is_empty and self._has_rows and number > 1:
                    raise self._used_up() from None
                return
            is_empty, self._has_rows = False, True
            yield row
        raise InvalidError("the source is its own iterator, and another pass over it has begun")

    def _used_up(self) -> InvalidError:
        return InvalidError(
            f"a {type(self._iterator).__name__} can be read only once; give a function that makes a new one"
        )

    def begin(self, is_probe: bool) -> Iterator[Any]:
        if self._first_pass is None:
            self._first_pass = iter(self._iterator)
        if is_probe and (self._passes == 0 or self._probed):
            return self._probe(self._first_pass)
        self._passes += 1
        if self._passes == 1:
            return self._read(self._first_pass, 1)
        if not isinstance(type(self._iterator).__iter__, types.FunctionType):  # so it cannot rewind
            raise self._used_up()
        return self._read(iter(self._iterator), self._passes)


class _Cursor:
    """Gives rows by number. The library asks for them in order, except after a resume or a seek."""

    def __init__(self, begin: Callable[[], Iterator[Any]]) -> None:
        self._begin = begin
        self._rows: Iterator[Any] | None = None
        self._position = 0

    def read(self, row: int) -> list[Any]:
        """That row alone, or nothing past the end."""
        rows, self._rows = self._rows, None  # it stays so after the end or a failure
        if rows is None or row < self._position:
            rows, self._position = self._begin(), 0
        found = list(itertools.islice(rows, row - self._position, row - self._position + 1))
        if found:
            self._rows, self._position = rows, row + 1
        return found


class IterableSource:
    def __init__(
        self, source: Iterable[Any] | Callable[[], Iterable[Any]], layout: RowLayout, classes: Sequence[str]
    ) -> None:
        if not (callable(source) or isinstance(source, Iterable)):
            raise TypeError(f"a {type(source).__name__} is neither iterable nor a function")
        self._source = source
        self._own_iterator = _OwnIterator(source) if isinstance(source, Iterator) else None
        self._layout = layout
        self._classes = class_list(classes)

    def _begin(self, is_probe: bool) -> Iterator[Any]:
        if self._own_iterator is not None:
            return self._own_iterator.begin(is_probe)
        return iter(self._source if isinstance(self._source, Iterable) else self._source())

    def _first_row(self) -> Any:
        with turn_for(self._source):
            for row in self._begin(is_probe=True):
                return row
        raise _no_rows()

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        columns = self._layout.resolve(self._first_row)
        encoder, failures, is_probe = RowEncoder(columns), build.failures, build.is_probe
        cursor = _Cursor(lambda: self._begin(is_probe))
        turn = turn_for(self._source)

        def read(row: int) -> object:
            with turn:
                try:
                    found = cursor.read(row)
                except BaseException as error:  # a generator that raised is over, so it cannot be skipped
                    return failures.record(error, is_fatal=True)
                try:
                    return encoder(found[0]) if found else None
                except BaseException as error:
                    return failures.record(error)

        build.calls_python = True
        pipeline.callback(read, encode_columns(columns), UNKNOWN)
        _name_classes(pipeline, self._classes)

    def __repr__(self) -> str:
        return f"from_iterable({getattr(self._source, '__name__', type(self._source).__name__)})"
