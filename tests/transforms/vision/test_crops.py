import numpy as np
import pytest
from command import failure, pipeline, transforms
from draws import transform_rng
from samples import assert_same, noise, outputs, picture_folder

PICTURES = [noise(5, 8, 3, seed=seed) for seed in range(20)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return picture_folder(tmp_path_factory.mktemp("pictures"), PICTURES)


def random_crops(padding, height, width, **how):
    for position, picture in enumerate(PICTURES):
        padded, rng = np.pad(picture, [*padding, (0, 0)], **how), transform_rng(0, 0, position)
        x, y = rng.below(padded.shape[1] - width + 1), rng.below(padded.shape[0] - height + 1)
        yield padded[y : y + height, x : x + width]


def test_center_crop_rounds_down_and_pads_with_zeros(folder):
    got = outputs(folder, transforms("decode", {"op": "center_crop", "size": [2, 5]}))
    assert_same(got, [picture[1:3, 1:6] for picture in PICTURES])
    got = outputs(folder, transforms("decode", {"op": "center_crop", "size": [8, 4]}))
    assert_same(got, [np.pad(picture[:, 2:6], [(2, 1), (0, 0), (0, 0)]) for picture in PICTURES])


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
def test_random_crop_pads_as_numpy_does(folder, mode):
    crop = {"op": "random_crop", "size": [9, 10], "padding": [1, 12, 17, 3], "padding_mode": mode}
    assert_same(
        outputs(folder, transforms("decode", crop)), random_crops([(12, 3), (1, 17)], 9, 10, mode=mode)
    )


@pytest.mark.parametrize(
    ("keys", "padding"),
    [
        ({"padding": 2}, [(2, 2), (2, 2)]),
        ({"padding": [1, 3]}, [(3, 3), (1, 1)]),
        ({"pad_if_needed": True}, [(2, 2), (0, 0)]),
    ],
)
def test_the_ways_to_ask_for_padding(folder, keys, padding):
    got = outputs(folder, transforms("decode", {"op": "random_crop", "size": 7, "fill_value": 77, **keys}))
    assert_same(got, random_crops(padding, 7, 7, constant_values=77))


def test_a_picture_too_small_to_crop_is_named(folder, tmp_path):
    file = pipeline(tmp_path / "p.json", folder, transforms("decode", {"op": "random_crop", "size": 6}))
    assert '0000.png: row 0: column "image": random_crop: the picture is 8 x 5, too small' in failure(
        "cat", file
    )


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
@pytest.mark.parametrize(("chance", "step"), [(0, 1), (1, -1)])
def test_a_flip_mirrors_left_and_right(folder, dtype, chance, step):
    steps = transforms(
        "decode", {"op": "type_cast", "dtype": dtype}, {"op": "random_horizontal_flip", "prob": chance}
    )
    assert_same(outputs(folder, steps), [picture[:, ::step].astype(dtype) for picture in PICTURES])
