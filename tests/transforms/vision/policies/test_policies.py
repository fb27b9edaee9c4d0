from collections import Counter

import numpy as np
import pytest
from annotated import read_rows, write_rows
from augmenting import draws, refusal, results
from command import transforms
from PIL import Image, ImageEnhance, ImageOps
from samples import assert_same, mnist_folder, noise, picture_folder, scene

ROWS = 80
PICTURES = [scene(37, 46, seed) for seed in range(ROWS)]
FILL = (10, 20, 30)


def affine(image, *coefficients):
    return image.transform(image.size, Image.AFFINE, coefficients, fillcolor=FILL)


OPERATIONS = {
    "identity": lambda image, _: image,
    "shear_x": lambda image, by: affine(image, 1, by, 0, 0, 1, 0),
    "shear_y": lambda image, by: affine(image, 1, 0, 0, by, 1, 0),
    "translate_x": lambda image, by: affine(image, 1, 0, -int(by), 0, 1, 0),
    "translate_y": lambda image, by: affine(image, 1, 0, 0, 0, 1, -int(by)),
    "rotate": lambda image, by: image.rotate(by, fillcolor=FILL),
    "brightness": lambda image, by: ImageEnhance.Brightness(image).enhance(1 + by),
    "saturation": lambda image, by: ImageEnhance.Color(image).enhance(1 + by),
    "contrast": lambda image, by: ImageEnhance.Contrast(image).enhance(1 + by),
    "sharpness": lambda image, by: ImageEnhance.Sharpness(image).enhance(1 + by),
    "posterize": lambda image, bits: ImageOps.posterize(image, int(bits)),
    "solarize": lambda image, share: ImageOps.solarize(image, 255 * share),
    "auto_contrast": lambda image, _: ImageOps.autocontrast(image),
    "equalize": lambda image, _: ImageOps.equalize(image),
    "invert": lambda image, _: ImageOps.invert(image),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return picture_folder(tmp_path_factory.mktemp("pictures"), PICTURES)


def steps(row):
    return list(zip(row["operations"], row["magnitudes"], strict=True))


@pytest.mark.parametrize(
    "policy",
    [
        {"op": "rand_augment", "num_ops": 3},
        {"op": "trivial_augment_wide"},
        {"op": "auto_augment", "policy": "svhn"},
    ],
)
def test_a_policy_gives_pillows_bits_for_what_it_drew(folder, policy):
    ops = ["decode", {**policy, "fill_value": FILL}]
    want = []
    for picture, row in zip(PICTURES, draws(folder, *ops, rows=ROWS), strict=True):
        image = Image.fromarray(picture)
        for name, magnitude in steps(row):
            image = OPERATIONS[name](image, magnitude)
        want.append(np.asarray(image))
    assert_same(results(folder, *ops), want)


def test_rand_augment_draws_evenly_at_its_magnitude(tmp_path):
    greys = mnist_folder(tmp_path, noise(100, 10, 20))
    drawn = [
        step for row in draws(greys, {"op": "rand_augment", "num_ops": 14}, rows=100) for step in steps(row)
    ]
    signed = {"shear_x": 0.09, "shear_y": 0.09, "translate_x": 2.719, "translate_y": 1.36, "rotate": 9}
    signed |= dict.fromkeys(["brightness", "saturation", "contrast", "sharpness"], 0.27)
    plain = {"posterize": 7, "solarize": 0.7, "identity": 0, "auto_contrast": 0, "equalize": 0}
    want = {(name, sign * size) for name, size in signed.items() for sign in (1, -1)} | plain.items()
    assert {(name, round(magnitude, 3)) for name, magnitude in drawn} == want
    assert all(65 < count < 135 for count in Counter(name for name, _ in drawn).values())


def test_a_mask_follows_the_moves_and_keeps_its_values(tmp_path):
    mask = noise(37, 46)
    source = write_rows(tmp_path / "set.mindrecord", [{"image": PICTURES[0], "mask": mask}] * 30)
    got = read_rows(source, {**transforms("trivial_augment_wide"), "masks": "mask"})
    drawn = [steps(row)[0] for row in draws(source, "trivial_augment_wide", rows=30)]
    moves = {"shear_x", "shear_y", "translate_x", "translate_y", "rotate"}
    assert moves < {name for name, _ in drawn}
    for row, (name, magnitude) in zip(got, drawn, strict=True):
        as_red = Image.fromarray(np.dstack([mask, mask * 0, mask * 0]))
        want = np.asarray(OPERATIONS[name if name in moves else "identity"](as_red, magnitude))
        assert_same([row["mask"]], [np.where(want[..., 1] == FILL[1], 0, want[..., 0])])


def test_refusals(folder):
    assert "must be below" in refusal(folder, transforms("decode", {"op": "rand_augment", "magnitude": 31}))
    two = transforms("decode", {"op": "auto_augment", "fill_value": [1, 2]})
    assert "has 2 numbers" in refusal(folder, two)
