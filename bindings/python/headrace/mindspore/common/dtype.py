"""MindSpore's names for types. Here they are NumPy's types."""

import numpy as np

__all__ = ["bool_", "float16", "float32", "float64", "string"]
__all__ += ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]

bool_ = np.dtype(np.bool_)
string = np.dtype(np.str_)
int8, int16, int32, int64 = (np.dtype(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, float32, float64 = (np.dtype(f"float{bits}") for bits in (16, 32, 64))
