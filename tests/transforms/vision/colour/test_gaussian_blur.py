import numpy as np
import pytest
from augmenting import draws, refusal, results
from command import transforms
from numpy.lib.stride_tricks import sliding_window_view
from samples import largest_difference, noise, picture_folder

PICTURES = [noise(height, width, 3) for height, width in [(40, 45), (1, 1), (2, 30), (30, 3)]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return picture_folder(tmp_path_factory.mktemp("pictures"), PICTURES)


def blurred(picture, sizes, sigmas):
    for axis, size, sigma in zip([1, 0], sizes, sigmas, strict=True):
        weights = np.exp(-0.5 * ((np.arange(size) - size // 2) / sigma) ** 2)
        padded = np.pad(picture, [(size // 2 * (i == axis),) * 2 for i in range(3)], "reflect")
        picture = sliding_window_view(padded, size, axis) @ (weights / weights.sum())
    return picture


@pytest.mark.parametrize(("dtype", "tolerance"), [("uint8", 0.501), ("float32", 0.001)])
@pytest.mark.parametrize(
    ("keys", "sizes", "sigmas"),
    [
        ({"kernel_size": 5}, (5, 5), (1.1, 1.1)),
        ({"kernel_size": [1, 7]}, (1, 7), (0.5, 1.4)),
        ({"kernel_size": 23, "sigma": [4, 0.6]}, (23, 23), (4, 0.6)),
    ],
)
def test_a_blur_is_the_mirrored_convolution(folder, keys, sizes, sigmas, dtype, tolerance):
    got = results(folder, "decode", {"op": "type_cast", "dtype": dtype}, {"op": "gaussian_blur", **keys})
    for mine, picture in zip(got, PICTURES, strict=True):
        assert mine.dtype == dtype
        assert largest_difference(mine, blurred(picture, sizes, sigmas)) < tolerance


def test_a_random_blur_uses_the_sigma_that_it_reports(folder):
    ops = ["decode", {"op": "random_gaussian_blur", "kernel_size": 9, "sigma": [1, 2]}]
    sigmas = [row["sigma"] for row in draws(folder, *ops, rows=4)]
    assert len({sigma for sigma in sigmas if 1 <= sigma < 2}) == 4
    for mine, picture, sigma in zip(results(folder, *ops), PICTURES, sigmas, strict=True):
        assert largest_difference(mine, blurred(picture, (9, 9), (sigma, sigma))) < 0.501


def test_refusals(folder):
    assert "must be odd, not 4" in refusal(folder, transforms({"op": "gaussian_blur", "kernel_size": [3, 4]}))
    planar = transforms("decode", "to_tensor", {"op": "gaussian_blur", "kernel_size": 3})
    assert "[3, 40, 45], but its channels are expected on the last" in refusal(folder, planar, status=1)
