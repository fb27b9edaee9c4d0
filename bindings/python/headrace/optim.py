"""A function for each of the library's optimizers and schedules.

optimizer = hr.optim.adam(1e-3, schedule=hr.optim.cosine(warmup=0.05), clip_norm=1)
"""

from typing import Any

from . import _catalog
from ._train.optimizer import Optimizer
from ._train.optimizer import with_options as _with_options


def _schedule(op: str, given: dict[str, Any]) -> dict[str, Any]:
    return {"op": op, **given}


_functions = [
    _catalog.make_function(_with_options(entry), Optimizer) for entry in _catalog.descriptors("optimizer")
]
_functions += [_catalog.make_function(entry, _schedule) for entry in _catalog.descriptors("schedule")]

globals().update({function.__name__: function for function in _functions})
__all__ = ["Optimizer"]
__all__ += [function.__name__ for function in _functions]
