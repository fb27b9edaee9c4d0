"""The geometric transforms and their followers beside torchvision v2, with the draws that replay tells."""

import numpy as np
import pytest
import torch
from annotated import read_rows, write_rows
from command import lines, pipeline, transforms
from PIL import Image
from samples import encode, scene
from torchvision import tv_tensors
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F

ROWS, FILL, MASK_FILL = 12, [10, 200, 30], 255
NEAREST, BILINEAR, BICUBIC = (v2.InterpolationMode(name) for name in ("nearest", "bilinear", "bicubic"))


def sample(seed):
    rng, height, width = np.random.default_rng(seed), 120 + 7 * seed, 200 - 5 * seed
    corners = rng.uniform(0, 0.7, (6, 2)) * [width, height]
    sides = rng.uniform(0.05, 0.3, (6, 2)) * [width, height]
    return {
        "image": scene(height, width, seed),
        "bbox": np.c_[corners, sides].astype(np.float32),
        "label": np.arange(6, dtype=np.uint8),
        "mask": rng.integers(0, 21, (height, width), np.uint8),
        "points": (corners + sides / 2).astype(np.float32),
    }


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rows = [sample(seed) for seed in range(ROWS)]
    return write_rows(
        tmp_path_factory.mktemp("rows") / "a.mindrecord",
        [{**row, "image": encode(row["image"])} for row in rows],
    )


def pairs(numbers):
    return np.reshape(numbers, (4, 2)).tolist()


def box_of(drawn):
    return drawn["y"], drawn["x"], drawn["height"], drawn["width"]


def random_perspective(x, drawn, how):
    height, width = F.get_size(x)
    corners = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
    return F.perspective(x, corners, pairs(drawn["end_points"]), **how) if drawn["applied"] else x


def random_affine(x, drawn, how):
    return F.affine(x, drawn["degrees"], drawn["translate"], drawn["scale"], drawn["shear"], **how)


def resized_crop(x, drawn, how):
    exact = {NEAREST: v2.InterpolationMode.NEAREST_EXACT}.get(how["interpolation"], how["interpolation"])
    return F.resized_crop(x, *box_of(drawn), [64, 128], exact)


START, END = [0, 0, 150, 0, 150, 110, 0, 110], [9, 14, 161, 3, 140, 101, -6, 118]
AFFINE = {"translate": [11, -6.5], "scale": 1.15, "shear": [12, -7]}
RANGES = {"degrees": 50, "translate": [0.2, 0.1], "scale": [0.6, 1.4], "shear": [-9, 9, 0, 20]}

# Our keys, the key that names the interpolation, and the same in torchvision.
CASES = {
    "horizontal_flip": ({}, None, lambda x, *_: F.horizontal_flip(x)),
    "vertical_flip": ({}, None, lambda x, *_: F.vertical_flip(x)),
    "random_vertical_flip": ({}, None, lambda x, drawn, _: F.vertical_flip(x) if drawn["flip"] else x),
    "crop": ({"coordinates": [30, 50], "size": [70, 80]}, None, lambda x, *_: F.crop(x, 30, 50, 70, 80)),
    "random_crop": ({"size": 90}, None, lambda x, drawn, _: F.crop(x, *box_of(drawn))),
    "pad": ({"padding": [3, 9], "fill_value": FILL}, None, lambda x, _, how: F.pad(x, [3, 9], how["fill"])),
    "random_resized_crop": ({"size": [64, 128]}, "interpolation", resized_crop),
    "rotate": (
        {"degrees": 25, "expand": True, "fill_value": FILL},
        "resample",
        lambda x, _, how: F.rotate(x, 25, expand=True, **how),
    ),
    "random_rotation": (
        {"degrees": 180, "center": [70, 50], "fill_value": FILL},
        "resample",
        lambda x, drawn, how: F.rotate(x, drawn["degrees"], center=[70, 50], **how),
    ),
    "affine": (
        {"degrees": 17, "fill_value": FILL, **AFFINE},
        "resample",
        lambda x, _, how: F.affine(x, 17, **AFFINE, **how),
    ),
    "random_affine": ({"fill_value": FILL, **RANGES}, "resample", random_affine),
    "perspective": (
        {"start_points": START, "end_points": END, "fill_value": FILL},
        "interpolation",
        lambda x, _, how: F.perspective(x, pairs(START), pairs(END), **how),
    ),
    "random_perspective": ({"prob": 0.8, "fill_value": FILL}, "interpolation", random_perspective),
}


def ours(file, folder, step):
    """Each row with its original and its draws."""
    stage = {**transforms("decode", step), "boxes": "bbox", "per_box": "label", "key_points": "points"}
    stage |= {"masks": "mask", "mask_fill": MASK_FILL}
    batch = {"op": "padded_batch", "size": ROWS}
    [replay] = lines("replay", pipeline(folder / "p.json", file, stage, batch), "--batch", 0, "--json")
    draws = [slot["draws"][0]["parameters"] if slot["draws"] else None for slot in replay["slots"]]
    return zip(read_rows(file, stage), map(sample, range(ROWS)), draws, strict=True)


def share_beyond(levels, got, want):
    assert got.shape == want.shape
    return np.mean(np.abs(got.astype(int) - want) > levels)


@pytest.mark.parametrize(
    ("op", "mode"),
    [
        (op, mode)
        for op, (_, key, _) in CASES.items()
        for mode in ([NEAREST, BILINEAR, BICUBIC] if key else [NEAREST])
    ],
)
def test_pictures(file, tmp_path, op, mode):
    keys, mode_key, theirs = CASES[op]
    step = {"op": op, **keys, **({mode_key: mode.value} if mode_key else {})}
    for row, original, drawn in ours(file, tmp_path, step):
        want = theirs(Image.fromarray(original["image"]), drawn, {"interpolation": mode, "fill": FILL})
        assert share_beyond(int(mode != NEAREST), row["image"], np.asarray(want)) <= (1e-3 if mode_key else 0)


@pytest.mark.parametrize("op", CASES)
def test_followers(file, tmp_path, op):
    keys, mode_key, theirs = CASES[op]
    how = {"interpolation": NEAREST, "fill": MASK_FILL}
    # On an expanded canvas torchvision centres the picture, but pushes boxes and points to the top left.
    pixels = 1 if keys.get("expand") else 0.01
    for row, original, drawn in ours(file, tmp_path, {"op": op, **keys}):
        size = original["mask"].shape
        boxes = theirs(
            tv_tensors.BoundingBoxes(original["bbox"], format="XYWH", canvas_size=size), drawn, how
        )
        kept = (boxes[:, 2:] > 0).all(dim=1).numpy()
        assert row["label"].tolist() == original["label"][kept].tolist()
        np.testing.assert_allclose(row["bbox"], boxes[kept], atol=pixels)

        # As a plain picture: torchvision resizes a Mask by another rule for the nearest pixel than Pillow's.
        mask = theirs(tv_tensors.Image(original["mask"][None]), drawn, how)[0]
        assert share_beyond(0, row["mask"], mask.numpy()) <= (0.01 if mode_key else 0)

        points = theirs(tv_tensors.KeyPoints(torch.tensor(original["points"]), canvas_size=size), drawn, how)
        # torchvision flips a point to width - 1 - x, although it flips a box's edge to width - x.
        np.testing.assert_allclose(row["points"], points, atol=1.001 if "flip" in op else pixels)
