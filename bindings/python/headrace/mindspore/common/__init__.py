"""What data code touches of MindSpore's tensors and types."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import dtype
from ._type_names import name_of

__all__ = ["Tensor", "dtype"]


class Tensor(np.ndarray[Any, Any]):
    """What iterators give by default: a NumPy array that also has `asnumpy()`."""

    def __new__(cls, input_data: Any, dtype: Any = None) -> Self:
        return np.array(input_data, None if dtype is None else name_of(dtype)).view(cls)

    def asnumpy(self) -> NDArray[Any]:
        """A plain array on the same memory."""
        return self.view(np.ndarray)

    numpy = asnumpy
