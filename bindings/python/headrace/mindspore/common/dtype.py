"""MindSpore's names for types. Here they are NumPy's types."""

from typing import Any

import numpy as np

__all__ = ["bool_", "float16", "float32", "float64", "string"]
__all__ += ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]

bool_ = np.dtype(np.bool_)
string = np.dtype(np.str_)
int8, int16, int32, int64 = (np.dtype(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, float32, float64 = (np.dtype(f"float{bits}") for bits in (16, 32, 64))


def name_of(dtype: Any) -> str:
    """NumPy's name for one of these types, for NumPy's or Python's, or for one of the real MindSpore's."""
    if isinstance(dtype, str) or type(dtype).__module__.startswith("mindspore"):
        dtype = str(dtype).lower().replace("string", "str")
    return str(np.dtype(dtype).name)
