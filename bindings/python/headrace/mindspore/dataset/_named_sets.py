"""Well-known sets that need only a folder. As in MindSpore, `usage` is "all" by default."""

import glob
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ... import _sources, _transforms
from ..._arguments import Path
from ..._pipeline import Pipeline
from ._dataset import Dataset
from ._source import Choice, MappableDataset, table_of, without_empty_lines
from ._table import Table
from .samplers import Shuffle

# The files of each split. MindSpore's "all" is those that are there, in this order.
Splits = dict[str, str]


class _NamedSet:
    _source: ClassVar[str]
    _names: ClassVar[Sequence[str]] = ("image", "label")
    _unsigned: ClassVar[Sequence[str]] = ()
    _splits: ClassVar[Splits] = {}

    def _open(self, folder: Path, usage: str | None) -> Pipeline:
        rows: Pipeline = getattr(_sources, self._source)(folder, usage=usage)
        return rows

    def _read(self, folder: Path, usage: str | None) -> Table:
        present = [split for split, files in self._splits.items() if glob.glob(files, root_dir=folder)]
        parts = [self._open(folder, split) for split in (present if usage == "all" and present else [usage])]
        rows = parts[0] if len(parts) == 1 else _sources.concat(parts)
        if "waveform" in self._names:  # MindSpore divides 16-bit samples by one less
            rows = rows.map("waveform", _transforms.rescale(32768 / 32767))
        return table_of(rows, self._names, unsigned=self._unsigned)


class _NumberedSet(_NamedSet, MappableDataset):
    def __init__(
        self,
        dataset_dir: Path,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        super().__init__(self._read(dataset_dir, usage or "all"), choice)


class _SetOfLines(_NamedSet, Dataset):
    def __init__(
        self,
        dataset_dir: Path,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        choice = Choice(num_samples, num_parallel_workers, shuffle, None, num_shards, shard_id, cache)
        super().__init__(choice.apply_to_lines(self._read(dataset_dir, usage or "all")))


class MnistDataset(_NumberedSet):
    """Gives image (uint8 [28, 28, 1]) and label (uint32). The files may be gzipped."""

    _source = "mnist"
    _splits: ClassVar[Splits] = {"test": "t10k-images*", "train": "train-images*"}
    _unsigned = ("label",)


class FashionMnistDataset(MnistDataset):
    """As MnistDataset, whose format it has."""


class Cifar10Dataset(_NumberedSet):
    """Gives image (uint8 [32, 32, 3]) and label (uint32)."""

    _source = "cifar10"
    _splits: ClassVar[Splits] = {"train": "data_batch*.bin", "test": "test_batch.bin"}
    _unsigned = ("label",)


class Cifar100Dataset(_NumberedSet):
    """Gives image (uint8 [32, 32, 3]), coarse_label and fine_label (uint32)."""

    _source = "cifar100"
    _splits: ClassVar[Splits] = {"test": "test.bin", "train": "train.bin"}
    _unsigned = ("coarse_label", "fine_label")
    _names = ("image", *_unsigned)


class IMDBDataset(_NumberedSet):
    """Gives text and label, which is 1 for a positive review."""

    _source = "imdb"
    _names = ("text", "label")
    _splits: ClassVar[Splits] = {"train": "train", "test": "test"}

    def _open(self, folder: Path, usage: str | None) -> Pipeline:
        """MindSpore reads a split's positive reviews first."""
        rows = super()._open(folder, usage)
        labels = np.array([row["label"] for row in rows.project("label")])
        return rows.subset_sampler(np.argsort(-labels, kind="stable"))


class SpeechCommandsDataset(_NumberedSet):
    """Gives waveform, sample_rate, label, speaker_id and utterance_number."""

    _source = "speech_commands"
    _names = ("waveform", "sample_rate", "label", "speaker_id", "utterance_number")


class LJSpeechDataset(_NamedSet, MappableDataset):
    """Gives waveform, sample_rate, transcription and normalized_transcription."""

    _source = "lj_speech"
    _names = ("waveform", "sample_rate", "transcription", "normalized_transcript")

    def __init__(
        self,
        dataset_dir: Path,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        table = self._read(dataset_dir, None).rename(["normalized_transcript"], ["normalized_transcription"])
        super().__init__(table, choice)


class WikiTextDataset(_SetOfLines):
    """Gives text, a line at a time."""

    _source = "wiki_text"
    _names = ("text",)
    _splits: ClassVar[Splits] = {split: f"*.{split}.*" for split in ("test", "train", "valid")}

    def _open(self, folder: Path, usage: str | None) -> Pipeline:
        read = getattr(_sources, self._source)
        return without_empty_lines(lambda skip: read(folder, usage=usage, skip_empty=skip))


class PennTreebankDataset(WikiTextDataset):
    """Gives text, a line at a time."""

    _source = "penn_treebank"


class AGNewsDataset(_SetOfLines):
    """Gives index, title and description, all as strings."""

    _source = "ag_news"
    _splits: ClassVar[Splits] = {"test": "test.csv", "train": "train.csv"}
    _names = ("index", "title", "description")
