"""The `headrace` command, which is a program of its own inside the package."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from . import _native
from .arrow import _command


def openblas_variables() -> dict[str, str]:
    """Points the trainer to the OpenBLAS of the `train` extra, if that is installed."""
    package = find_spec("scipy_openblas32")
    if package is None or package.origin is None or os.environ.get("HEADRACE_OPENBLAS"):
        return {}
    for library in Path(package.origin).parent.glob("lib/libscipy_openblas*.so"):
        # The trainer has threads of its own, and this build offers no way to end the ones that it starts.
        return {"HEADRACE_OPENBLAS": str(library), "OPENBLAS_NUM_THREADS": "1"}
    return {}


def main() -> NoReturn:
    if _command.is_wanted(sys.argv[1:]):
        sys.exit(_command.run(sys.argv[2:]))
    program = Path(_native.__file__).parent / "_lib" / "headrace"
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the program would inherit
    os.execve(program, ["headrace", *sys.argv[1:]], {**os.environ, **openblas_variables()})


if __name__ == "__main__":
    main()
