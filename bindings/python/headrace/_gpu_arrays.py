"""Columns that a loader has put on the GPU."""

from collections.abc import Callable
from typing import Any, NoReturn

from ._values import DTYPES, Value, converter_for

_DLPACK_CUDA = 2
_LEGACY_STREAM, _NO_STREAM = 1, -1


class GpuArray:
    """Numbers on the GPU, for the `from_dlpack` of PyTorch, JAX or CuPy."""

    def __init__(self, value: Value) -> None:
        code, self.shape, self._memory = value
        self.dtype = DTYPES[code]

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._memory.gpu()

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The memory is not reused until `stream` has done what was queued when the last user let go."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a batch on the GPU is only lent where it lies; copy it after taking it")
        if stream is None:
            stream = _LEGACY_STREAM
        return self._memory.lend(None if stream == _NO_STREAM else stream)

    def __array__(self, *args: object, **keywords: object) -> NoReturn:
        raise TypeError('NumPy cannot read a batch on the GPU; use arrays="torch", or device="cpu"')

    def __repr__(self) -> str:
        return f"GpuArray({self.dtype}, {self.shape}, on GPU {self._memory.gpu()})"


def _importer_for(arrays: str) -> Callable[[GpuArray], Any]:
    if arrays == "torch":
        import torch

        to_torch: Callable[[GpuArray], Any] = torch.from_dlpack
        return to_torch
    if arrays == "jax":
        import jax

        def to_jax(array: GpuArray) -> Any:
            # JAX would drop the upper halves in silence, and the values are not here to be checked.
            if (
                array.dtype in ("int64", "uint64")
                and jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype
            ):
                raise TypeError(f"JAX would narrow {array.dtype}; use type_cast, or set jax_enable_x64")
            return jax.dlpack.from_dlpack(array)

        return to_jax
    return lambda array: array


def converter_on(device: object, arrays: str) -> Callable[[Value], Any]:
    on_host = converter_for(arrays)
    if device != "cuda":
        return on_host
    take = _importer_for(arrays)
    return lambda value: take(GpuArray(value)) if hasattr(value[2], "lend") else on_host(value)
