"""Reading rows by number, and writing them one at a time."""

from __future__ import annotations

import atexit
import operator
import os
import queue
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

from . import _native
from ._arguments import Path, class_list, encode, encode_text
from ._description import Build, Description
from ._errors import CancelledError, InvalidError, warn
from ._inputs import load
from ._object_sources import RowLayout
from ._pipeline import Pipeline
from ._run import UNKNOWN, Place, Run
from ._turns import turn_for
from ._values import Column, ColumnTypes, RowEncoder, Value, encode_columns, to_numpy

if TYPE_CHECKING:
    from ._options import ConvertOptions


class RecordReader(Sequence[dict[str, Any]]):
    """The rows of record files, or of any other data set, by number. To train from them, use `load`.

    Args:
        path: The data set.
        columns: The columns to read; by default all.
        usage: The split, where there are splits.
    """

    def __init__(self, path: Path, columns: Sequence[str] | None = None, *, usage: str | None = None) -> None:
        rows = load(path, usage=usage)
        self._rows = rows if columns is None else rows.project(columns)
        self._run: Run | None = None
        self._next_row: int | None = 0
        run = self._opened()
        if run.length >= UNKNOWN:
            raise InvalidError(f"{path} is a stream, whose rows have no numbers; loop over load() instead")
        self._length = run.length
        self.columns: dict[str, Column] = run.columns
        self.classes: list[str] = run.classes

    def _opened(self) -> Run:
        if self._run is None or self._run.is_inherited:
            description = self._rows.prefetch(1).on_error("fail")._description
            self._run, self._next_row = Run(description, {"threads": 1}), 0
        return self._run

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[row] for row in range(self._length)[index]]
        if not -self._length <= operator.index(index) < self._length:
            raise IndexError(f"there is no row {index}: there are {self._length}")
        row = operator.index(index) % self._length
        with turn_for(self):
            run = self._opened()
            is_in_place, self._next_row = row == self._next_row, None
            if not is_in_place:
                run.go(Place(0, row))
            values = run.next()
            self._next_row = row + 1
        return dict(zip(self.columns, map(to_numpy, values or ()), strict=True))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._rows.loader())

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_run": None}


class _Conversion:
    """The library pulls rows and a writer pushes them, so `convert` runs on a thread, behind a queue."""

    _WAITING_ROWS = 64
    _SECONDS_BETWEEN_LOOKS = 0.05

    def __init__(
        self, path: Path, columns: Mapping[str, Column], classes: list[str], options: Mapping[str, Any]
    ) -> None:
        self._columns, self._classes = columns, classes
        self._rows: queue.Queue[list[Value] | None] = queue.Queue(self._WAITING_ROWS)
        self._is_abandoned = False
        self._has_started = threading.Event()
        self._failure: BaseException | None = None
        self._process = os.getpid()
        self._thread = threading.Thread(target=self._convert, args=(path, options), daemon=True)
        self._thread.start()
        self._has_started.wait()
        self._check()

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        def read(row: int) -> object:
            self._has_started.set()
            values = self._rows.get()
            return build.failures.record(CancelledError(), is_fatal=True) if self._is_abandoned else values

        pipeline.callback(read, encode_columns(self._columns), UNKNOWN)
        pipeline.classes([encode_text(name) for name in self._classes])

    def _convert(self, path: Path, options: Mapping[str, Any]) -> None:
        try:
            Pipeline(Description(self)).convert(path, **options)
        except BaseException as failure:
            self._failure = failure
        self._has_started.set()

    def _check(self) -> None:
        if self._process != os.getpid():
            raise RuntimeError("this writer was begun before a fork, and belongs to the parent")
        if self._failure is not None:
            raise self._failure

    def put(self, values: list[Value] | None) -> None:
        while True:
            self._check()
            try:
                return self._rows.put(values, timeout=self._SECONDS_BETWEEN_LOOKS)
            except queue.Full:
                continue

    def finish(self) -> None:
        self.put(None)
        self._thread.join()
        self._check()

    def abandon(self) -> None:
        if self._process != os.getpid():
            return
        self._is_abandoned = True
        if self._rows.empty():  # or else the reader is not waiting
            self._rows.put(None)
        self._thread.join()


def _fits(shape: tuple[int, ...], declared: tuple[int, ...]) -> bool:
    return len(shape) == len(declared) and all(b in (a, -1) for a, b in zip(shape, declared, strict=True))


def _discard(conversion: _Conversion, path: str) -> None:
    conversion.abandon()
    if conversion._process == os.getpid():
        warn(f"{path} was not written, because its writer was never closed")


class RecordWriter:
    """Writes rows as MindRecord, or as the TFRecord, tar or LMDB that the path's ending names. The files
    appear, whole, on `close()`; an exception that leaves a `with` block discards them.

    Args:
        path: The output.
        columns: Their names, or their names and types. By default the first row shows them.
        classes: The class names by label.
        options: Those of `headrace help convert_options`, such as `shards` and `force`.
    """

    def __init__(
        self,
        path: Path,
        columns: ColumnTypes | Sequence[str] | None = None,
        *,
        classes: Sequence[str] = (),
        **options: Unpack[ConvertOptions],
    ) -> None:
        encode(options)
        self._path = os.fspath(path) if "://" in os.fspath(path) else os.path.abspath(path)
        self._layout = RowLayout(columns)
        self._classes = class_list(classes)
        self._options = options
        self._conversion: _Conversion | None = None
        self._is_closed = False
        self.rows = 0
        if self._layout.types is not None:
            self._begin(self._layout.types)

    def _begin(self, columns: dict[str, Column]) -> _Conversion:
        self._columns, self._encoder = columns, RowEncoder(columns)
        self._conversion = _Conversion(self._path, columns, self._classes, self._options)
        self._on_neglect = weakref.finalize(self, _discard, self._conversion, self._path)
        _unclosed.add(self)
        return self._conversion

    def write(self, row: Any) -> None:
        """Adds a dict, a tuple or one value. A row that does not fit the columns is refused, and the writer
        goes on."""
        if self._is_closed:
            raise InvalidError(f"{self._path}: the writer is closed")
        conversion = self._conversion or self._begin(self._layout.resolve(lambda: row))
        values = self._encoder(row)
        for (name, column), (_, shape, _) in zip(self._columns.items(), values, strict=True):
            if not _fits(shape, column.shape):
                raise TypeError(f'column "{name}" has the shape {column.shape}, but the value {shape}')
        conversion.put(values)
        self.rows += 1

    def write_all(self, rows: Iterable[Any]) -> None:
        """Adds each row in turn."""
        for row in rows:
            self.write(row)

    def _end(self) -> _Conversion | None:
        conversion, self._conversion, self._is_closed = self._conversion, None, True
        if conversion is not None:
            self._on_neglect.detach()
        return conversion

    def close(self) -> None:
        """Finishes the files."""
        if self._is_closed:
            return
        conversion = self._end()
        if conversion is None:
            raise InvalidError(f'{self._path}: no row was written, and "columns" declares no types')
        try:
            conversion.finish()
        finally:
            conversion.abandon()

    def discard(self) -> None:
        """Ends without leaving any file."""
        if conversion := self._end():
            conversion.abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind is None:
            self.close()
        else:
            self.discard()


_unclosed: weakref.WeakSet[RecordWriter] = weakref.WeakSet()


@atexit.register
def _discard_unclosed() -> None:
    """Registered after the handler that shuts the workers out of Python, so that it runs before it."""
    for writer in list(_unclosed):
        writer._on_neglect()
