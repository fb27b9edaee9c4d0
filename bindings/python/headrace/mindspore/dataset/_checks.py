"""Checks of arguments that many classes share."""

import operator
from collections.abc import Iterable
from typing import Any

from ..._errors import InvalidError, UnsupportedError


def whole_number(name: str, value: int, least: int, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not least <= operator.index(value) <= most:
        raise InvalidError(f'"{name}" must be a whole number from {least} to {most}, not {value}')
    return operator.index(value)


def refuse(**arguments: Any) -> None:
    """For those of MindSpore's arguments that Headrace lacks."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise UnsupportedError(f'"{name}" is not supported')


def check_hints(
    num_parallel_workers: int | None, python_multiprocessing: bool = False, max_rowsize: Any = None
) -> None:
    """These tune MindSpore's workers. Here one pool of threads does everything, and tunes itself."""
    if num_parallel_workers is not None:
        whole_number("num_parallel_workers", num_parallel_workers, 1)


def as_names(columns: str | Iterable[str]) -> list[str]:
    names = [columns] if isinstance(columns, str) else list(columns)
    if not names or len(set(names)) < len(names):
        raise InvalidError(f"there must be at least one column, and none twice, not {names}")
    return names
