"""The OpenBLAS of the `train` extra."""

from importlib.util import find_spec
from pathlib import Path


def extra_openblas() -> str | None:
    """Its file, if it is installed. The package is not imported, since that would load it."""
    package = find_spec("scipy_openblas32")
    if package is None or package.origin is None:
        return None
    return next(map(str, Path(package.origin).parent.glob("lib/libscipy_openblas*.so")), None)
