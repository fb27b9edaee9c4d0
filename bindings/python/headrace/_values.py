"""Columns and their values, between the library and Python."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import encode_text
from ._errors import DataError, InvalidError, UnsupportedError

# In the order of hr_dtype.
DTYPES = (
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "string", "bytes"),
)
BFLOAT16, STRING, BYTES = (DTYPES.index(name) for name in ("bfloat16", "string", "bytes"))

_NUMPY_TYPES = {code: np.dtype(name) for code, name in enumerate(DTYPES[:STRING]) if code != BFLOAT16}
_CODES = {dtype: code for code, dtype in _NUMPY_TYPES.items()}

# A type's number, a shape, and a buffer or a list.
Value: TypeAlias = tuple[int, tuple[int, ...], Any]


class Column(NamedTuple):
    """The type of a column's samples. `dtype` is NumPy's name for it, or "bfloat16", "string" or "bytes". In
    `shape`, -1 marks an axis whose length differs between rows."""

    dtype: str
    shape: tuple[int, ...] = ()


# Each column is a Column, a pair like one, or the bare type of a scalar.
ColumnTypes: TypeAlias = Mapping[str, Any]


def _column_of(name: str, given: Any) -> Column:
    dtype, shape = given if isinstance(given, tuple | list) else (given, ())
    if dtype in (str, bytes):
        dtype = "string" if dtype is str else "bytes"
    elif not isinstance(dtype, str):
        dtype = np.dtype(dtype).name
    if dtype not in DTYPES:
        raise InvalidError(f'column "{name}": the type must be one of {", ".join(DTYPES)}, not "{dtype}"')
    return Column(dtype, tuple(-1 if length is None else int(length) for length in shape))


def declared_columns(types: ColumnTypes) -> dict[str, Column]:
    return {name: _column_of(name, given) for name, given in types.items()}


def encode_columns(columns: Mapping[str, Column]) -> list[tuple[bytes, int, tuple[int, ...]]]:
    return [(encode_text(name), DTYPES.index(dtype), shape) for name, (dtype, shape) in columns.items()]


def numpy_type(code: int) -> np.dtype[Any]:
    if code != BFLOAT16:
        return _NUMPY_TYPES[code]
    try:
        import ml_dtypes
    except ImportError:
        raise UnsupportedError('NumPy has no bfloat16: install ml_dtypes, or use arrays="torch"') from None
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def _nested(elements: list[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) < 2:
        return elements if shape else elements[0]
    step = math.prod(shape[1:])
    return [_nested(elements[i * step : (i + 1) * step], shape[1:]) for i in range(shape[0])]


def to_numpy(value: Value) -> Any:
    """An array on the value's own memory, or a NumPy scalar. Strings and bytes are Python's, in lists."""
    code, shape, elements = value
    if code >= STRING:
        return _nested(elements, shape)
    array: NDArray[Any] = np.ndarray(shape, numpy_type(code), elements)
    return array if shape else array[()]


def _to_torch() -> Callable[[Value], Any]:
    import torch

    def to_torch(value: Value) -> Any:
        code, shape, elements = value
        if code >= STRING:
            return _nested(elements, shape)
        if code == BFLOAT16:  # NumPy's DLPack does not know the type
            return torch.from_dlpack(np.ndarray(shape, np.int16, elements)).view(torch.bfloat16)
        return torch.from_dlpack(np.ndarray(shape, _NUMPY_TYPES[code], elements))

    return to_torch


def _require_32_bits(array: NDArray[Any]) -> None:
    """Unless it is told to keep 64-bit types, JAX drops the upper half of an integer in silence."""
    lost = array[array.astype(f"{array.dtype.kind}4") != array]
    if lost.size:
        raise DataError(f"{lost[0]} does not fit JAX's 32-bit integers; set jax_enable_x64")


def _to_jax() -> Callable[[Value], Any]:
    import jax

    def to_jax(value: Value) -> Any:
        code, shape, elements = value
        if code >= STRING:
            return _nested(elements, shape)
        array: NDArray[Any] = np.ndarray(shape, numpy_type(code), elements)
        if code == BFLOAT16:
            return jax.device_put(array, jax.devices("cpu")[0], may_alias=True)
        if array.dtype.kind in "iu" and jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype:
            _require_32_bits(array)
        return jax.dlpack.from_dlpack(array)

    return to_jax


def converter_for(arrays: str) -> Callable[[Value], Any]:
    if arrays == "numpy":
        return to_numpy
    if arrays in ("torch", "jax"):
        return _to_torch() if arrays == "torch" else _to_jax()
    raise InvalidError(f'"arrays" must be "numpy", "torch" or "jax", not {arrays!r}')


_SPANS = str | bytes | bytearray | memoryview


def _array_of(item: Any) -> NDArray[Any]:
    """Strings and bytes come as objects, because NumPy's own types for them drop closing NULs."""
    if isinstance(item, _SPANS):
        array = np.empty((), object)
        array[()] = item
        return array
    if type(item) is not np.ndarray and isinstance(item, np.ndarray) and np.ma.is_masked(item):
        raise TypeError(
            "a masked array would lose its mask; give its filled() values, and the mask as a column"
        )
    leaf = item
    while isinstance(leaf, list | tuple) and leaf:
        leaf = leaf[0]
    array = np.asarray(item, object if isinstance(leaf, _SPANS) else None)
    if array.dtype.kind in "UST":
        return array.astype(object)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _code_of(name: str, array: NDArray[Any]) -> int:
    if array.dtype in _CODES:
        return _CODES[array.dtype]
    if array.dtype.name == "bfloat16":
        return BFLOAT16
    if array.dtype != object:
        raise TypeError(f'column "{name}" cannot hold {array.dtype}')
    first = array.flat[0] if array.size else ""
    if not isinstance(first, _SPANS):
        raise TypeError(f'column "{name}" cannot hold a {type(first).__name__}')
    return STRING if isinstance(first, str) else BYTES


def infer_column(name: str, item: Any, *, is_batch: bool = False) -> Column:
    """One value cannot show that a length is fixed, so none is taken to be."""
    array = _array_of(item)
    if is_batch and array.ndim == 0:
        raise TypeError(f'column "{name}" needs a first axis of rows, because it comes after a batch stage')
    return Column(DTYPES[_code_of(name, array)], (-1,) * (array.ndim - is_batch))


def _spans_of(name: str, array: NDArray[Any], code: int) -> list[bytes]:
    spans = []
    for element in array.flat:
        if not isinstance(element, _SPANS) or isinstance(element, str) != (code == STRING):
            raise TypeError(f'column "{name}" is {DTYPES[code]}, but got a {type(element).__name__}')
        spans.append(encode_text(element) if isinstance(element, str) else bytes(element))
    return spans


def _cast(name: str, array: NDArray[Any], code: int) -> NDArray[Any]:
    """Floats may be rounded; any other change of a value is an error."""
    given = _code_of(name, array)
    if given >= STRING and array.size:
        raise TypeError(f'column "{name}" is {DTYPES[code]}, but got {DTYPES[given]}')
    with np.errstate(all="ignore"):
        result = array.astype(numpy_type(code))
    if "float" in DTYPES[code]:
        is_kept = not array.size or np.array_equal(np.isfinite(result), np.isfinite(array))
    else:
        is_kept = np.array_equal(result, array)
    if not is_kept:
        raise TypeError(
            f'column "{name}" is {DTYPES[code]}, which cannot hold this {DTYPES[given]} value; '
            "declare the column's type if its first row misleads"
        )
    return result


def to_value(name: str, item: Any, code: int | None = None) -> Value:
    """`item` as the type numbered `code`, or as its own. Numbers that need no change are not copied."""
    array = _array_of(item)
    if code is None:
        code = _code_of(name, array)
    if code >= STRING:
        return code, array.shape, _spans_of(name, array, code)
    if array.dtype != numpy_type(code):
        array = _cast(name, array, code)
    return code, array.shape, np.ravel(array).view(np.uint8)


def is_row_of_several(row: Any, count: int | None) -> bool:
    """A tuple holds a value for each column. A list is one array, unless several columns are expected."""
    return isinstance(row, tuple) or (isinstance(row, list) and count is not None and count > 1)


def name_values(row: Any, names: list[str]) -> Mapping[str, Any]:
    if isinstance(row, Mapping):
        if row.keys() != set(names):
            raise TypeError(f"the columns are {names}, but the row has {list(row)}")
        return row
    values = row if is_row_of_several(row, len(names)) else (row,)
    if len(values) != len(names):
        raise TypeError(f"there must be a value for each of the columns {names}, but there are {len(values)}")
    return dict(zip(names, values, strict=True))


class RowEncoder:
    """Turns what users' code gives into the values of known columns. They are copies, because that code may
    fill the same array again as soon as it is called for another row."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._names = list(columns)
        self._codes = [(name, DTYPES.index(column.dtype)) for name, column in columns.items()]

    def __call__(self, row: Any) -> list[Value]:
        named = name_values(row, self._names)
        values = (to_value(name, named[name], code) for name, code in self._codes)
        return [(code, shape, data if code >= STRING else data.tobytes()) for code, shape, data in values]
