import numpy as np
import pytest
from command import transforms
from PIL import Image
from samples import assert_same, encode, largest_difference, mnist_folder, noise, outputs, picture_folder

SHAPES = [(1, 1), (1, 2), (2, 1), (1, 300), (300, 1), (2, 1500), (400, 330), (32, 32)]
SHAPES += np.random.default_rng(1).integers(1, 100, (30, 2)).tolist()
PICTURES = [noise(*shape, 3) for shape in SHAPES]
PICTURES += [noise(61, 47, 3) // 128 * 255, np.full((33, 90, 3), 255, np.uint8)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return picture_folder(tmp_path_factory.mktemp("pictures"), PICTURES)


def by_pillow(picture, height, width, filter=Image.BILINEAR):
    return np.asarray(Image.fromarray(picture).resize((width, height), filter))


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (7, 5), (32, 32), (33, 65), (1, 257), (150, 2), (130, 161)])
def test_bilinear_is_within_a_level_of_pillow(folder, size):
    got = outputs(folder, transforms("decode", {"op": "resize", "size": size}))
    for picture, result in zip(PICTURES, got, strict=True):
        assert largest_difference(result, by_pillow(picture, *size)) <= 1, picture.shape
    assert (got[-1] == 255).all()


def test_shrinking_thousands_of_pixels_to_one_weighs_them_all(tmp_path):
    stripes = np.tile(np.array([0, 255], np.uint8), (1, 1, 1000))
    pictures = np.concatenate([stripes, 255 - stripes, noise(1, 1, 2000)])
    got = outputs(mnist_folder(tmp_path, pictures), transforms({"op": "resize", "size": [1, 1]}))
    for picture, result in zip(pictures, got, strict=True):
        assert largest_difference(result[..., 0], by_pillow(picture, 1, 1)) <= 1


def test_one_number_sets_the_shorter_side(tmp_path):
    picture_folder(tmp_path, [noise(30, 50, 3), noise(50, 30, 3), noise(9, 9, 3)])
    got = outputs(tmp_path, transforms("decode", {"op": "resize", "size": 16}))
    assert [picture.shape for picture in got] == [(16, 26, 3), (26, 16, 3), (16, 16, 3)]


@pytest.mark.parametrize("size", [(8, 16), (64, 32)])
def test_floats_and_nearest_match_pillow(tmp_path, size):
    [picture] = pictures = noise(1, 23, 37)
    mnist_folder(tmp_path, pictures)
    [nearest] = outputs(tmp_path, transforms({"op": "resize", "size": size, "interpolation": "nearest"}))
    assert_same([nearest[..., 0]], [by_pillow(picture, *size, Image.NEAREST)])
    [floats] = outputs(
        tmp_path, transforms({"op": "type_cast", "dtype": "float32"}, {"op": "resize", "size": size})
    )
    assert largest_difference(floats[..., 0], by_pillow(picture.astype(np.float32), *size)) < 1e-4


def test_without_antialiasing_only_the_two_neighbours_count(tmp_path):
    def interpolate(line, length):
        return np.interp((np.arange(length) + 0.5) * len(line) / length - 0.5, np.arange(len(line)), line)

    pictures = noise(1, 50, 61)
    want = np.apply_along_axis(interpolate, 1, np.apply_along_axis(interpolate, 0, pictures[0], 7), 90)
    [got] = outputs(
        mnist_folder(tmp_path, pictures), transforms({"op": "resize", "size": [7, 90], "antialias": False})
    )
    assert largest_difference(got[..., 0], want) < 0.6


def test_resize_alone_stays_within_a_level_of_pillow_after_decoding_a_jpeg(tmp_path):
    saturated = (noise(30, 40, 3) // 128 * 255).repeat(5, axis=0).repeat(5, axis=1)
    folder = picture_folder(tmp_path, [encode(saturated, "JPEG", quality=50)])
    (got,) = outputs(folder, transforms("decode", {"op": "resize", "size": [64, 90]}))
    want = Image.open(folder / "all/0000.png").resize((90, 64), Image.BILINEAR)
    assert largest_difference(got, np.asarray(want)) <= 1
