"""The devices of the CUDA backend's tests: on a real GPU under `./dev gpu-test`, and otherwise simulated."""

import functools
import os
from unittest import mock

import pytest
from loader_gpu import ENVIRONMENT, IS_REAL


@functools.cache
def open_gpu(kernels):
    from binding import hr  # it may skip, which a conftest must not

    with mock.patch.dict(os.environ, ENVIRONMENT):
        return hr.Device(kernels=kernels, device="cuda")


@pytest.fixture(params=["fastest", "portable"] if IS_REAL else ["portable"])
def gpu(request):
    """With cuDNN and cuBLASLt, which the simulator lacks, and with our own kernels alone."""
    return open_gpu(request.param)
