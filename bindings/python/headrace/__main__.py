"""The `headrace` command, which is a program of its own inside the package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import _native
from ._openblas import extra_openblas
from .arrow import _command


def openblas_variables() -> dict[str, str]:
    """Points the trainer to the OpenBLAS of the `train` extra, if that is installed."""
    library = extra_openblas()
    if library is None or os.environ.get("HEADRACE_OPENBLAS"):
        return {}
    # The trainer has threads of its own, and this build offers no way to end the ones that it starts.
    return {"HEADRACE_OPENBLAS": library, "OPENBLAS_NUM_THREADS": "1"}


def main() -> NoReturn:
    if _command.is_wanted(sys.argv[1:]):
        sys.exit(_command.run(sys.argv[2:]))
    program = Path(_native.__file__).parent / "_lib" / "headrace"
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the program would inherit
    os.execve(program, ["headrace", *sys.argv[1:]], {**os.environ, **openblas_variables()})


if __name__ == "__main__":
    main()
