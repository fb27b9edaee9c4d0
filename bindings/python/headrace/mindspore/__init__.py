"""MindSpore's data interface on Headrace's engine. It does not need MindSpore.

import headrace.mindspore.dataset as ds
from headrace.mindspore.dataset import vision

batches = ds.MnistDataset("mnist", "train").map(vision.Rescale(1 / 255, 0), "image").batch(64)
"""

from . import dataset as dataset
from . import mindrecord as mindrecord
from .common import Tensor as Tensor
from .common import dtype as dtype
from .common.dtype import *  # noqa: F403
from .dataset.config import get_seed as get_seed
from .dataset.config import set_seed as set_seed
