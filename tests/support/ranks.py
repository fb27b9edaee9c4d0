"""Starting several ranks on this host. They talk through shared memory, and yield their cores when idle."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from command import BUILD

_SANITIZERS = re.search(r"^HEADRACE_SANITIZE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]

needs_mpi = pytest.mark.skipif(
    not shutil.which("mpirun") or not (BUILD / "libheadrace_mpi.so").exists() or "thread" in _SANITIZERS,
    reason="needs Open MPI, which the thread sanitizer cannot follow",
)

TIME_LIMIT = 120

_SETTINGS = {
    "pml": "ob1",
    "btl": "self,vader",
    "oob_tcp_if_include": "lo",
    "plm": "isolated",
    "mpi_yield_when_idle": "1",
    "odls_base_sigkill_timeout": "0",
}


@contextmanager
def started(count, *command, env=None):
    """The launcher, which ends its ranks if the test leaves it running."""
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", count]
    environment = {
        **os.environ,
        **{f"OMPI_MCA_{key}": value for key, value in _SETTINGS.items()},
        **(env or {}),
    }
    environment["ASAN_OPTIONS"] = environment.get("ASAN_OPTIONS", "") + ":detect_leaks=0"  # Open MPI leaks
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*map(str, [*launcher, *command])], text=True, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def launch(count, *command, status=0, env=None):
    """Standard output and standard error. The time limit is only there to turn a hang into a failure."""
    with started(count, *command, env=env) as process:
        output, errors = process.communicate(timeout=TIME_LIMIT)
    assert process.returncode == status, errors
    return output, errors
