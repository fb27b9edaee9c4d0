"""The sources of picture files. Without `decode`, a picture is its file as uint8."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ... import _sources
from ..._arguments import Path
from ..._errors import InvalidError
from ..._functions import Function
from ..._pipeline import Pipeline
from ..common._type_names import name_of
from ._checks import refuse
from ._source import Choice, MappableDataset, classes_of, table_of, with_pictures
from ._table import Table, columns_of

_FILE_NAME = "_meta-filename"


def _class_names(class_indexing: Mapping[str, int] | None) -> list[str] | None:
    return sorted(class_indexing) if class_indexing else None


def _relabelled(rows: Pipeline, class_indexing: Mapping[str, int] | None) -> Pipeline:
    """The engine numbers the classes in the order that it reads them, and `class_indexing` may not."""
    labels = np.array([label for _, label in sorted((class_indexing or {}).items())], np.int32)
    if np.array_equal(labels, range(len(labels))):
        return rows
    return rows.map("label", Function(labels.take, outputs={"label": columns_of(rows)["label"]}))


def _with_classes(table: Table, source: Pipeline, class_indexing: Mapping[str, int] | None) -> Table:
    return table.but(classes=dict(class_indexing).copy if class_indexing else classes_of(source))


def _annotated(rows: Pipeline, columns: Mapping[str, str | None], extra_metadata: bool) -> Table:
    """MindSpore gives a line for each object. `columns` has the types of those that need to become that."""
    types = {name: dtype for name, dtype in columns.items() if dtype is not None}

    def as_lines(*values: Any) -> tuple[Any, ...]:
        arrays = [
            np.array(value, name_of(dtype)) for value, dtype in zip(values, types.values(), strict=True)
        ]
        return tuple(array.reshape(len(array), int(np.prod(array.shape[1:]))) for array in arrays)

    if types:
        outputs = {name: (dtype, [-1, -1]) for name, dtype in types.items()}
        rows = rows.map(list(types), Function(as_lines, outputs=outputs))
    if not extra_metadata:
        return table_of(rows, ["image", *columns])
    stem = Function(lambda name: os.path.splitext(os.path.basename(name))[0], outputs={_FILE_NAME: str})
    return table_of(rows.map("file_name", stem), ["image", *columns, _FILE_NAME])


class ImageFolderDataset(MappableDataset):
    """A folder for each class. Gives image and label (int32)."""

    def __init__(
        self,
        dataset_dir: Path,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        extensions: Sequence[str] | None = None,
        class_indexing: Mapping[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        decrypt: Any = None,
    ) -> None:
        refuse(decrypt=decrypt)
        source = _sources.image_folder(
            dataset_dir, classes=_class_names(class_indexing), extensions=extensions or None
        )
        table = with_pictures(
            table_of(_relabelled(source, class_indexing), ["image", "label"]), decode, "image"
        )
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        super().__init__(_with_classes(table, source, class_indexing), choice)


class ManifestDataset(MappableDataset):
    """The pictures that a manifest lists. Gives image and label (int32)."""

    def __init__(
        self,
        dataset_file: Path,
        usage: str = "train",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        class_indexing: Mapping[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        source = _sources.manifest(dataset_file, usage=usage, classes=_class_names(class_indexing))
        table = table_of(_relabelled(source, class_indexing), ["image", "label"])
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        super().__init__(_with_classes(with_pictures(table, decode, "image"), source, class_indexing), choice)


class CelebADataset(MappableDataset):
    """Gives image and attr (uint32, 0 or 1 for each attribute)."""

    def __init__(
        self,
        dataset_dir: Path,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        usage: str = "all",
        sampler: Any = None,
        decode: bool = False,
        extensions: Sequence[str] | None = None,
        num_samples: int | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        decrypt: Any = None,
    ) -> None:
        refuse(extensions=extensions, decrypt=decrypt)
        table = table_of(_sources.celeba(dataset_dir, usage=usage), ["image", "attr"], unsigned=["attr"])
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        super().__init__(with_pictures(table, decode, "image"), choice)


_COCO_COLUMNS: dict[str, dict[str, str | None]] = {
    "Detection": {"bbox": None, "category_id": "uint32", "iscrowd": "uint32"},
    "Stuff": {"segmentation": None, "iscrowd": "uint32"},
    "Keypoint": {"keypoints": "float32", "num_keypoints": "uint32"},
    "Panoptic": {"bbox": None, "category_id": "uint32", "iscrowd": "uint32", "area": "uint32"},
    "Captioning": {"captions": "string"},
}


class CocoDataset(MappableDataset):
    """Gives image and the task's arrays. As in MindSpore, pictures without annotations are left out."""

    def __init__(
        self,
        dataset_dir: Path,
        annotation_file: Path,
        task: str = "Detection",
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        extra_metadata: bool = False,
        decrypt: Any = None,
    ) -> None:
        refuse(decrypt=decrypt)
        if task not in _COCO_COLUMNS:
            raise InvalidError(f'"task" must be one of {list(_COCO_COLUMNS)}, not {task!r}')
        kind: Any = task.lower()
        source = _sources.coco(annotation_file, task=kind, image_dir=dataset_dir)
        table = _annotated(
            _non_empty(source, list(_COCO_COLUMNS[task])[-1]), _COCO_COLUMNS[task], extra_metadata
        )
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        super().__init__(with_pictures(table, decode, "image"), choice)


def _non_empty(rows: Pipeline, column: str) -> Pipeline:
    """By number rather than by a filter, so that any sampler can follow."""
    lengths = [len(row[column]) for row in rows.project(column)]
    return rows if all(lengths) else rows.subset_sampler(np.flatnonzero(lengths))


def _objects_of(source: Pipeline, class_indexing: Mapping[str, int]) -> Pipeline:
    """Only those of the listed classes, with their labels."""
    labels = np.array([class_indexing.get(name, -1) for name in source.classes], np.int32)
    names = list(_VOC_COLUMNS["Detection"])

    def keep(boxes: Any, own_labels: Any, *flags: Any) -> tuple[Any, ...]:
        wanted = labels[own_labels]
        return tuple(column[wanted >= 0] for column in (boxes, wanted, *flags))

    return source.map(names, Function(keep, outputs={name: source.columns[name] for name in names}))


_VOC_COLUMNS: dict[str, dict[str, str | None]] = {
    "Detection": {"bbox": None, "label": "uint32", "difficult": "uint32", "truncate": "uint32"},
    "Segmentation": {"target": None},
}


class VOCDataset(MappableDataset):
    """Gives image, and target or else bbox, label, difficult and truncate."""

    def __init__(
        self,
        dataset_dir: Path,
        task: str = "Segmentation",
        usage: str = "train",
        class_indexing: Mapping[str, int] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        extra_metadata: bool = False,
        decrypt: Any = None,
    ) -> None:
        refuse(decrypt=decrypt)
        if task not in _VOC_COLUMNS or (class_indexing and task != "Detection"):
            raise InvalidError('"task" must be "Detection", or without "class_indexing" "Segmentation"')
        kind: Any = task.lower()
        rows = source = _sources.voc(dataset_dir, usage=usage, task=kind)
        if task == "Detection":
            rows = _non_empty(_objects_of(source, class_indexing) if class_indexing else source, "label")
        table = _annotated(rows, _VOC_COLUMNS[task], extra_metadata)
        table = with_pictures(table, decode, *(name for name in table.names if name in ("image", "target")))
        choice = Choice(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        super().__init__(_with_classes(table, source, class_indexing), choice)
