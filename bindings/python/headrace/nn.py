"""A class for each of the library's layers, and containers. They work alike under `grad` and `jit`."""

from . import _catalog
from ._nn import layer as _layer
from ._nn.containers import ModuleList, Residual, Sequential
from ._nn.layer import Layer, Layers, seed
from ._nn.module import Buffer, Module

_classes = [
    _layer.make_class(entry) for entry in _catalog.descriptors("layer") if not _layer.is_container(entry)
]

globals().update({made.__name__: made for made in _classes})
__all__ = ["Buffer", "Layer", "Layers", "Module", "ModuleList", "Residual", "Sequential", "seed"]
__all__ += [made.__name__ for made in _classes]
