"""The library's statuses as exceptions, and the way back for those of users' functions."""

import os
import sys
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Error(Exception):
    """Any failure that the library reports."""


class InvalidError(Error, ValueError):
    """A wrong argument, pipeline or state."""


class DataError(Error):
    """Damaged data, or a value whose type, shape or range does not suit."""


class FileError(Error, OSError):
    """The system refused a read or a write."""


class ExistsError(FileError, FileExistsError):
    """The output is already there."""


class UnsupportedError(Error, NotImplementedError):
    """Valid input that Headrace does not handle."""


class CancelledError(Error):
    """The work was stopped, as when another thread closes the loader."""


class DataWarning(UserWarning):
    """Something that stops nothing, such as a row that was skipped."""


_ENDS_THE_RUN, _BAD_ROW = 1, 4

_CLASS_OF_STATUS: dict[int, type[Exception]] = {
    1: InvalidError,
    2: FileError,
    3: DataError,
    4: DataError,
    5: UnsupportedError,
    6: MemoryError,
    7: CancelledError,
    8: ExistsError,
    9: FileError,
}


def error_of(status: int, message: str) -> Exception:
    return _CLASS_OF_STATUS.get(status, Error)(message)


def warn(message: str) -> None:
    """Warns in the name of the first caller outside the package."""
    package = os.path.dirname(__file__) + os.sep
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


# How many rows may fail before we give up on learning the types of a user's function or object.
ROWS_TO_TRY = 32


def trial_failure(error: Exception, subject: str) -> Exception:
    """What to raise for a failure in that trial. StopIteration would end the caller's loop in silence."""
    if isinstance(error, StopIteration):
        cause, error = error, DataError(f"{subject} raised StopIteration")
        error.__cause__ = cause
    error.add_note(f"Headrace was trying {subject} on the first rows, to learn the types")
    return error


class Failures:
    """What users' functions raised on the workers. Only a message can pass through the library, so each
    exception waits here until its message comes out at the other end."""

    _LONGEST_SUMMARY = 300  # the library's messages have room for this and the place
    _MOST_KEPT = 1024  # more than can fail between the first failure and its turn
    _MOST_KEPT_WHEN_SKIPPING = 16  # their frames hold the rows

    def __init__(self, skips: bool) -> None:
        self._kept: deque[tuple[str, BaseException]] = deque(
            maxlen=self._MOST_KEPT_WHEN_SKIPPING if skips else self._MOST_KEPT
        )

    def record(self, error: BaseException, *, is_fatal: bool = False) -> tuple[int, bytes]:
        """Returns the status and the message that the library should see."""
        try:
            summary = f"{type(error).__name__}: {error}"
        except Exception:
            summary = type(error).__name__
        encoded = summary.replace("\0", " ").encode(errors="replace")[: self._LONGEST_SUMMARY]
        summary = encoded.decode(errors="ignore")
        self._kept.append((summary, error))
        is_fatal = is_fatal or isinstance(error, MemoryError) or not isinstance(error, Exception)
        return _ENDS_THE_RUN if is_fatal else _BAD_ROW, summary.encode()

    def original_of(self, reported: Error) -> BaseException:
        """The user's exception behind `reported`, with the row as a note; or else `reported` itself."""
        message = str(reported)
        matches = [kept for kept in self._kept.copy() if kept[0] in message]
        if not matches:
            return reported
        summary, error = max(matches, key=lambda kept: len(kept[0]))
        if isinstance(error, StopIteration):  # it would end the caller's loop in silence
            reported.__cause__ = error
            return reported
        note = "Headrace was at " + message.replace(f": {summary}", "")
        if note not in getattr(error, "__notes__", ()):
            error.add_note(note)
        return error

    @contextmanager
    def raising_originals(self) -> Iterator[None]:
        try:
            yield
            return
        except Error as reported:
            error = self.original_of(reported)
        raise error  # outside the handler, so that it keeps its own context
