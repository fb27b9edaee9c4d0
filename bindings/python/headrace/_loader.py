"""Running a pipeline, epoch after epoch."""

import contextlib
import json
import operator
import os
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, Generic, Self, TypeVar

from ._arguments import Path, encode
from ._description import Description
from ._errors import DataError, Error, InvalidError
from ._gpu_arrays import converter_on
from ._run import ENDLESS, UNKNOWN, Place, Run
from ._values import Column, converter_for

Row = TypeVar("Row")


def _whole_number(name: str, value: int) -> int:
    if not 0 <= operator.index(value) < 2**63:
        raise InvalidError(f'"{name}" must be a whole number of at least 0, not {value}')
    return operator.index(value)


class Loader(Generic[Row]):
    """Made by `Pipeline.loader`. Each loop over it is the next epoch, even if the last was left early."""

    def __init__(
        self, description: Description, options: Mapping[str, Any], tuples: bool, arrays: str
    ) -> None:
        converter_for(arrays)
        self._description = description
        self._options = dict(options)
        self._tuples = tuples
        self._arrays = arrays
        self._run: Run | None = None
        self._start = Place()  # of the epoch under way, or else of the next
        self._has_begun = False  # rows have been taken since then
        self._reader: weakref.ref[_Epoch[Row]] | None = None  # the unfinished loop that uses `_run`
        self._state_at_close: str | None = None  # if that cut an epoch short, and until the loader moves

    def _open(self, place: Place) -> Run:
        run = Run(self._description, self._options)
        run.go(place)
        return run

    def _opened(self) -> Run:
        if self._run is None or self._run.is_inherited:
            if self._has_begun:
                self._start, self._has_begun = Place(self._start.epoch + 1), False
            self._run, self._reader = self._open(self._start), None
        return self._run

    def _up_to_date(self) -> Run:
        if self._opened().is_outdated and not self._has_begun:
            self._run = None
        return self._opened()

    def _move(self, place: Place) -> None:
        self._opened().go(place)
        self._start, self._has_begun, self._state_at_close = place, False, None

    def _lend_run(self, reader: "_Epoch[Row]") -> Run:
        self._opened()
        self._state_at_close = None
        earlier = self._reader() if self._reader else None
        if earlier is not None and self._has_begun:  # loops within loops: it keeps the run that it has
            self._run = None
        elif earlier is not None:
            earlier._displace()
        elif self._has_begun:
            self._move(Place(self._start.epoch + 1))
        run = self._up_to_date()
        self._reader = weakref.ref(reader)
        return run

    def __iter__(self) -> Iterator[Row]:
        return _Epoch(self)

    def __len__(self) -> int:
        """The batches of an epoch; without a batch stage, this rank's rows."""
        length = self._up_to_date().length
        if length == UNKNOWN:
            raise TypeError("only a pass over the data can tell this pipeline's length; count() makes one")
        if length == ENDLESS:
            raise TypeError("an endless pipeline has no length")
        return length

    def __bool__(self) -> bool:
        return True

    def count(self) -> int:
        """As `len()`, but after a filter or in another stream it passes over what the order depends on."""
        with self._open(Place(self.epoch)) as run, run.failures.raising_originals():
            _, _, _, length, _ = run.native.count()
        return len(self) if length == ENDLESS else length

    @property
    def columns(self) -> dict[str, Column]:
        """The columns of a sample, so without a batch's axis."""
        return dict(self._opened().columns)

    @property
    def classes(self) -> list[str]:
        """The class names by label; empty if the source has none."""
        return list(self._opened().classes)

    @property
    def epoch(self) -> int:
        """The epoch under way, or else the next, from 0."""
        return self._start.epoch

    def set_epoch(self, epoch: int) -> None:
        """Makes the next loop that epoch. If a state of that epoch was just loaded, its position stays."""
        if self._has_begun or epoch != self._start.epoch:
            self.seek(epoch)

    def seek(self, epoch: int, taken: int = 0) -> None:
        """Goes on after `taken` batches of `epoch`; without a batch stage, that many rows over all ranks."""
        self._move(Place(_whole_number("epoch", epoch), _whole_number("taken", taken)))

    def _state(self) -> str:
        run = self._opened()
        with run.failures.raising_originals():
            return run.native.state()

    def state_dict(self) -> dict[str, Any]:
        """The position after the last row that was taken, as plain data. Any rank's serves every rank."""
        state: dict[str, Any] = json.loads(self._state_at_close or self._state())
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from there. A state of other data or another pipeline is refused."""
        epoch = state.get("epoch")
        if not isinstance(epoch, int) or not 0 <= epoch < 2**63:
            raise DataError("not a saved state, or a damaged one: it has no epoch")
        before = Place(self.epoch, state=self._state())
        try:
            self._move(Place(epoch, state=json.dumps(dict(state))))
        except Error:
            self._opened().go(before)
            raise

    def statistics(self) -> dict[str, Any]:
        """Where the time has gone, and what limits the pipeline. Needs `statistics=True` or `trace=True`."""
        report: dict[str, Any] = json.loads(self._opened().native.statistics())
        return report

    def write_trace(self, path: Path) -> None:
        """Writes the latest events for Perfetto. Needs `trace=True`."""
        self._opened().native.write_trace(os.fsencode(path))

    def replay(self, batch: int, *, epoch: int = 0) -> dict[str, Any]:
        """The source rows and random parameters behind one batch."""
        place = Place(_whole_number("epoch", epoch), _whole_number("batch", batch))
        with self._open(place) as run, run.failures.raising_originals():
            text = run.native.replay()
        if text is None:
            raise InvalidError(f"epoch {epoch} ends before batch {batch}")
        report: dict[str, Any] = json.loads(text)
        return report

    def preview(
        self,
        path: Path,
        *,
        epoch: int = 0,
        rows: int = 8,
        versions: int = 4,
        cell: int = 224,
        column: str | None = None,
        force: bool = False,
    ) -> dict[str, Any]:
        """Writes a PNG of originals beside their augmented versions, and says what each picture is."""
        options = {"rows": rows, "versions": versions, "cell": cell, "column": column, "force": force}
        with self._open(Place(_whole_number("epoch", epoch))) as run, run.failures.raising_originals():
            report: dict[str, Any] = json.loads(run.native.preview(os.fsencode(path), encode(options)))
        return report

    def close(self) -> None:
        """Stops the workers and frees the queue. A later loop starts them again."""
        if self._run is not None and self._has_begun and not self._run.is_inherited:
            with contextlib.suppress(Error, RuntimeError):  # as when another thread is waiting for a row
                self._state_at_close = self._run.native.state()
        run, self._run = self._run, None
        if run is not None:
            run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_run": None, "_reader": None}


class _Epoch(Iterator[Row]):
    """One loop. Unlike a generator, it is not ended by an exception: a failure repeats, and after Ctrl-C
    it can go on."""

    def __init__(self, loader: Loader[Row]) -> None:
        self._loader = loader
        self._convert = converter_on(loader._options.get("device"), loader._arrays)
        self._run: Run | None = None
        self._is_over = False
        self._is_displaced = False

    def _displace(self) -> None:
        self._is_displaced = True

    def __next__(self) -> Row:
        if self._is_over:
            raise StopIteration
        if self._is_displaced:
            raise RuntimeError("the loader was moved, and another loop over it has begun")
        loader = self._loader
        run = self._run = self._run or loader._lend_run(self)
        is_current = run is loader._run
        loader._has_begun |= is_current
        values = run.next()
        if values is None:
            self._is_over, self._run = True, None
            if is_current:
                loader._start, loader._has_begun, loader._reader = Place(run.epoch), False, None
            raise StopIteration
        items = map(self._convert, values)
        row: Any = tuple(items) if loader._tuples else dict(zip(run.columns, items, strict=True))
        return row  # type: ignore[no-any-return]
