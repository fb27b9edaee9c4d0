"""A fast and exactly repeatable data loader.

import headrace as hr

batches = hr.image_folder("photos").shuffle().map("image", hr.decode(), hr.random_resized_crop(224)).batch(64)
for batch in batches:
    batch["image"], batch["label"]
"""

import importlib as _importlib
import typing as _typing

from . import _native
from ._description import Transform as Transform
from ._errors import CancelledError as CancelledError
from ._errors import DataError as DataError
from ._errors import DataWarning as DataWarning
from ._errors import Error as Error
from ._errors import ExistsError as ExistsError
from ._errors import FileError as FileError
from ._errors import InvalidError as InvalidError
from ._errors import UnsupportedError as UnsupportedError
from ._functions import Function as Function
from ._group import group as group
from ._inputs import from_arrays as from_arrays
from ._inputs import from_items as from_items
from ._inputs import from_iterable as from_iterable
from ._inputs import load as load
from ._limits import set_limits as set_limits
from ._loader import Loader as Loader
from ._pipeline import Pipeline as Pipeline
from ._records import RecordReader as RecordReader
from ._records import RecordWriter as RecordWriter
from ._sources import *  # noqa: F403
from ._transforms import *  # noqa: F403
from ._values import Column as Column
from ._weights import load_weights as load_weights
from ._weights import save_weights as save_weights

__version__ = _native.version()

if _typing.TYPE_CHECKING:
    from . import nn as nn
    from . import ops as ops
    from . import optim as optim
    from ._graph.control import cond as cond
    from ._graph.control import for_loop as for_loop
    from ._graph.control import gradient_hook as gradient_hook
    from ._graph.control import tap as tap
    from ._graph.control import while_loop as while_loop
    from ._graph.device import Device as Device
    from ._graph.gradients import grad as grad
    from ._graph.gradients import value_and_grad as value_and_grad
    from ._graph.jit import jit as jit
    from ._graph.net import Net as Net
    from ._graph.tensor import Tensor as Tensor
    from ._graph.tensor import Variable as Variable
    from ._summary import Summary as Summary
    from ._train.model import Model as Model
    from ._train.reports import Callback as Callback
    from ._train.reports import EpochReport as EpochReport
    from ._train.reports import StepReport as StepReport
else:
    # The trainer is loaded on first use, so that a program that only reads data does not wait for it.
    _MODULE_OF = {
        "nn": None,
        "ops": None,
        "optim": None,
        "Summary": "._summary",
        "Model": "._train.model",
        "Callback": "._train.reports",
        "EpochReport": "._train.reports",
        "StepReport": "._train.reports",
        "cond": "._graph.control",
        "for_loop": "._graph.control",
        "gradient_hook": "._graph.control",
        "tap": "._graph.control",
        "while_loop": "._graph.control",
        "Device": "._graph.device",
        "grad": "._graph.gradients",
        "value_and_grad": "._graph.gradients",
        "jit": "._graph.jit",
        "Net": "._graph.net",
        "Tensor": "._graph.tensor",
        "Variable": "._graph.tensor",
    }

    # Type checkers, which cannot evaluate this, go by the imports.
    __all__ = sorted({name for name in globals() if not name.startswith("_")} | _MODULE_OF.keys())

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'headrace' has no attribute {name!r}")
        module = _importlib.import_module(_MODULE_OF[name] or f".{name}", __name__)
        globals()[name] = getattr(module, name) if _MODULE_OF[name] else module
        return globals()[name]
