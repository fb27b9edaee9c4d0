"""The ways in which a type may be given."""

from typing import Any

import numpy as np


def name_of(dtype: Any) -> str:
    """NumPy's name for one of our types, for NumPy's or Python's, or for one of the real MindSpore's."""
    if isinstance(dtype, str) or type(dtype).__module__.startswith("mindspore"):
        dtype = str(dtype).lower().replace("string", "str")
    return str(np.dtype(dtype).name)
