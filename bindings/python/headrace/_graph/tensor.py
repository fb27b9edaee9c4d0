"""Tensors, and the graph that they belong to while a function is differentiated or compiled."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import encode
from .._errors import InvalidError
from .._values import DTYPES, STRING, Value, numpy_type, to_value
from .device import current_device

Described = tuple[int, int, tuple[int, ...]]  # a ref, a type's number and a shape

_NOT_KNOWN = "a tensor's elements are not known within jit(); return it, or use cond() or while_loop()"


def _array_of(data: Any, dtype: Any) -> NDArray[Any]:
    if dtype is None and type(data).__module__.startswith("torch") and "bfloat16" in str(data.dtype):
        data, dtype = data.float(), "bfloat16"
    array = np.asarray(data)
    if dtype is None:
        dtype = np.float32 if array.dtype == np.float64 else array.dtype.newbyteorder("=")
    is_bfloat16 = isinstance(dtype, str) and dtype == "bfloat16"
    array = np.asarray(array, numpy_type(DTYPES.index(dtype)) if is_bfloat16 else dtype, order="C")
    return array if array.flags.aligned else array.copy()


def _operator(op: str, *, is_reflected: bool = False) -> Callable[[Tensor, Any], Tensor]:
    def method(self: Tensor, other: Any) -> Tensor:
        return apply(op, [other, self] if is_reflected else [self, other])[0]

    return method


class Tensor:
    """Numbers with a type and a shape. It shares the memory of an array that needs no conversion; float64
    becomes float32. Within `jit` it stands for a value that is not known yet."""

    __array_priority__ = 1000  # so that `array + tensor` comes to us

    def __init__(self, data: Any, dtype: Any = None) -> None:
        self._array: NDArray[Any] | None = _array_of(data, dtype)
        self._trace: Trace | None = None
        self._ref = -1
        self._code, self.shape, _ = to_value("tensor", self._array)
        if self._code >= STRING:
            raise TypeError("a tensor holds only numbers")

    @staticmethod
    def _within(trace: Trace, described: Described) -> Tensor:
        tensor = Tensor.__new__(Tensor)
        tensor._array, tensor._trace = None, trace
        tensor._ref, tensor._code, tensor.shape = described
        return tensor

    @staticmethod
    def _of_value(value: Value) -> Tensor:
        code, shape, elements = value
        return Tensor(np.ndarray(shape, numpy_type(code), elements), numpy_type(code))

    @property
    def dtype(self) -> str:
        return DTYPES[self._code]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def numpy(self) -> NDArray[Any]:
        """The elements."""
        if self._array is not None:
            return self._array
        value = self._trace.graph.peek(self._ref) if self._trace and self._trace.is_open else None
        if value is None:
            raise InvalidError(_NOT_KNOWN)
        return Tensor._of_value(value).numpy()

    def _value(self) -> Value:
        return to_value("tensor", Tensor.numpy(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        trace = active_trace()
        is_traced = self._trace is trace or isinstance(self, Variable)
        if trace is not None and trace.is_eager and is_traced and "float" in self.dtype:
            raise InvalidError(
                "no gradient flows through NumPy; use operators, or call numpy() to do without"
            )
        return np.array(self.numpy(), dtype, copy=True) if copy else np.asarray(self.numpy(), dtype)

    def item(self) -> Any:
        return self.numpy().item()

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor without axes has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        shown = self.shape if self._array is None else np.array2string(self._array, prefix="Tensor(")
        return f"{type(self).__name__}({shown}, {self.dtype})"

    __add__, __radd__ = _operator("add"), _operator("add", is_reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", is_reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", is_reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", is_reflected=True)
    __floordiv__, __rfloordiv__ = _operator("floor_div"), _operator("floor_div", is_reflected=True)
    __mod__, __rmod__ = _operator("floor_mod"), _operator("floor_mod", is_reflected=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", is_reflected=True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", is_reflected=True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __and__, __or__ = _operator("logical_and"), _operator("logical_or")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> Tensor:
        return apply("neg", [self])[0]

    def __abs__(self) -> Tensor:
        return apply("abs", [self])[0]

    def __invert__(self) -> Tensor:
        return apply("logical_not", [self])[0]

    def astype(self, dtype: Any) -> Tensor:
        return apply("cast", [self], {"dtype": dtype})[0]

    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        return apply("reshape", [self], {"shape": np.ravel(np.array(shape, np.int64))})[0]

    def __getitem__(self, key: Any) -> Tensor:
        from .indexing import index  # it needs this module

        return index(self, key)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def transpose(self, *perm: int | Sequence[int]) -> Tensor:
        """As in NumPy: the axes in their new order, or else reversed."""
        return apply("transpose", [self], {"perm": np.ravel(np.array(perm, np.int64)) if perm else None})[0]

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def sum(self, axis: int | Sequence[int] | None = None, keep_dims: bool = False) -> Tensor:
        return apply("reduce_sum", [self], {"axis": axis, "keep_dims": keep_dims})[0]

    def mean(self, axis: int | Sequence[int] | None = None, keep_dims: bool = False) -> Tensor:
        return apply("reduce_mean", [self], {"axis": axis, "keep_dims": keep_dims})[0]


TensorLike: TypeAlias = Tensor | ArrayLike


class Variable(Tensor):
    """A tensor that `ops.assign` and optimizers change in place, and that compiled functions read anew at
    each run. It has a copy of `data`."""

    def __init__(self, data: Any, dtype: Any = None) -> None:
        with tracing(None):
            array = _array_of(data, dtype)
        super().__init__(array.copy(), array.dtype)

    def numpy(self) -> NDArray[Any]:
        """The elements, on the variable's own memory."""
        trace = active_trace()
        if trace is not None and not trace.is_eager:  # the plan would keep today's value
            raise InvalidError(_NOT_KNOWN)
        return super().numpy()

    def _refuse_augmented(self, other: Any) -> NoReturn:
        raise TypeError("+= and its kin would only rebind the name; change a Variable with ops.assign")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _refuse_augmented


class Trace:
    """One graph under construction, and the refs that outer tensors have in it."""

    def __init__(self, *, is_eager: bool) -> None:
        self.graph = _native.Graph(current_device()._handle) if is_eager else _native.Graph()
        self.is_eager = is_eager
        self.is_open = True
        self.callbacks: list[object] = []  # which the library may call, and only borrows
        self._lifted: dict[int, tuple[Tensor, int]] = {}

    def ref_of(self, tensor: Tensor) -> int:
        if id(tensor) not in self._lifted:
            if tensor._trace is self:
                return tensor._ref
            # Within a function, an array may be filled again before its gradient reads it.
            is_borrowed = isinstance(tensor, Variable) or (self.is_eager and self is not active_trace())
            add = self.graph.variable if is_borrowed else self.graph.constant
            self.rebind(tensor, add(tensor._value()))
        return self._lifted[id(tensor)][1]

    def rebind(self, tensor: Tensor, ref: int) -> None:
        """From here on, `tensor` means `ref`."""
        self._lifted[id(tensor)] = tensor, ref

    def variables(self) -> list[Variable]:
        return [tensor for tensor, _ in self._lifted.values() if isinstance(tensor, Variable)]

    def results_of(self, described: list[Described]) -> list[Tensor]:
        return [Tensor._within(self, item) for item in described]


class _Active(threading.local):
    trace: Trace | None = None


_active = _Active()


def active_trace() -> Trace | None:
    return _active.trace


@contextmanager
def tracing(trace: Trace | None) -> Iterator[None]:
    outer, _active.trace = _active.trace, trace
    try:
        yield
    finally:
        _active.trace = outer


# The inputs of these have one type, which Python's numbers take on.
_UNIFORM = {
    *("add", "sub", "mul", "div", "floor_div", "floor_mod", "pow", "atan2", "minimum", "maximum"),
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "select", "clip", "add_n"),
    *("assign", "assign_add", "assign_sub"),
}


def _as_tensors(op: str, inputs: Sequence[Any]) -> list[Tensor]:
    tensors = [item if isinstance(item, Tensor | int | float) else Tensor(item) for item in inputs]
    typed = [item.dtype for item in tensors if isinstance(item, Tensor) and item.dtype != "bool"]
    if not typed and any(isinstance(item, float) for item in tensors):
        typed = ["float32"]
    floats = [dtype for dtype in typed if "float" in dtype]

    def typed_number(number: float) -> Tensor:
        if isinstance(number, bool):
            return Tensor(number)
        if isinstance(number, int) and op in _UNIFORM and typed:
            return Tensor(np.array(number, None if floats else typed[0]), typed[0])
        return Tensor(number, floats[0] if floats and isinstance(number, float) else None)

    return [item if isinstance(item, Tensor) else typed_number(item) for item in tensors]


def _half_type_that_rounds(inputs: Sequence[Any]) -> str | None:
    """The type of a 16-bit tensor among them, if it cannot hold a Python number among them."""
    numbers = [item for item in inputs if isinstance(item, int | float)]
    for tensor in inputs:
        if numbers and isinstance(tensor, Tensor) and tensor.dtype.endswith("float16"):
            with np.errstate(over="ignore"):
                return tensor.dtype if float(_array_of(numbers[0], tensor.dtype)) != numbers[0] else None
    return None


def apply(
    op: str, inputs: Sequence[Any], params: Mapping[str, Any] | None = None, *, updates: int = 0
) -> list[Tensor]:
    """Adds an operator to the active graph, or else runs it. It changes its first `updates` inputs."""
    if op in ("mul", "div") and (half := _half_type_that_rounds(inputs)):  # or else x / 100000 would be 0
        widened = [item.astype("float32") if isinstance(item, Tensor) else item for item in inputs]
        return [apply(op, widened)[0].astype(half)]
    tensors = _as_tensors(op, inputs)
    if not all(isinstance(tensor, Variable) for tensor in tensors[:updates]):
        raise InvalidError(f"{op}: what it changes must be a Variable")
    trace = active_trace() or Trace(is_eager=True)
    results = trace.graph.apply(op, [trace.ref_of(tensor) for tensor in tensors], encode(params or {}))
    for tensor, (ref, _, _) in zip(tensors[:updates], results, strict=False):
        trace.rebind(tensor, ref)
    within = trace.results_of(results)
    return within if trace is active_trace() else [settled(tensor) for tensor in within]


def settled(tensor: Tensor) -> Tensor:
    """The same elements, free of any graph."""
    return tensor if tensor._trace is None else Tensor(array := tensor.numpy(), array.dtype)
