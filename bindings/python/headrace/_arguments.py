"""Python's values as the library's named arguments."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._errors import InvalidError

Path: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = Path | Sequence[Path]
Ints: TypeAlias = int | Sequence[int] | np.ndarray[Any, Any]
Numbers: TypeAlias = float | Sequence[float] | np.ndarray[Any, Any]
Arguments: TypeAlias = dict[str, bytes | list[bytes] | str]


def encode_text(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def plain(value: Any) -> Any:
    """A copy made only of what JSON has. Keys whose value is None are left out, and so keep their default."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return np.dtype(value).name
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if hasattr(value, "_as_json"):
        return value._as_json()
    if hasattr(value, "__array__"):
        return plain(np.asarray(value))
    if callable(value):
        raise TypeError(f"{value!r} cannot be an argument; a Python function goes directly in map()")
    raise TypeError(f"a {type(value).__name__} cannot be an argument")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def encode(params: Mapping[str, Any]) -> Arguments:
    """Text goes as bytes, because JSON cannot hold every file name."""
    arguments: Arguments = {}
    for name, value in plain(params).items():
        if _is_text(value):
            arguments[name] = encode_text(value)
        elif isinstance(value, list) and value and all(map(_is_text, value)):
            arguments[name] = [encode_text(text) for text in value]
        else:
            try:
                arguments[name] = json.dumps(value, allow_nan=False)
            except ValueError:
                raise InvalidError(f'"{name}" must hold only finite numbers') from None
    return arguments


def class_list(classes: Sequence[str]) -> list[str]:
    """One string is one name, as it is in a pipeline file, and not its letters."""
    return [classes] if isinstance(classes, str) else list(classes)
