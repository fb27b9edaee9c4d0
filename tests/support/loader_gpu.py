"""The GPU that the loader's tests use: a real one under `./dev gpu-test`, and otherwise the simulator."""

import os

import pytest
from command import BUILD

IS_REAL = bool(os.environ.get("HEADRACE_TEST_REAL_GPU"))
SIMULATOR = BUILD / "simulated_cuda"
ENVIRONMENT = {} if IS_REAL else {"HEADRACE_PLUGINS": str(SIMULATOR)}

needs_gpu = pytest.mark.skipif(
    not IS_REAL and not (SIMULATOR / "libheadrace_cuda.so").exists(),
    reason="the CUDA simulator was not built",
)
needs_simulator = pytest.mark.skipif(IS_REAL, reason="only the simulator can be told to misbehave")
