"""Which row stands where, and what is drawn for it, against the rules in draws.py."""

import numpy as np
import pytest
from command import lines, pipeline, transforms
from draws import flips, resized_crop_box, shuffled, transform_rng
from PIL import Image
from samples import assert_same, largest_difference, mnist_folder, noise, outputs, picture_folder

SHUFFLE = {"op": "shuffle"}
PICTURES = noise(24, 9, 12)
CROP_AND_FLIP = transforms({"op": "random_crop", "size": [4, 5]}, "random_horizontal_flip")


def cropped_and_flipped(row, seed, epoch, position):
    rng = transform_rng(seed, epoch, position)
    x, y = rng.below(12 - 5 + 1), rng.below(9 - 4 + 1)
    crop = PICTURES[row, y : y + 4, x : x + 5, None]
    return crop[:, ::-1] if flips(transform_rng(seed, epoch, position, ordinal=1)) else crop


@pytest.mark.parametrize(("count", "seed"), [(2, None), (64, 1), (200, 2**63 - 1)])
def test_the_shuffle_order(tmp_path, count, seed):
    file = pipeline(tmp_path / "p.json", mnist_folder(tmp_path, noise(count, 1, 1)), SHUFFLE, seed=seed)
    want = [row for epoch in range(3) for row in shuffled(range(count), seed or 0, epoch)]
    assert [row["label"] for row in lines("cat", file, "--epochs", 3)] == want


def test_each_shuffle_and_each_pass_has_its_own_order(tmp_path):
    stages = [SHUFFLE, {"op": "repeat", "count": 2}, SHUFFLE]
    file = pipeline(tmp_path / "p.json", mnist_folder(tmp_path, PICTURES), *stages)
    passes = [shuffled(range(24), 0, epoch) for epoch in range(4)]
    want = shuffled(passes[0] + passes[1], 0, 0, 1) + shuffled(passes[2] + passes[3], 0, 1, 1)
    assert [row["label"] for row in lines("cat", file, "--epochs", 2)] == want


def test_draws_are_keyed_by_the_position_at_their_stage(tmp_path):
    mnist_folder(tmp_path, PICTURES)
    places = [(epoch, *pair) for epoch in range(2) for pair in enumerate(shuffled(range(24), 5, epoch))]
    after = outputs(tmp_path, SHUFFLE, CROP_AND_FLIP, seed=5, flags=["--epochs", 2])
    assert_same(after, [cropped_and_flipped(row, 5, epoch, position) for epoch, position, row in places])
    before = outputs(tmp_path, CROP_AND_FLIP, SHUFFLE, seed=5, flags=["--epochs", 2])
    assert_same(before, [cropped_and_flipped(row, 5, epoch, row) for epoch, _, row in places])


def test_a_shard_draws_what_the_whole_would(tmp_path):
    mnist_folder(tmp_path, PICTURES)
    want = [cropped_and_flipped(row, 0, 0, row) for row in range(1, 24, 5)]
    assert_same(outputs(tmp_path, {"op": "shard", "num_shards": 5, "shard_id": 1}, CROP_AND_FLIP), want)
    assert_same(outputs(tmp_path, CROP_AND_FLIP, flags=["--shard", "1/5"]), want)


def test_the_boxes_of_random_resized_crop(tmp_path):
    shapes = [(40, 60)] * 10 + [(70, 30)] * 10 + [(3, 200), (200, 3), (1, 1)]  # slivers get the central box
    pictures = [noise(*shape, 3, seed=i) for i, shape in enumerate(shapes)]
    stage = transforms("decode", {"op": "random_resized_crop", "size": [20, 24]})
    got = outputs(picture_folder(tmp_path, pictures), stage, seed=3)
    for position, (picture, result) in enumerate(zip(map(Image.fromarray, pictures), got, strict=True)):
        box = resized_crop_box(transform_rng(3, 0, position), *picture.size)
        assert largest_difference(result, np.asarray(picture.crop(box).resize((24, 20), Image.BILINEAR))) <= 1
