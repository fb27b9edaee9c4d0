"""Rotations, affine maps, perspectives and bicubic resizing, against Pillow and NumPy."""

import numpy as np
import pytest
from annotated import write_rows
from command import failure, pipeline, transforms
from draws import transform_rng
from PIL import Image
from samples import assert_same, encode, noise, outputs, picture_folder, scene

PICTURES = [noise(37, 52, 3), scene(40, 301), noise(1, 1, 3), noise(16, 16, 3)]
FILL = (10, 200, 30)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return picture_folder(tmp_path_factory.mktemp("pictures"), PICTURES)


def by_pillow(change):
    return [np.asarray(change(Image.fromarray(picture))) for picture in PICTURES]


def assert_near(got, want, levels, on_the_outline=0):
    """A pixel whose centre lies on the picture's very outline may be taken for either side of it."""
    for mine, theirs in zip(got, want, strict=True):
        assert mine.shape == theirs.shape
        differences = np.abs(np.atleast_3d(mine).astype(float) - np.atleast_3d(theirs)).max(axis=2)
        assert np.count_nonzero(differences > levels) <= on_the_outline


@pytest.mark.parametrize("resample", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("keys", [{}, {"expand": True}, {"center": [3, 20.5]}])
def test_rotate_is_pillows(folder, resample, keys):
    rotate = {"op": "rotate", "degrees": 33.3, "resample": resample, "fill_value": FILL, **keys}
    want = by_pillow(
        lambda image: image.rotate(33.3, Image.Resampling[resample.upper()], fillcolor=FILL, **keys)
    )
    assert_near(
        outputs(folder, transforms("decode", rotate)),
        want,
        int(resample != "nearest"),
        2 * (resample == "bilinear"),
    )


@pytest.mark.parametrize("turns", [-1, 0, 1, 2, 7])
def test_quarter_turns_lose_nothing(folder, turns):
    rotate = {"op": "rotate", "degrees": 90 * turns, "expand": True, "resample": "bilinear"}
    assert_same(outputs(folder, transforms("decode", rotate)), [np.rot90(each, turns) for each in PICTURES])


def test_random_rotation_draws_its_angle(folder):
    angles = (transform_rng(0, 0, position).uniform(-40, 40) for position in range(len(PICTURES)))
    got = outputs(folder, transforms("decode", {"op": "random_rotation", "degrees": 40}))
    assert_same(got, by_pillow(lambda image: image.rotate(next(angles))))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float64"])
def test_affine_shifts_right_and_down_in_pixels(folder, dtype):
    cast = {"op": "type_cast", "dtype": dtype}
    got = outputs(folder, transforms("decode", cast, {"op": "affine", "translate": [5, -2], "fill_value": 9}))
    padded = [np.pad(each, [(0, 2), (5, 0), (0, 0)], constant_values=9) for each in PICTURES]
    assert_same(got, [each[2:, :-5].astype(dtype) for each in padded])


def test_a_warp_beyond_the_kernels_reach(folder):
    got = outputs(folder, transforms("decode", {"op": "affine", "translate": [65536, 0], "fill_value": 4}))
    assert_same(got, [np.full_like(each, 4) for each in PICTURES])


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_perspective_is_pillows(folder, interpolation):
    coefficients = np.array([1.1, 0.21, -4.3, -0.07, 1.2, 2.1, 0.002, 0.005])
    end = np.array([[0, 0], [50, 0], [50, 30], [0, 30]])
    start = np.c_[end, np.ones(4)] @ np.append(coefficients, 1).reshape(3, 3).T
    points = {
        "start_points": (start[:, :2] / start[:, 2:]).ravel().tolist(),
        "end_points": end.ravel().tolist(),
    }
    got = outputs(
        folder, transforms("decode", {"op": "perspective", "interpolation": interpolation, **points})
    )
    resample = Image.Resampling[interpolation.upper()]
    assert_near(
        got,
        by_pillow(lambda image: image.transform(image.size, Image.PERSPECTIVE, coefficients, resample)),
        1,
    )


@pytest.mark.parametrize("size", [(20, 31), (90, 70), (45, 7)])
def test_bicubic_resizing_is_pillows(folder, size):
    got = outputs(folder, transforms("decode", {"op": "resize", "size": size, "interpolation": "bicubic"}))
    assert_same(got, by_pillow(lambda image: image.resize(size[::-1], Image.BICUBIC)))


def test_floats_are_blended_without_rounding(tmp_path):
    picture = noise(21, 30).astype(np.float32) / 7
    file = write_rows(tmp_path / "a.mindrecord", [{"image": picture, "other": b""}])
    image = Image.fromarray(picture)
    for step, want in [
        (
            {"op": "resize", "size": [12, 47], "interpolation": "bicubic"},
            image.resize((47, 12), Image.BICUBIC),
        ),
        ({"op": "rotate", "degrees": 20, "resample": "bilinear"}, image.rotate(20, Image.BILINEAR)),
    ]:
        assert_near(outputs(file, transforms(step)), [np.asarray(want)], 1e-4)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
def test_pad_is_numpys(folder, mode):
    got = outputs(folder, transforms("decode", {"op": "pad", "padding": [1, 20, 3, 4], "padding_mode": mode}))
    assert_same(got, [np.pad(each, [(20, 4), (1, 3), (0, 0)], mode) for each in PICTURES])


def test_pad_has_a_fill_for_each_channel_and_crop_fills_with_zeros(folder):
    steps = (
        {"op": "pad", "padding": 1, "fill_value": FILL},
        {"op": "crop", "coordinates": [0, -1], "size": [2, 3]},
    )
    want = [np.array([[(0, 0, 0), FILL, FILL], [(0, 0, 0), FILL, each[0, 0]]], np.uint8) for each in PICTURES]
    assert_same(outputs(folder, transforms("decode", *steps)), want)


@pytest.mark.parametrize("orientation", [1, 4, 6])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_flips_and_crops_compose(tmp_path, orientation, dtype):
    exif = Image.Exif()
    exif[0x112] = orientation
    picture_folder(tmp_path, [encode(scene(50, 60), "JPEG", exif=exif)])
    [whole] = outputs(tmp_path, transforms("decode"))
    cast = [{"op": "type_cast", "dtype": dtype}] * (dtype != "uint8")
    crop = {"op": "crop", "coordinates": [3, 8], "size": [30, 21]}
    always = {"op": "random_vertical_flip", "prob": 1}
    steps = "vertical_flip", crop, "horizontal_flip", always, "vertical_flip", "hwc_to_chw"
    want = whole[::-1][3:33, 8:29][:, ::-1].transpose(2, 0, 1).astype(dtype)
    assert_same(outputs(tmp_path, transforms("decode", *cast, *steps)), [want])
    resize = {"op": "resize", "size": [17, 19]}
    [upright] = outputs(tmp_path, transforms("decode", *cast, resize, "horizontal_flip"))
    assert_same(
        outputs(tmp_path, transforms("decode", *cast, resize, "horizontal_flip", always)), [upright[::-1]]
    )


def test_random_crop_decode_resize_is_the_two_steps(folder):
    keys = {"size": [8, 9], "scale": [0.3, 0.6], "interpolation": "bicubic"}
    want = outputs(folder, transforms("decode", {"op": "random_resized_crop", **keys}))
    assert_same(outputs(folder, transforms({"op": "random_crop_decode_resize", **keys})), want)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (
            [{"op": "pad", "padding": 1, "fill_value": [1, 2]}],
            "the fill has 2 numbers, but the picture has 3",
        ),
        ([{"op": "rotate", "degrees": 1, "fill_value": 256}], "the fill 256 does not fit uint8"),
        ([{"op": "random_rotation", "degrees": [5, 1]}], '"degrees" must give the smaller number'),
        ([{"op": "random_affine", "shear": [1, 2, 3]}], '"shear" cannot have 3 numbers'),
        ([{"op": "random_affine", "translate": [-0.1, 0.1]}], "neither is negative"),
        ([{"op": "perspective", "start_points": [0] * 8, "end_points": [0] * 8}], "lie on a line"),
        (["hwc_to_chw", {"op": "rotate", "degrees": 1}], 'belongs before "hwc_to_chw"'),
    ],
)
def test_refusals(folder, tmp_path, steps, message):
    assert message in failure(
        "cat", pipeline(tmp_path / "p.json", folder, transforms("decode", *steps)), status=2
    )
