"""The colour and mixing transforms beside torchvision, on photos, with the parameters that `replay` reports.

torchvision has two implementations: it hands Pillow's pictures to Pillow, and works on tensors itself.
"""

import math
from collections import Counter

import numpy as np
import pytest
import torch
from augmenting import draws, results
from command import DATA, needs, transforms
from PIL import Image
from samples import MEAN, STD, assert_same, largest_difference, mnist_folder, noise, outputs, picture_folder
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

ROWS = 120
HEIGHT, WIDTH = 96, 131
FILL = [124, 116, 104]


@pytest.fixture(scope="module")
def photos():
    files = sorted(needs(DATA / "photos").glob("*/*.JPEG"))[:ROWS]
    return [Image.open(file).convert("RGB").resize((WIDTH, HEIGHT)) for file in files]


@pytest.fixture(scope="module")
def folder(photos, tmp_path_factory):
    return picture_folder(tmp_path_factory.mktemp("photos"), [np.asarray(photo) for photo in photos])


def tensor(photo):
    return functional.pil_to_tensor(photo)


def array(picture):
    return picture.permute(1, 2, 0).numpy() if torch.is_tensor(picture) else np.atleast_3d(picture)


def worst(got, want):
    return max(largest_difference(mine, array(theirs)) for mine, theirs in zip(got, want, strict=True))


def adjustments(quality, factors, from_pillow, from_tensors):
    name = f"adjust_{quality}"
    return [(name, name, {f"{quality}_factor": factor}, from_pillow, from_tensors) for factor in factors]


@pytest.mark.parametrize(
    ("op", "function", "keys", "from_pillow", "from_tensors"),
    [
        *adjustments("brightness", [0.1, 0.73, 1.9], 0, 1),
        *adjustments("contrast", [0.1, 0.73, 1.9], 0, 1),
        *adjustments("saturation", [0.1, 0.73, 1.9], 0, 1),
        *adjustments("sharpness", [0.1, 0.73, 1.9], 0, 1),
        *adjustments("hue", [-0.5, -0.1, 0.033, 0.4], 13, 1),
        ("invert", "invert", {}, 0, 0),
        ("posterize", "posterize", {"bits": 3}, 0, 0),
        ("solarize", "solarize", {"threshold": 130}, 0, 0),
        ("auto_contrast", "autocontrast", {}, 0, 1),
        ("equalize", "equalize", {}, 0, 0),
        ("grayscale", "rgb_to_grayscale", {"num_output_channels": 3}, 0, 1),
        ("gaussian_blur", "gaussian_blur", {"kernel_size": [5, 9]}, 1, 1),
        ("gaussian_blur", "gaussian_blur", {"kernel_size": 23, "sigma": [2, 0.3]}, 1, 1),
    ],
)
def test_fixed_transforms(photos, folder, op, function, keys, from_pillow, from_tensors):
    got, theirs = results(folder, "decode", {"op": op, **keys}), getattr(functional, function)
    assert worst(got, [theirs(photo, **keys) for photo in photos]) <= from_pillow
    assert worst(got, [theirs(tensor(photo), **keys) for photo in photos]) <= from_tensors


def test_to_tensor_and_normalize(photos, folder):
    mean, std = [value / 255 for value in MEAN], [value / 255 for value in STD]
    theirs = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(mean, std)])
    normalize = {"op": "normalize", "mean": mean, "std": std, "is_hwc": False}
    assert_same(
        results(folder, "decode", "to_tensor", normalize), [theirs(photo).numpy() for photo in photos]
    )


def jittered(photo, drawn):
    qualities = ["brightness", "contrast", "saturation", "hue"]
    params = {f"{quality}_factor": drawn[quality] or None for quality in qualities}
    return v2.ColorJitter().transform(photo, {"fn_idx": list(map(qualities.index, drawn["order"])), **params})


def test_colour_jitter(photos, folder):
    jitter = {"op": "random_color_adjust", "brightness": 0.4, "contrast": 0.4, "saturation": 0.4}
    drawn = draws(folder, "decode", jitter, rows=ROWS)
    assert worst(results(folder, "decode", jitter), map(jittered, photos, drawn)) == 0


def test_random_blur(photos, folder):
    ops = ["decode", {"op": "random_gaussian_blur", "kernel_size": 23}]
    sigmas = [{"sigma": [row["sigma"]] * 2} for row in draws(folder, *ops, rows=ROWS)]
    assert worst(results(folder, *ops), map(v2.GaussianBlur(23).transform, photos, sigmas)) <= 1


def assert_same_distribution(mine, theirs):
    """Kolmogorov and Smirnov's test of two samples, at a level of 0.001."""
    assert len(mine) == len(theirs)
    shares = [
        np.searchsorted(np.sort(one), np.r_[mine, theirs], "right") / len(one) for one in (mine, theirs)
    ]
    assert np.abs(shares[0] - shares[1]).max() < 1.95 * math.sqrt(2 / len(mine))


def test_erasing_draws_torchvisions_boxes(tmp_path):
    torch.manual_seed(0)
    source = mnist_folder(tmp_path, noise(4000, 20, 45), [0] * 4000)
    mine = draws(source, "to_tensor", {"op": "random_erasing", "prob": 1}, rows=4000)
    theirs = [v2.RandomErasing().make_params([torch.zeros(1, 20, 45)]) for _ in mine]
    for my_key, their_key in {"x": "j", "y": "i", "width": "w", "height": "h"}.items():
        assert_same_distribution([box[my_key] for box in mine], [box[their_key] for box in theirs])


POLICIES = [
    ({"op": "rand_augment"}, v2.RandAugment(fill=FILL)),
    ({"op": "rand_augment", "magnitude": 24}, v2.RandAugment(magnitude=24, fill=FILL)),
    ({"op": "trivial_augment_wide"}, v2.TrivialAugmentWide(fill=FILL)),
    *(
        ({"op": "auto_augment", "policy": policy.value}, v2.AutoAugment(policy, fill=FILL))
        for policy in v2.AutoAugmentPolicy
    ),
]


def steps(row):
    """With torchvision's names."""
    names = [name.replace("saturation", "color").title().replace("_", "") for name in row["operations"]]
    return tuple(zip(names, row["magnitudes"], strict=True))


@pytest.mark.parametrize(("interpolation", "tolerance"), [("nearest", 0), ("bilinear", 1)])
@pytest.mark.parametrize(("op", "theirs"), POLICIES)
def test_policies_do_what_they_drew(photos, folder, op, theirs, interpolation, tolerance):
    ops = ["decode", {**op, "fill_value": FILL, "interpolation": interpolation}]
    for mine, photo, row in zip(results(folder, *ops), photos, draws(folder, *ops, rows=ROWS), strict=True):
        if tolerance and {"shear_x", "shear_y", "rotate"} & set(row["operations"][:-1]):
            continue  # a later step may magnify the one level
        want = photo
        for name, magnitude in steps(row):
            want = theirs._apply_image_or_video_transform(want, name, magnitude, interpolation, theirs._fill)
        differs = np.abs(mine.astype(int) - array(want)).max(axis=2) > tolerance
        on_the_edge = (mine == FILL).all(axis=2) | (array(want) == FILL).all(axis=2)
        assert not (differs & ~on_the_edge).any(), row
        assert differs.mean() <= 0.003 * tolerance, row


@pytest.mark.parametrize(("op", "theirs"), POLICIES)
def test_policies_draw_what_torchvision_draws(tmp_path, monkeypatch, op, theirs):
    rows = 12000
    source = mnist_folder(tmp_path, noise(rows, 7, 11), [0] * rows)
    mine = Counter(step for row in draws(source, op, rows=rows) for step in steps(row))
    want = Counter()

    def note(image, name, magnitude, **_):
        want[name, magnitude] += 1
        return image

    monkeypatch.setattr(theirs, "_apply_image_or_video_transform", note)
    torch.manual_seed(0)
    for _ in range(rows):
        theirs(torch.zeros(1, 7, 11, dtype=torch.uint8))
    assert mine.keys() == want.keys()
    assert all(abs(mine[step] - count) < 4.5 * math.sqrt(mine[step] + count) for step, count in want.items())


@pytest.mark.parametrize("alpha", [0.2, 1.0, 3.0])
@pytest.mark.parametrize(
    ("op", "theirs", "key"),
    [
        ({"op": "mix_up_batch"}, v2.MixUp, "lam"),
        ({"op": "cut_mix_batch", "image_batch_format": "nhwc"}, v2.CutMix, "lam_adjusted"),
    ],
)
def test_mixing_draws_torchvisions_weights(tmp_path, op, theirs, key, alpha):
    pairs = 4000
    source = mnist_folder(tmp_path, noise(2 * pairs, 20, 45), [0, 1] * pairs)
    mix = {
        "op": "map",
        "columns": ["image", "label"],
        "transforms": [{**op, "alpha": alpha, "num_classes": 2}],
    }
    (labels,) = outputs(source, {"op": "batch", "size": 2 * pairs}, mix, column="label")
    torch.manual_seed(0)
    mixer = theirs(alpha=alpha)
    want = [mixer.make_params([torch.zeros(2, 1, 20, 45)])[key] for _ in range(pairs)]
    assert_same_distribution(labels[::2, 0].round(4), np.float32(want).round(4))


def test_mix_up_of_a_whole_batch_is_torchvisions(tmp_path, monkeypatch):
    pictures = noise(6, 20, 45)
    mix = {"op": "mix_up_batch", "num_classes": 6, "group": 0}
    stages = [transforms("to_tensor"), {"op": "batch", "size": 6}]
    stages.append({"op": "map", "columns": ["image", "label"], "transforms": [mix]})
    source = mnist_folder(tmp_path, pictures)
    (images,), (labels,) = (outputs(source, *stages, column=name) for name in ("image", "label"))
    theirs = v2.MixUp(num_classes=6)
    monkeypatch.setattr(theirs, "make_params", lambda _: {"lam": float(labels[0, 0])})
    want_images, want_labels = theirs(torch.from_numpy(pictures[:, None]) / 255, torch.arange(6))
    assert largest_difference(images, want_images.numpy()) < 1e-6
    assert largest_difference(labels, want_labels.numpy()) < 1e-6
