"""Each row has a class of its own, so a mixed label says which rows are in the picture, and how much."""

import math

import numpy as np
import pytest
from augmenting import refusal
from command import transforms
from samples import assert_same, encode, mnist_folder, noise, outputs, write_files

ROWS, HEIGHT, WIDTH = 23, 9, 14
PICTURES = noise(ROWS, HEIGHT, WIDTH, 3)
MIX_UP = {"op": "mix_up_batch", "num_classes": ROWS}
CUT_MIX = {"op": "cut_mix_batch", "image_batch_format": "nhwc", "num_classes": ROWS}
DECODE = transforms("decode")
FLOAT_PLANES = transforms("decode", {"op": "type_cast", "dtype": "float32"}, "hwc_to_chw")


def write_classes(folder, damaged=()):
    files = {f"{row:02}/a.png": b"?" if row in damaged else encode(PICTURES[row]) for row in range(ROWS)}
    return write_files(folder, files)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("classes"))


def batch(size, **keys):
    return {"op": "batch", "size": size, **keys}


def mixing(*ops):
    return {"op": "map", "columns": ["image", "label"], "transforms": ops}


def mixed(source, *stages, **keys):
    return [np.concatenate(outputs(source, *stages, column=name, **keys)) for name in ("image", "label")]


def partners(size, group):
    """The row before, around each group of each batch."""
    batches = np.split(np.arange(ROWS), range(size, ROWS, size))
    groups = [part for rows in batches for part in np.split(rows, range(group, len(rows), group))]
    return np.concatenate([np.roll(rows, 1) for rows in groups])


def assert_pairs(labels, want):
    assert labels.dtype == np.float32
    own = labels.diagonal()[:, None]
    np.testing.assert_allclose(labels, own * np.eye(ROWS) + (1 - own) * np.eye(ROWS)[want], atol=1e-6)


@pytest.mark.parametrize(("keys", "group"), [({}, 2), ({"group": 3}, 3), ({"group": 0}, 8)])
def test_mix_up_blends_pictures_as_it_blends_labels(folder, keys, group):
    images, labels = mixed(folder, DECODE, batch(8), mixing(MIX_UP | keys))
    assert_pairs(labels, partners(8, group))
    assert len(set(labels.diagonal())) >= ROWS // group
    assert images.dtype == np.uint8
    assert np.abs(images - np.tensordot(labels, PICTURES, 1)).max() < 0.501


def test_smoothed_labels_and_float_planes_and_two_mixes_in_a_row(folder):
    one_hot = transforms({"op": "one_hot", "num_classes": ROWS, "smoothing_rate": 0.1}, column="label")
    twice = mixing({"op": "mix_up_batch"}, {"op": "mix_up_batch", "group": 4})
    images, labels = mixed(folder, FLOAT_PLANES, one_hot, batch(8), twice)
    weights = (labels - 0.1 / ROWS) / 0.9
    assert (weights > 1e-5).sum(axis=1).max() == 4
    np.testing.assert_allclose(images, np.tensordot(weights, PICTURES.transpose(0, 3, 1, 2), 1), atol=1e-3)


@pytest.mark.parametrize("layout", ["nhwc", "nchw"])
def test_cut_mix_weighs_labels_by_the_box_that_it_pasted(folder, layout):
    before = DECODE if layout == "nhwc" else FLOAT_PLANES
    images, labels = mixed(folder, before, batch(8), mixing(CUT_MIX | {"image_batch_format": layout}))
    images, others = images if layout == "nhwc" else images.transpose(0, 2, 3, 1), partners(8, 2)
    assert_pairs(labels, others)
    assert len(set(labels.diagonal())) > 6
    for row, image in enumerate(images):
        ys, xs = (image != PICTURES[row]).any(axis=2).nonzero()
        box = np.s_[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1] if len(ys) else np.s_[:0]
        np.testing.assert_array_equal(image[box], PICTURES[others[row]][box])
        assert labels[row, row] == pytest.approx(1 - image[box].size / image.size)


def test_a_group_that_is_not_cut_is_left_or_blended(folder):
    never = CUT_MIX | {"prob": 0}
    assert_same(mixed(folder, DECODE, batch(8), mixing(never)), [PICTURES, np.eye(ROWS, dtype=np.float32)])
    images, labels = mixed(folder, DECODE, batch(8), mixing(never | {"mix_up_alpha": 1e6}))
    np.testing.assert_allclose(labels.diagonal()[:-1], 0.5, atol=0.01)
    assert np.abs(images - np.tensordot(labels, PICTURES, 1)).max() < 0.501


@pytest.mark.parametrize("op", [MIX_UP, CUT_MIX])
def test_ranks_share_one_global_batch(folder, op):
    stages = [{"op": "shuffle"}, DECODE, batch(12, pad=True), mixing(op)]
    for column in ("image", "label"):
        ranks = [outputs(folder, *stages, column=column, flags=["--shard", f"{rank}/3"]) for rank in range(3)]
        whole = outputs(folder, *stages, column=column, flags=["--threads", 1])
        assert_same([np.concatenate(slices) for slices in zip(*ranks, strict=True)], whole)


def test_padding_and_skipped_rows_never_reach_a_valid_row(tmp_path):
    folder, mix = write_classes(tmp_path, damaged={1, 9, 10, 11}), mixing(MIX_UP | {"group": 4})
    stages = [DECODE, batch(8, pad=True), mix]
    valid = np.array([row not in {1, 9, 10, 11} for row in range(ROWS)] + [False])
    images, labels = mixed(folder, *stages, on_error="skip")
    assert_same([images[valid], labels[valid]], mixed(folder, DECODE, batch(8), mix, on_error="skip"))
    assert np.abs(images[valid] - np.tensordot(labels[valid], PICTURES, 1)).max() < 0.501
    assert not images[1].any()
    assert labels[8, 8] == 1


@pytest.mark.parametrize(
    ("alpha", "share_below"),
    [
        (0.5, lambda x: 2 / math.pi * np.arcsin(np.sqrt(x))),
        (1, lambda x: x),
        (2, lambda x: 3 * x**2 - 2 * x**3),
    ],
)
def test_weights_follow_the_beta_distribution(tmp_path, alpha, share_below):
    pairs = 4000
    source = mnist_folder(tmp_path, noise(2 * pairs, 1, 1), [0, 1] * pairs)
    (labels,) = outputs(source, batch(2 * pairs), mixing(MIX_UP | {"alpha": alpha}), column="label")
    assert np.abs(share_below(np.sort(labels[::2, 0])) - np.arange(pairs) / pairs).max() < 0.03


@pytest.mark.parametrize(
    ("stages", "words", "status"),
    [
        ([DECODE, mixing(MIX_UP)], "belongs after the batch stage", 2),
        ([batch(2), mixing(MIX_UP)], 'column "image": the input is bytes', 2),
        ([DECODE, batch(2), transforms(MIX_UP)], "it takes 2 columns, not 1", 2),
        ([DECODE, batch(2), mixing({"op": "mix_up_batch"})], 'need "num_classes"', 2),
        ([DECODE, batch(2), mixing(MIX_UP | {"group": 1})], "nothing to mix with", 2),
        ([DECODE, batch(2), mixing(MIX_UP | {"num_classes": 5})], "batch 2: mix_up_batch: a label is 5", 1),
        (
            [FLOAT_PLANES, batch(2), mixing(CUT_MIX)],
            "[3, 9, 14], but its channels are expected on the last",
            1,
        ),
    ],
)
def test_refusals(folder, stages, words, status):
    assert words in refusal(folder, *stages, status=status)
