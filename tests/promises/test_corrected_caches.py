"""stored/disk_cache_uncorrected holds what these pipelines gave before anything had a revision."""

import numpy as np
import pytest
from command import lines, pipeline, transforms
from samples import digest, mnist_folder
from stored import copy_of

MASK = np.eye(4, dtype=np.int32)[[0, 1, 0, 0]]  # the label 1, made one-hot twice
NEARLY_ONE = 1.0001  # which float16 rounds to 1


def cast(dtype):
    return transforms({"op": "type_cast", "dtype": dtype}, column="label")


def keep(value):
    return {"op": "filter", "column": "label", "operator": "==", "value": value}


def resized_with_mask(interpolation):
    resize = transforms({"op": "resize", "size": [2, 2], "interpolation": interpolation})
    to_mask = transforms(*[{"op": "one_hot", "num_classes": 4}] * 2, column="label")
    return [to_mask, resize | {"masks": ["label"]}]


# The stages, a column, and its value in the one row.
CORRECTED = {
    "mask": (
        [
            cast("float16"),
            transforms({"op": "mask", "operator": "==", "constant": NEARLY_ONE}, column="label"),
        ],
        "label",
        True,
    ),
    "filter": ([cast("float16"), keep(NEARLY_ONE)], "label", 1),
    "follower": (resized_with_mask("opencv_nearest"), "label", digest(MASK[::2, ::2])),
}
UNCORRECTED = {
    "filter": ([cast("float32"), keep(1)], "label", 1),
    "follower": (resized_with_mask("bilinear"), "label", digest(MASK[1::2, 1::2])),
}


def values(folder, cache, stages, column):
    source = mnist_folder(folder / "digits", np.zeros((1, 4, 4), np.uint8), labels=[1])
    file = pipeline(folder / "p.json", source, *stages, {"op": "cache", "path": str(cache)})
    return [row[column] for row in lines("cat", file)]


@pytest.mark.parametrize("name", CORRECTED)
def test_a_corrected_value_is_made_anew(tmp_path, name):
    stages, column, want = CORRECTED[name]
    assert values(tmp_path, copy_of("disk_cache_uncorrected", tmp_path), stages, column) == [want]


@pytest.mark.parametrize("name", UNCORRECTED)
def test_other_uses_keep_their_hits(tmp_path, name):
    stages, column, want = UNCORRECTED[name]
    database = copy_of("disk_cache_uncorrected", tmp_path) / "headrace-cache.mdb"
    before = database.read_bytes()
    assert values(tmp_path, database.parent, stages, column) == [want]
    assert database.read_bytes() == before
