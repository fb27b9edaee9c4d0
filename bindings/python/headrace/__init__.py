"""A fast and exactly repeatable data loader.

import headrace as hr

batches = hr.image_folder("photos").shuffle().map("image", hr.decode(), hr.random_resized_crop(224)).batch(64)
for batch in batches:
    batch["image"], batch["label"]
"""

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
from ._inputs import from_arrays as from_arrays
from ._inputs import from_items as from_items
from ._inputs import from_iterable as from_iterable
from ._inputs import load as load
from ._loader import Loader as Loader
from ._pipeline import Pipeline as Pipeline
from ._records import RecordReader as RecordReader
from ._records import RecordWriter as RecordWriter
from ._sources import *  # noqa: F403
from ._transforms import *  # noqa: F403
from ._values import Column as Column

__version__ = _native.version()
