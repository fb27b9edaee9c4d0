"""Boxes, masks and key points that follow their picture."""

import numpy as np
import pytest
from annotated import read_rows, write_rows
from command import failure, lines, pipeline, run, transforms
from PIL import Image
from samples import assert_same, encode, noise

ROLES = {"boxes": "bbox", "per_box": "label", "masks": "mask", "key_points": "points"}
CROP = {"op": "crop", "coordinates": [10, 20], "size": [20, 30]}


def floats(values):
    return np.array(values, np.float32)


def follow(*steps, **keys):
    return {**transforms(*steps), **ROLES, **keys}


def one_row(tmp_path, **changes):
    row = {
        "image": encode(noise(40, 60, 3)),
        "bbox": floats([[22, 12, 4, 6, 0.5], [0, 0, 10, 10, 1.5], [45, 25, 10, 10, 2.5]]),
        "label": np.array([7, 8, 9], np.uint8),
        "mask": noise(40, 60),
        "points": floats([[[21, 14, 2], [30, 20, 1]], [[5, 5, 2], [0, 0, 0]], [[49, 29, 2], [51, 29, 2]]]),
    }
    return write_rows(tmp_path / "one.mindrecord", [{**row, **changes}])


def test_a_crop_a_resize_and_a_flip_by_hand(tmp_path):
    steps = "decode", CROP, {"op": "resize", "size": [60, 60]}, "horizontal_flip", "hwc_to_chw"
    [row] = read_rows(
        one_row(tmp_path), follow(*steps, per_box=["label", "points"], flipped_key_points=[1, 0])
    )
    assert_same([row["bbox"]], [floats([[48, 6, 8, 18, 0.5], [0, 45, 10, 15, 2.5]])])
    assert row["label"].tolist() == [7, 9]
    assert row["points"].tolist() == [[[40, 30, 1], [58, 12, 2]], [[-2, 57, 0], [2, 57, 2]]]
    assert_same([row["mask"]], [noise(40, 60)[10:30, 20:50].repeat(3, 0).repeat(2, 1)[:, ::-1]])


@pytest.mark.parametrize(("least", "labels"), [(0.25, [7, 9]), (0.26, [7]), (1, [7])])
def test_the_least_visible_share(tmp_path, least, labels):
    [row] = read_rows(one_row(tmp_path), follow("decode", CROP, min_visibility=least))
    assert row["label"].tolist() == labels


def test_what_was_cropped_away_does_not_come_back_with_padding(tmp_path):
    cast = transforms({"op": "type_cast", "dtype": "int16"}, column="mask")
    stage = follow("decode", CROP, {"op": "pad", "padding": [20, 10], "fill_value": 5}, mask_fill=-1)
    [row] = read_rows(one_row(tmp_path), cast, stage)
    assert row["bbox"][:, :4].tolist() == [[22, 12, 4, 6], [45, 25, 5, 5]]
    assert row["points"][:, :, 2].tolist() == [[2, 1], [0, 0], [2, 0]]
    want = np.pad(noise(40, 60)[10:30, 20:50].astype(np.int16), [(10, 10), (20, 20)], constant_values=-1)
    assert_same([row["mask"]], [want])


def test_a_quarter_turn_of_whole_number_corners_and_a_mask_for_each_box(tmp_path):
    file = one_row(
        tmp_path,
        bbox=np.array([[1, 2, 11, 7], [3, 3, 3, 9], [50, 30, 60, 40]], np.uint8),
        mask=noise(40, 60, 3),
    )
    turn = {"op": "rotate", "degrees": 90, "expand": True}
    [row] = read_rows(file, follow("decode", turn, box_format="xyxy", per_box=["label", "mask"]))
    assert_same([row["bbox"]], [floats([[2, 49, 7, 59], [30, 0, 40, 10]])])
    assert_same([row["mask"]], [np.rot90(noise(40, 60, 3))[:, :, [0, 2]]])


def test_only_the_stages_own_transforms_are_followed(tmp_path):
    file = one_row(tmp_path, image=encode(noise(20, 30, 3)))
    [row] = read_rows(file, transforms("decode", {"op": "resize", "size": 40}), follow("vertical_flip"))
    assert row["bbox"][:, :2].tolist() == [[22, 22], [0, 30], [45, 5]]


@pytest.mark.parametrize("mode", ["rgb", "gray", "mask"])
def test_a_mask_from_a_file_follows_any_decoded_picture(tmp_path, mode):
    file = one_row(tmp_path, image=encode(noise(40, 60)), mask=encode(noise(40, 60)))
    decode_mask = transforms({"op": "decode", "mode": "mask"}, column="mask")
    [row] = read_rows(file, decode_mask, follow({"op": "decode", "mode": mode}, CROP, "vertical_flip"))
    want = noise(40, 60)[10:30, 20:50][::-1]
    assert_same([row["mask"]], [want.astype(np.uint16)])
    assert np.array_equal(np.atleast_3d(row["image"])[:, :, 0], want)


def test_a_mask_takes_the_pixels_that_opencv_nearest_takes(tmp_path):
    file = one_row(tmp_path, image=encode(noise(40, 60)))
    resize = {"op": "resize", "size": [10, 15], "interpolation": "opencv_nearest"}
    [row] = read_rows(file, follow("decode", resize))
    assert_same([row["image"][:, :, 0], row["mask"]], [noise(40, 60)[::4, ::4]] * 2)


def test_annotations_are_in_the_frame_that_decode_gives(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    file = one_row(tmp_path, image=encode(noise(60, 40, 3), "JPEG", exif=exif))
    [row] = read_rows(file, follow("decode", "horizontal_flip"))
    assert row["bbox"][:, 0].tolist() == [34, 50, 5]
    as_stored = pipeline(tmp_path / "p.json", file, follow({"op": "decode", "apply_exif": False}))
    assert 'column "mask": the mask is 60 x 40, but its picture is 40 x 60; if an EXIF' in failure(
        "cat", as_stored
    )


def painted(seed):
    """A grey picture that equals its mask, in which box i is filled with 50 * (i + 1)."""
    rng, count = np.random.default_rng(seed), seed % 4
    mask = np.zeros((60 + seed, 100 - seed), np.uint8)
    boxes = [[5 + 24 * i, rng.integers(30), rng.integers(12, 22), rng.integers(12, 30)] for i in range(count)]
    for i, (x, y, width, height) in enumerate(boxes):
        mask[y : y + height, x : x + width] = 50 * (i + 1)
    boxes = floats(boxes).reshape(-1, 4)
    labels = 50 * np.arange(1, count + 1, dtype=np.uint8)
    centres = np.c_[boxes[:, :2] + boxes[:, 2:] / 2, np.ones(count, np.float32)]
    return {"image": encode(mask), "bbox": boxes, "label": labels, "mask": mask, "points": centres}


NEAREST = {"interpolation": "nearest"}
BY_CHANCE = [
    {"op": "random_affine", "degrees": 30, "translate": [0.2, 0.2], "shear": 10},
    {"op": "random_perspective", "prob": 1, **NEAREST},
    {"op": "random_crop", "size": 55, "padding": 9},
]
RECIPE = follow(
    "decode",
    "random_vertical_flip",
    {"op": "random_apply", "prob": 0.8, "transforms": [{"op": "random_choice", "transforms": BY_CHANCE}]},
    {"op": "random_resized_crop", "size": 64, "scale": [0.4, 1], **NEAREST},
    "random_horizontal_flip",
    per_box=["label", "points"],
)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return write_rows(
        tmp_path_factory.mktemp("scenes") / "a.mindrecord", [painted(seed) for seed in range(20)]
    )


def assert_in_step(row):
    assert_same([row["mask"]], [row["image"][:, :, 0]])
    assert set(np.unique(row["mask"])) <= {0, *row["label"]}
    for (x, y, width, height), label, point in zip(row["bbox"], row["label"], row["points"], strict=True):
        rows, columns = np.nonzero(row["mask"] == label)
        assert np.all(
            (columns >= x - 2) & (columns <= x + width + 1) & (rows >= y - 2) & (rows <= y + height + 1)
        )
        if point[2]:
            assert row["mask"][int(point[1]), int(point[0])] == label


def test_all_columns_share_the_draws_of_nested_transforms(scenes):
    rows = read_rows(scenes, RECIPE, flags=["--epochs", 3])
    for row in rows:
        assert_in_step(row)
    assert 45 < sum(len(row["label"]) for row in rows) < 90


def test_followers_move_with_a_policy(scenes):
    """Whatever a policy does to the colours, what it fills is what the mask has filled."""
    policy = {"op": "trivial_augment_wide", "fill_value": [1, 2, 3]}
    rows = read_rows(scenes, follow("decode", policy, mask_fill=7), flags=["--epochs", 2])
    assert_same([row["mask"] == 7 for row in rows], [(row["image"] == [1, 2, 3]).all(axis=2) for row in rows])
    assert sum((row["mask"] == 7).any() for row in rows) > 5


def columns(printed, *names):
    return [[line[name] for name in names] for line in printed]


@pytest.mark.parametrize("flags", [[], ["--threads", 3]])
@pytest.mark.parametrize("tested", ["image", "mask"])
def test_a_filter_or_a_projection_changes_nothing(scenes, tmp_path, tested, flags):
    flags = ["--epochs", 2, *flags]
    want = lines("cat", pipeline(tmp_path / "p.json", scenes, RECIPE), *flags)
    passes_all = {"op": "filter", "column": tested, "length": True}
    assert lines("cat", pipeline(tmp_path / "p.json", scenes, RECIPE, passes_all), *flags) == want
    project = {"op": "project", "columns": ["bbox", "label"]}
    got = lines("cat", pipeline(tmp_path / "p.json", scenes, RECIPE, passes_all, project), *flags)
    assert columns(got, "bbox", "label") == columns(want, "bbox", "label")


def test_rows_without_boxes_can_be_filtered_and_the_rest_batched(scenes):
    want = [row["bbox"] for row in read_rows(scenes, RECIPE) if len(row["bbox"])]
    padded = {"op": "padded_batch", "size": 100, "pad_value": 0}
    [batch] = read_rows(scenes, RECIPE, {"op": "filter", "column": "bbox", "length": True}, padded)
    assert_same([boxes[boxes[:, 2] > 0] for boxes in batch["bbox"]], want)


def test_a_replaced_picture_brings_its_own_annotations(tmp_path):
    rows = [painted(seed) for seed in range(20)]
    rows[3]["image"] = b"no picture"
    rows[7]["label"] = rows[7]["label"][:2]
    file = write_rows(tmp_path / "a.mindrecord", rows)
    got = read_rows(file, RECIPE, on_error="replace")
    assert len(got) == 20
    for row in got:
        assert_in_step(row)
    message = failure("cat", pipeline(tmp_path / "p.json", file, {"op": "skip", "count": 4}, RECIPE))
    assert 'row 7: column "label": it has entries for 2 boxes, but there are 3' in message


def test_caches(scenes, tmp_path):
    def printed(*stages):
        return lines("cat", pipeline(tmp_path / "p.json", scenes, *stages), "--epochs", 2)

    later = {**RECIPE, "transforms": RECIPE["transforms"][1:]}
    assert printed(transforms("decode"), {"op": "cache"}, later) == printed(RECIPE)
    on_disk = {"op": "cache", "path": "cache"}
    variants = [
        [follow("decode", "vertical_flip", CROP)],
        [follow("decode", "vertical_flip", CROP, min_visibility=0.6)],
        [follow("decode", "horizontal_flip", CROP)],
        [transforms("decode", "vertical_flip"), follow(CROP)],
    ]
    for stages in variants:
        assert printed(*stages, on_disk) == printed(*stages)
    refused = pipeline(tmp_path / "p.json", scenes, RECIPE, {"op": "cache", "columns": "label"})
    assert 'column "label" is random' in failure("cat", refused, status=2)


def test_a_state_knows_the_followers(scenes, tmp_path):
    file, state = pipeline(tmp_path / "p.json", scenes, RECIPE), tmp_path / "state.json"
    run("cat", file, "--limit", 5, "--save-state", state)
    assert lines("cat", file, "--resume", state) == lines("cat", file)[5:]
    pipeline(file, scenes, {**RECIPE, "min_visibility": 0.5})
    assert "the state is of another pipeline" in failure("cat", file, "--resume", state, status=2)


@pytest.mark.parametrize(
    ("stage", "changes", "message"),
    [
        (follow("decode", masks="bbox"), {}, '"boxes" and "masks" both name "bbox"'),
        (follow("decode", boxes=None), {}, 'need "boxes"'),
        (follow("decode", boxes="box"), {}, '"box"'),
        (follow(), {}, "there are no transforms for other columns to follow"),
        (follow("decode", "duplicate"), {}, "duplicate: other columns cannot follow it"),
        (follow("decode", {"op": "pad_end", "pad_shape": [50, 60, 3]}), {}, "pad_end: other columns cannot"),
        (follow("decode", "hwc_to_chw", {"op": "random_choice", "transforms": [CROP]}), {}, "channels last"),
        (follow("decode", mask_fill=-1), {}, 'column "mask": the fill -1 does not fit uint8'),
        (follow("decode", flipped_key_points=[1, 1]), {}, "gives point 0 the partner 1, but not the reverse"),
        (follow("decode", flipped_key_points=[2, 1, 0]), {}, "lists 3 points"),
        (follow("decode"), {"mask": b"x"}, 'a picture needs "decode" first'),
        (follow("decode"), {"bbox": floats([1, 2, 3, 4])}, "expected boxes"),
        (follow("decode"), {"points": floats([[1, 2, 3, 4]])}, "expected key points"),
    ],
)
def test_refusals(tmp_path, stage, changes, message):
    assert message in failure(
        "cat", pipeline(tmp_path / "p.json", one_row(tmp_path, **changes), stage), status=2
    )


@pytest.mark.parametrize(
    ("box_format", "box", "message"),
    [
        ("xywh", [1, 2, np.nan, 4], "box 0 is [1, 2, nan, 4], which is not x, y, width, height"),
        ("xyxy", [22, 12, 4, 6], "box 0 is [22, 12, 4, 6], which is not left, top, right, bottom"),
    ],
)
def test_an_impossible_box_makes_a_bad_row(tmp_path, box_format, box, message):
    file = one_row(tmp_path, bbox=floats([box] * 3))
    stage = follow("decode", box_format=box_format)
    assert f'row 0: column "bbox": {message}' in failure("cat", pipeline(tmp_path / "p.json", file, stage))
