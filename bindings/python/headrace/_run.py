"""One of the library's iterators, kept usable through Ctrl-C, and stopped when the interpreter exits."""

import atexit
import os
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _native
from ._arguments import encode
from ._description import Description
from ._errors import Error
from ._values import DTYPES, Column, Value

ENDLESS = 2**64 - 1
UNKNOWN = ENDLESS - 1


class Place(NamedTuple):
    """After `taken` batches of an epoch; or where a saved state of that epoch says."""

    epoch: int = 0
    taken: int = 0
    state: str | None = None


class Run:
    def __init__(
        self, description: Description, options: Mapping[str, Any], *, is_probe: bool = False
    ) -> None:
        self._description = description
        self._options = encode(options)
        self._is_probe = is_probe
        self._process = os.getpid()
        self._open()
        columns, self.classes, self.is_batched, self.length, self.samples = self.native.layout()
        self.columns = {name: Column(DTYPES[code], shape) for name, code, shape in columns}
        self.go(Place())
        _running.add(self)

    def _open(self) -> None:
        build = self._description.start_build(is_probe=self._is_probe)
        self.failures, self._lengths = build.failures, build.lengths
        with self.failures.raising_originals():
            self.native = _native.Iterator(self._description.assemble(build), self._options)
        # Users change their objects between epochs, so those are not asked for the next one early.
        self._reads_ahead = not build.calls_python
        self._was_interrupted = False

    @property
    def is_inherited(self) -> bool:
        return self._process != os.getpid()

    @property
    def is_outdated(self) -> bool:
        """Whether one of the user's objects has grown or shrunk since it was opened."""
        return any(len(items) != length for items, length in self._lengths)

    def go(self, place: Place) -> None:
        if self._was_interrupted:  # which cancelled it for good
            self.native.close()
            self._open()
        try:
            self.native.go(*place, ENDLESS if self._reads_ahead else 1)
        except (Error, RuntimeError):
            raise
        except BaseException:
            self._was_interrupted = True
            raise
        self.epoch = place.epoch

    def next(self) -> list[Value] | None:
        """None ends the epoch, and the next then begins."""
        if self._was_interrupted:
            self.go(Place(self.epoch, state=self.native.state()))
        try:
            row = self.native.next()
        except Error as reported:
            error = self.failures.original_of(reported)
        except BaseException as other:
            self._was_interrupted = not isinstance(other, RuntimeError)
            raise
        else:
            if row is None:
                self._end_epoch()
            return row
        raise error

    def _end_epoch(self) -> None:
        if self._reads_ahead:
            self.epoch += 1
        else:
            self.go(Place(self.epoch + 1))

    def close(self) -> None:
        self._was_interrupted = False
        self.native.close()

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_running: weakref.WeakSet[Run] = weakref.WeakSet()


@atexit.register
def _stop_workers() -> None:
    """Cancelled iterators can still give their state, to handlers that run after this one."""
    _native.begin_exit()
    for run in list(_running):
        run.native.cancel()
