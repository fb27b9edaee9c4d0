"""Which OpenBLAS a Python process loads. An empty file stands for the extra's, so the error names it."""

import os
import subprocess
import sys
from pathlib import Path

from binding import hr

PROGRAM = """
import os, numpy as np, headrace as hr
before = dict(os.environ)
try:
    with hr.Device(1, "portable"):
        print(hr.ops.matmul(np.float32([[2]]), np.float32([[3]])).item())
except hr.UnsupportedError as error:
    print(error)
assert dict(os.environ) == before
"""


def multiply_beside_the_extra(folder, **variables):
    library = folder / "scipy_openblas32/lib/libscipy_openblas.so"
    library.parent.mkdir(parents=True)
    library.touch()
    (folder / "scipy_openblas32/__init__.py").write_text("raise AssertionError('imported')")
    paths = os.pathsep.join([str(folder), str(Path(hr.__file__).parents[1])])
    environment = {**os.environ, "HEADRACE_OPENBLAS": "", "PYTHONPATH": paths, **variables}
    return subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)


def test_the_extra_comes_before_the_system(tmp_path):
    assert f"{tmp_path}/scipy_openblas32/lib/libscipy_openblas.so" in multiply_beside_the_extra(tmp_path)


def test_the_variable_comes_before_the_extra(tmp_path):
    assert multiply_beside_the_extra(tmp_path, HEADRACE_OPENBLAS="libopenblas.so.0") == "6.0\n"
