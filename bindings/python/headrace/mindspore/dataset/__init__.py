"""MindSpore's data sets: sources, samplers and operations, with the transforms in modules of their own."""

from collections.abc import Sequence

from . import audio, config, samplers, text, transforms, vision
from ._batching import BatchInfo
from ._dataset import Dataset
from ._file_sources import CSVDataset, MindDataset, TextFileDataset, TFRecordDataset
from ._named_sets import (
    AGNewsDataset,
    Cifar10Dataset,
    Cifar100Dataset,
    FashionMnistDataset,
    IMDBDataset,
    LJSpeechDataset,
    MnistDataset,
    PennTreebankDataset,
    SpeechCommandsDataset,
    WikiTextDataset,
)
from ._picture_sources import CelebADataset, CocoDataset, ImageFolderDataset, ManifestDataset, VOCDataset
from ._python_sources import FakeImageDataset, GeneratorDataset, NumpySlicesDataset, RandomDataset
from ._schema import Schema
from .config import ErrorSamplesMode, get_seed, set_seed
from .samplers import (
    DistributedSampler,
    IterSampler,
    PKSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    Shuffle,
    SubsetRandomSampler,
    SubsetSampler,
    WeightedRandomSampler,
)

__all__ = [
    "AGNewsDataset",
    "BatchInfo",
    "CSVDataset",
    "CelebADataset",
    "Cifar10Dataset",
    "Cifar100Dataset",
    "CocoDataset",
    "Dataset",
    "DistributedSampler",
    "ErrorSamplesMode",
    "FakeImageDataset",
    "FashionMnistDataset",
    "GeneratorDataset",
    "IMDBDataset",
    "ImageFolderDataset",
    "IterSampler",
    "LJSpeechDataset",
    "ManifestDataset",
    "MindDataset",
    "MnistDataset",
    "NumpySlicesDataset",
    "PKSampler",
    "PennTreebankDataset",
    "RandomDataset",
    "RandomSampler",
    "Sampler",
    "Schema",
    "SequentialSampler",
    "Shuffle",
    "SpeechCommandsDataset",
    "SubsetRandomSampler",
    "SubsetSampler",
    "TFRecordDataset",
    "TextFileDataset",
    "VOCDataset",
    "WeightedRandomSampler",
    "WikiTextDataset",
    "audio",
    "config",
    "get_seed",
    "samplers",
    "set_seed",
    "text",
    "transforms",
    "vision",
    "zip",
]


def zip(datasets: Sequence[Dataset]) -> Dataset:
    """The columns side by side, until the shortest data set ends."""
    return datasets[0].zip(datasets[1:])
