"""Values as MindSpore shows them to Python, and the way back."""

import enum
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._errors import UnsupportedError


class Form(enum.Enum):
    """How a column of bytes looks. The engine keeps them as they are, so that decoding stays fused."""

    FILE = enum.auto()  # uint8 of shape [n]
    RECORD = enum.auto()  # a byte string of shape [1]


def present(value: Any, form: Form | None = None) -> NDArray[Any]:
    array = np.array(value, object) if isinstance(value, str | bytes | list) else np.asarray(value)
    if array.dtype != object:
        return array
    if array.size == 0 or isinstance(array.flat[0], str):
        return array.astype(str)
    if form is Form.FILE:
        files = np.stack([np.frombuffer(file, np.uint8) for file in array.flat])
        return files.reshape(*array.shape, files.shape[1])
    strings = array.astype(bytes)
    return strings[..., np.newaxis] if form is Form.RECORD else strings


def absorb(value: Any, form: Form | None = None) -> Any:
    """One column's value from users' code, as the engine takes it."""
    if isinstance(value, Mapping):
        raise UnsupportedError("a column cannot hold a dict; give a tuple with a value for each column")
    if hasattr(value, "asnumpy"):
        value = value.asnumpy()
    is_bytes = isinstance(value, np.ndarray) and value.dtype.kind == "S"
    if is_bytes and value.shape == ((1,) if form is Form.RECORD else ()):
        return value.tobytes() if value.nbytes > 1 else value.item()  # item() drops closing NULs
    return value


def as_tuple(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


def is_pil(value: Any) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(value, module.Image)


def to_pil(picture: Any) -> Any:
    from PIL import Image

    return picture if is_pil(picture) else Image.fromarray(picture)
