import numpy as np
import pytest
from augmenting import draws, refusal, results
from command import transforms
from samples import assert_same, noise, picture_folder

HEIGHT, WIDTH, ROWS = 30, 41, 40
PICTURES = [noise(HEIGHT, WIDTH, 3, seed=seed) | 1 for seed in range(ROWS)]
FLOAT_PLANES = [{"op": "type_cast", "dtype": "float32"}, "hwc_to_chw"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return picture_folder(tmp_path_factory.mktemp("pictures"), PICTURES)


def laid_out(pictures, is_hwc):
    return pictures if is_hwc else [np.float32(picture).transpose(2, 0, 1) for picture in pictures]


def region(box):
    return np.s_[box["y"] : box["y"] + box["height"], box["x"] : box["x"] + box["width"]]


@pytest.mark.parametrize("is_hwc", [True, False])
def test_cut_out_zeroes_clipped_squares(folder, is_hwc):
    op = {"op": "cut_out", "length": 11, "num_patches": 3, "is_hwc": is_hwc}
    ops = ["decode", *([] if is_hwc else FLOAT_PLANES), op]
    drawn, want = draws(folder, *ops, rows=ROWS), [picture.copy() for picture in PICTURES]
    for picture, row in zip(want, drawn, strict=True):
        for x, y in np.int64([row["x"], row["y"]]).T:
            picture[max(y, 0) : y + 11, max(x, 0) : x + 11] = 0
    assert_same(results(folder, *ops), laid_out(want, is_hwc))
    middles = np.array([row["y"] for row in drawn]) + 5
    assert 0 <= middles.min() < 2
    assert HEIGHT - 3 < middles.max() < HEIGHT


@pytest.mark.parametrize("is_hwc", [True, False])
def test_random_erasing_paints_each_channel_of_its_box(folder, is_hwc):
    op = {"op": "random_erasing", "value": [2, 4, 6], "scale": [0.1, 0.2], "ratio": [1, 2], "is_hwc": is_hwc}
    ops = ["decode", *([] if is_hwc else FLOAT_PLANES), op]
    drawn, want = draws(folder, *ops, rows=ROWS), [picture.copy() for picture in PICTURES]
    for picture, box in zip(want, drawn, strict=True):
        picture[region(box)] = [2, 4, 6]
    assert_same(results(folder, *ops), laid_out(want, is_hwc))
    boxes = [box for box in drawn if box["width"]]
    assert 10 < len(boxes) < 30
    for box in boxes:
        assert 0.09 < box["width"] * box["height"] / (HEIGHT * WIDTH) < 0.22
        assert 1 <= box["height"] / box["width"] < 2.2


def test_a_box_that_never_fits_erases_nothing(folder):
    op = {"op": "random_erasing", "prob": 1, "scale": [1, 1], "is_hwc": True}
    assert_same(results(folder, "decode", op), PICTURES)


def test_noise_is_standard_normal_and_stays_in_the_box(folder):
    ops = ["decode", *FLOAT_PLANES, {"op": "random_erasing", "prob": 1, "noise": True}]
    painted = []
    for got, picture, box in zip(
        results(folder, *ops), PICTURES, draws(folder, *ops, rows=ROWS), strict=True
    ):
        pixels = got.transpose(1, 2, 0)
        painted.extend(pixels[region(box)].ravel())
        pixels[region(box)] = picture[region(box)]
        np.testing.assert_array_equal(pixels, picture)
    shares = [0.0228, 0.1587, 0.5, 0.8413, 0.9772]
    np.testing.assert_allclose(np.quantile(painted, shares), [-2, -1, 0, 1, 2], atol=0.06)
    assert abs(np.corrcoef(painted[1:], painted[:-1])[0, 1]) < 0.03


@pytest.mark.parametrize(
    ("op", "words", "status"),
    [
        ("random_erasing", 'expected on the first axis (see "is_hwc")', 1),
        ({"op": "random_erasing", "is_hwc": True, "value": 0.5}, 'cannot hold the "value" 0.5', 2),
        ({"op": "random_erasing", "is_hwc": True, "value": [1, 2]}, '"value" has 2 numbers', 2),
    ],
)
def test_refusals(folder, op, words, status):
    assert words in refusal(folder, transforms("decode", op), status=status)
