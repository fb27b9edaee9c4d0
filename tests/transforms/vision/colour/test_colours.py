import colorsys
from itertools import permutations

import numpy as np
import pytest
from augmenting import draws, refusal, results
from command import transforms
from PIL import Image, ImageEnhance, ImageOps
from samples import assert_same, largest_difference, mnist_folder, noise, outputs, picture_folder, scene

PICTURES = [
    scene(61, 75),  # more than two stretches
    noise(23, 40, 3),
    noise(20, 31, 3) // 4 + 90,
    np.full((30, 30, 3), [7, 200, 255], np.uint8),
    *(noise(height, width, 3) for height, width in [(1, 1), (2, 50), (50, 2), (3, 3), (4, 17)]),
]
GREYS = np.stack([scene(50, 53, seed)[..., 0] for seed in range(3)])
ENHANCERS = {
    "brightness": ImageEnhance.Brightness,
    "contrast": ImageEnhance.Contrast,
    "saturation": ImageEnhance.Color,
    "sharpness": ImageEnhance.Sharpness,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return picture_folder(tmp_path_factory.mktemp("pictures"), PICTURES)


@pytest.fixture(scope="module")
def greys(tmp_path_factory):
    return mnist_folder(tmp_path_factory.mktemp("greys"), GREYS)


def by_pillow(change, pictures):
    return [np.atleast_3d(np.asarray(change(Image.fromarray(picture)))) for picture in pictures]


def assert_as_pillow(folder, greys, op, change):
    assert_same(results(folder, "decode", op), by_pillow(change, PICTURES))
    assert_same(results(greys, op), by_pillow(change, GREYS))


@pytest.mark.parametrize("factor", [0, 0.3, 1.9])
@pytest.mark.parametrize("quality", ENHANCERS)
def test_enhancements_give_pillows_bits(folder, greys, quality, factor):
    op = {"op": f"adjust_{quality}", f"{quality}_factor": factor}
    assert_as_pillow(folder, greys, op, lambda image: ENHANCERS[quality](image).enhance(factor))


@pytest.mark.parametrize(
    ("op", "change"),
    [
        ("invert", ImageOps.invert),
        ("equalize", ImageOps.equalize),
        ("auto_contrast", ImageOps.autocontrast),
        ({"op": "auto_contrast", "cutoff": 7.5}, lambda image: ImageOps.autocontrast(image, 7.5)),
        ({"op": "auto_contrast", "cutoff": 50}, lambda image: ImageOps.autocontrast(image, 50)),
        ({"op": "auto_contrast", "ignore": [7, 90]}, lambda image: ImageOps.autocontrast(image, 0, [7, 90])),
        ({"op": "posterize", "bits": 3}, lambda image: ImageOps.posterize(image, 3)),
        ({"op": "posterize", "bits": 0}, lambda image: image.point(lambda _: 0)),
        ({"op": "solarize", "threshold": 100}, lambda image: ImageOps.solarize(image, 100)),
        (
            {"op": "solarize", "threshold": [90, 120]},
            lambda image: image.point(lambda level: 255 - level if 90 <= level <= 120 else level),
        ),
        ("grayscale", ImageOps.grayscale),
        ({"op": "grayscale", "num_output_channels": 3}, lambda image: image.convert("L").convert("RGB")),
    ],
)
def test_tables_and_grey_give_pillows_bits(folder, greys, op, change):
    assert_as_pillow(folder, greys, op, change)


def turned(pixel, factor):
    hue, saturation, value = colorsys.rgb_to_hsv(*map(float, pixel))
    return colorsys.hsv_to_rgb((hue + factor) % 1, saturation, value)


@pytest.mark.parametrize("factor", [-0.5, -0.07, 0, 0.21])
def test_hue_is_the_rounded_exact_turn(folder, factor):
    got = results(folder, "decode", {"op": "adjust_hue", "hue_factor": factor})[1]
    want = np.array([[turned(pixel, factor) for pixel in row] for row in PICTURES[1]])
    assert largest_difference(got, want) < 0.52


def test_a_third_of_a_turn_rotates_the_channels_and_leaves_grey(folder, greys):
    op = {"op": "adjust_hue", "hue_factor": 1 / 3}
    assert_same(results(folder, "decode", op), [np.roll(picture, 1, axis=2) for picture in PICTURES])
    assert_same(results(greys, op), GREYS[..., None])


def test_jitter_runs_what_it_drew_in_the_order_that_it_drew(folder):
    jitter = {"op": "random_color_adjust", "brightness": 0.4, "contrast": [0.5, 2], "saturation": 1.5}
    jitter["hue"] = [1 / 3, 1 / 3]
    want = []
    for picture, drawn in zip(PICTURES, draws(folder, "decode", jitter, rows=99), strict=True):
        image = Image.fromarray(picture)
        for quality in drawn["order"]:
            if quality == "hue":
                image = Image.fromarray(np.roll(image, 1, axis=2))
            else:
                image = ENHANCERS[quality](image).enhance(drawn[quality])
        want.append(np.asarray(image))
    assert_same(results(folder, "decode", jitter), want)
    assert_same(results(folder, "decode", "random_color_adjust"), PICTURES)


def test_jitter_covers_its_ranges_and_every_order(tmp_path):
    jitter = {
        "op": "random_color_adjust",
        "brightness": 0.4,
        "contrast": [2, 3],
        "saturation": 1.5,
        "hue": 0.1,
    }
    drawn = draws(mnist_folder(tmp_path, noise(250, 2, 2)), jitter, rows=250)
    ranges = {"brightness": (0.6, 1.4), "contrast": (2, 3), "saturation": (0, 2.5), "hue": (-0.1, 0.1)}
    assert {tuple(row["order"]) for row in drawn} == set(permutations(ranges))
    for quality, (low, high) in ranges.items():
        shares = [(row[quality] - low) / (high - low) for row in drawn]
        assert 0 <= min(shares) < 0.05
        assert 0.95 < max(shares) <= 1


def test_random_grayscale_keeps_three_channels(folder):
    op = {"op": "random_grayscale", "prob": 0.5}
    chosen = [row["grey"] for row in draws(folder, "decode", op, rows=99)]
    assert set(chosen) == {False, True}
    grey = by_pillow(lambda image: image.convert("L").convert("RGB"), PICTURES)
    assert_same(
        results(folder, "decode", op), [grey[i] if chosen[i] else PICTURES[i] for i in range(len(grey))]
    )


@pytest.mark.parametrize(
    ("modes", "change"),
    [
        (["rgb2bgr"], lambda image: np.asarray(image)[..., ::-1]),
        (["rgb2rgba"], lambda image: image.convert("RGBA")),
        (["rgb2bgra"], lambda image: np.asarray(image.convert("RGBA"))[..., [2, 1, 0, 3]]),
        (["rgb2bgra", "bgra2rgba", "rgba2rgb"], lambda image: image),
        (["rgb2bgr", "bgr2gray"], ImageOps.grayscale),
        (["rgb2gray", "gray2bgra"], lambda image: image.convert("L").convert("RGBA")),
    ],
)
def test_convert_color(folder, modes, change):
    ops = [{"op": "convert_color", "convert_mode": mode} for mode in modes]
    assert_same(results(folder, "decode", *ops), by_pillow(change, PICTURES))


def test_to_tensor_then_normalize_with_channels_first(folder):
    mean, std = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
    normalize = {"op": "normalize", "mean": mean.tolist(), "std": std.tolist(), "is_hwc": False}
    want = [((picture * np.float32(1 / 255) - mean) / std).transpose(2, 0, 1) for picture in PICTURES]
    assert_same(results(folder, "decode", "to_tensor", normalize), want)


def test_to_tensor_gives_a_picture_of_two_axes_a_channel():
    two_axes = [{"op": "one_hot", "num_classes": 2}, {"op": "one_hot", "num_classes": 3}]
    stage = transforms(*two_axes, {"op": "to_tensor", "output_type": "float16"}, column="index")
    want = np.float16([[[0, 1 / 255, 0], [1 / 255, 0, 0]]])
    assert_same(outputs({"op": "range", "count": 1}, stage, column="index"), [want])


@pytest.mark.parametrize(
    ("ops", "words"),
    [
        (["equalize"], 'needs "decode" first'),
        (["decode", "to_tensor", "invert"], "invert: the input is float32 [3, ?, ?], expected a grey or RGB"),
        (["decode", {"op": "random_color_adjust", "contrast": [2, 1]}], '"contrast" must give the smaller'),
        (["decode", {"op": "random_color_adjust", "hue": -0.1}], "must not be negative"),
        (["decode", {"op": "grayscale", "num_output_channels": 2}], "must be 1 or 3"),
        (["decode", {"op": "convert_color", "convert_mode": "rgba2rgb"}], "takes a last axis of 4"),
    ],
)
def test_refusals(folder, ops, words):
    assert words in refusal(folder, transforms(*ops))


def test_channels_first_is_caught_when_the_width_is_known_only_later(folder):
    message = refusal(folder, transforms("decode", "hwc_to_chw", "invert"), status=1)
    assert "invert: the picture is [3, 61, 75], expected 1 or 3 channels" in message
