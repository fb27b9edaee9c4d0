"""MindSpore's data sets: sources, samplers and operations, with the transforms in modules of their own."""

from collections.abc import Sequence

from . import audio as audio
from . import config as config
from . import text as text
from . import transforms as transforms
from . import vision as vision
from ._batching import BatchInfo as BatchInfo
from ._dataset import Dataset as Dataset
from ._file_sources import CSVDataset as CSVDataset
from ._file_sources import MindDataset as MindDataset
from ._file_sources import TextFileDataset as TextFileDataset
from ._file_sources import TFRecordDataset as TFRecordDataset
from ._named_sets import AGNewsDataset as AGNewsDataset
from ._named_sets import Cifar10Dataset as Cifar10Dataset
from ._named_sets import Cifar100Dataset as Cifar100Dataset
from ._named_sets import FashionMnistDataset as FashionMnistDataset
from ._named_sets import IMDBDataset as IMDBDataset
from ._named_sets import LJSpeechDataset as LJSpeechDataset
from ._named_sets import MnistDataset as MnistDataset
from ._named_sets import PennTreebankDataset as PennTreebankDataset
from ._named_sets import SpeechCommandsDataset as SpeechCommandsDataset
from ._named_sets import WikiTextDataset as WikiTextDataset
from ._picture_sources import CelebADataset as CelebADataset
from ._picture_sources import CocoDataset as CocoDataset
from ._picture_sources import ImageFolderDataset as ImageFolderDataset
from ._picture_sources import ManifestDataset as ManifestDataset
from ._picture_sources import VOCDataset as VOCDataset
from ._python_sources import FakeImageDataset as FakeImageDataset
from ._python_sources import GeneratorDataset as GeneratorDataset
from ._python_sources import NumpySlicesDataset as NumpySlicesDataset
from ._python_sources import RandomDataset as RandomDataset
from ._schema import Schema as Schema
from .config import ErrorSamplesMode as ErrorSamplesMode
from .config import get_seed as get_seed
from .config import set_seed as set_seed
from .samplers import DistributedSampler as DistributedSampler
from .samplers import IterSampler as IterSampler
from .samplers import PKSampler as PKSampler
from .samplers import RandomSampler as RandomSampler
from .samplers import Sampler as Sampler
from .samplers import SequentialSampler as SequentialSampler
from .samplers import Shuffle as Shuffle
from .samplers import SubsetRandomSampler as SubsetRandomSampler
from .samplers import SubsetSampler as SubsetSampler
from .samplers import WeightedRandomSampler as WeightedRandomSampler


def zip(datasets: Sequence[Dataset]) -> Dataset:
    """The columns side by side, until the shortest data set ends."""
    return datasets[0].zip(datasets[1:])
