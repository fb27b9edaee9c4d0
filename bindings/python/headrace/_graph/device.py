"""Where operators run."""

import os
import threading
from typing import Literal, Self

from .. import _native
from .._arguments import encode
from .._openblas import extra_openblas


class Device:
    """Kernels and threads. Operators run on that of the innermost `with` block, or on a default one.

    Args:
        threads: By default one for each core. It never changes a result.
        kernels: The fastest for this processor, those that any processor has, or the plain loops that define
            the operators.
        device: "cuda" is the first NVIDIA GPU. There, only the fastest kernels use cuDNN and cuBLASLt.
    """

    def __init__(
        self,
        threads: int | None = None,
        kernels: Literal["fastest", "portable", "reference"] = "fastest",
        *,
        device: Literal["cpu", "cuda"] = "cpu",
    ) -> None:
        self._options = encode(
            {"device": device, "threads": threads, "kernels": kernels, "openblas": extra_openblas()}
        )
        self._process, self._opened = os.getpid(), _native.Device(self._options)

    @property
    def _handle(self) -> _native.Device:
        if self._process != os.getpid():  # its threads did not survive the fork
            self._process, self._opened = os.getpid(), _native.Device(self._options)
        return self._opened

    def __enter__(self) -> Self:
        _chosen.devices.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _chosen.devices.pop()


class _Chosen(threading.local):
    def __init__(self) -> None:
        self.devices: list[Device] = []


_chosen = _Chosen()
_default: list[Device] = []


def current_device() -> Device:
    if not _chosen.devices and not _default:
        _default.append(Device())
    return _chosen.devices[-1] if _chosen.devices else _default[0]
