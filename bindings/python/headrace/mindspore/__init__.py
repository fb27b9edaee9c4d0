"""MindSpore's data interface on Headrace's engine. It does not need MindSpore.

import headrace.mindspore.dataset as ds
from headrace.mindspore.dataset import vision

batches = ds.MnistDataset("mnist", "train").map(vision.Rescale(1 / 255, 0), "image").batch(64)
"""

from . import common, dataset, mindrecord
from .common import Tensor, dtype
from .common.dtype import (
    bool_,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .dataset.config import get_seed, set_seed

__all__ = [
    "Tensor",
    "bool_",
    "common",
    "dataset",
    "dtype",
    "float16",
    "float32",
    "float64",
    "get_seed",
    "int8",
    "int16",
    "int32",
    "int64",
    "mindrecord",
    "set_seed",
    "string",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]
