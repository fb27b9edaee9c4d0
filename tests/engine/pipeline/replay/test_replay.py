"""`headrace replay` names the rows and the draws of the real run."""

import draws
import numpy as np
import pytest
from command import failure, lines, pipeline, run, transforms
from PIL import Image, ImageOps
from samples import (
    MEAN,
    STD,
    TO_TENSOR,
    largest_difference,
    mnist_folder,
    noise,
    outputs,
    photo_folder,
    picture_folder,
    scene,
    write_files,
)

SHUFFLE = {"op": "shuffle"}
CROP_AND_FLIP = ["decode", {"op": "random_resized_crop", "size": 32}, "random_horizontal_flip"]


def numbers(count):
    return {"op": "range", "count": count}


def batch(size, **keys):
    return {"op": "batch", "size": size, **keys}


def replay(path, number, *flags):
    (report,) = lines("replay", path, "--batch", number, "--json", *flags)
    return report


def rows(report):
    return [slot["sources"][0]["row"] for slot in report["slots"]]


def corners(box):
    return box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]


def redo(sample, size):
    """Applies the reported parameters to the reported file."""
    picture = Image.open(sample["sources"][0]["file"]).convert("RGB")
    for draw in sample["draws"]:
        if draw["op"] == "random_horizontal_flip":
            picture = ImageOps.mirror(picture) if draw["parameters"]["flip"] else picture
            continue
        picture = picture.crop(corners(draw["parameters"]))
        if draw["op"] == "random_resized_crop":
            picture = picture.resize((size, size), Image.BILINEAR)
    return np.asarray(picture)


@pytest.mark.parametrize("as_records", [False, True])
def test_rows_and_draws_follow_the_pinned_functions(tmp_path, as_records):
    source = photos = photo_folder(tmp_path / "photos")
    files = sorted(photos.glob("*/*.jpg"))
    if as_records:
        run("convert", photos, source := tmp_path / "photos.mindrecord")
    path = pipeline(tmp_path / "p.json", source, SHUFFLE, transforms(*CROP_AND_FLIP), batch(4), seed=7)
    report = replay(path, 1, "--epoch", 3)
    assert (report["epoch"], report["batch"]) == (3, 1)
    assert rows(report) == draws.shuffled(range(10), 7, 3)[4:8]
    for position, slot in enumerate(report["slots"], 4):
        file = files[slot["sources"][0]["row"]]
        crop, flip = slot["draws"]
        assert (crop["column"], crop["op"]) == ("image", "random_resized_crop")
        box = draws.resized_crop_box(draws.transform_rng(7, 3, position), *Image.open(file).size)
        assert corners(crop["parameters"]) == box
        assert flip["parameters"] == {"flip": draws.flips(draws.transform_rng(7, 3, position, 1))}
        assert slot["values"]["file_name"] == str(file.relative_to(photos))
        assert slot["class"] == file.parent.name


@pytest.mark.parametrize("stream", [[], [{"op": "filter", "column": "image", "length": True}]])
def test_pillow_repeats_the_fused_run_from_the_report(tmp_path, stream):
    folder = picture_folder(tmp_path / "data", [scene(50 + 3 * i, 90 - 4 * i, i) for i in range(8)])
    recipe = transforms(*CROP_AND_FLIP, {"op": "random_crop", "size": 30, "padding": 5}, *TO_TENSOR)
    stages = [SHUFFLE, recipe, *stream, batch(4)]
    path = pipeline(tmp_path / "p.json", folder, *stages)
    for number, given in enumerate(outputs(folder, *stages)):
        for slot, image in zip(replay(path, number)["slots"], given, strict=True):
            assert largest_difference(image.transpose(1, 2, 0) * STD + MEAN, redo(slot, 32)) < 1.01


def test_columns_that_share_a_transform_each_have_an_entry(tmp_path):
    digits = {"source": {"path": str(mnist_folder(tmp_path, noise(4, 9, 9)))}}
    rename = {"op": "rename", "input_columns": ["image", "label"], "output_columns": ["mask", "other"]}
    source = {"op": "zip", "inputs": [digits, {**digits, "stages": [rename, {"op": "skip", "count": 1}]}]}
    flips = {"op": "map", "columns": ["image", "mask"], "transforms": [{"op": "random_horizontal_flip"}] * 2}
    (slot,) = replay(pipeline(tmp_path / "p.json", source, flips), 1)["slots"]
    assert [(origin["via"], origin["row"]) for origin in slot["sources"]] == [
        ([{"op": "zip", "input": 0}], 1),
        ([{"op": "zip", "input": 1}], 2),
    ]
    assert [(draw["column"], draw["parameters"]["flip"]) for draw in slot["draws"]] == [
        (column, draws.flips(draws.transform_rng(0, 0, 1, ordinal)))
        for column in ("image", "mask")
        for ordinal in (0, 1)
    ]


def test_a_late_batch_needs_none_before_it(tmp_path):
    path = pipeline(tmp_path / "p.json", numbers(10**12), SHUFFLE, batch(2))
    key = draws.Rng(0, 0, draws.SHUFFLE_STREAM, 0).state
    assert rows(replay(path, 4 * 10**11)) == [draws.permute(key, 10**12, 8 * 10**11 + i) for i in (0, 1)]


def test_a_row_has_a_number_in_its_file_and_in_the_source(tmp_path):
    run("convert", pipeline(tmp_path / "p.json", numbers(10)), tmp_path / "n.mindrecord", "--shards", 2)
    (origin,) = replay(tmp_path / "n.mindrecord", 7)["slots"][0]["sources"]
    assert (origin["file"], origin["file_row"], origin["row"]) == (f"{tmp_path}/n.mindrecord1", 2, 7)
    assert (
        "n.mindrecord1: row 2 (row 7 of the source)"
        in run("replay", tmp_path / "n.mindrecord", "--batch", 7).stdout
    )


@pytest.mark.parametrize("stages", [[], [{"op": "filter", "column": "index", "operator": ">=", "value": 0}]])
def test_a_concat_names_its_input(tmp_path, stages):
    source = {"op": "concat", "inputs": [{"source": numbers(3), "stages": stages}, {"source": numbers(5)}]}
    report = replay(pipeline(tmp_path / "p.json", source, batch(2)), 1)
    assert rows(report) == [2, 0]
    assert [slot["sources"][0]["via"] for slot in report["slots"]] == [
        [{"op": "concat", "input": i}] for i in (0, 1)
    ]


def test_a_pack_lists_its_segments_with_their_pieces_and_draws(tmp_path):
    # The pieces have 4, 3, 4, 3, ... lines, so the second pack has the end of a 3 and the start of a 4.
    cut = {"op": "flat_map", "columns": "image", "size": 4}
    pack = {"op": "pack", "columns": "image", "length": 5, "split": True}
    path = pipeline(
        tmp_path / "p.json",
        mnist_folder(tmp_path, noise(3, 7, 6)),
        transforms("random_horizontal_flip"),
        cut,
        pack,
        seed=1,
    )
    (slot,) = replay(path, 1)["slots"]
    assert slot["draws"] == []
    segments = slot["sources"][0]["segments"]
    assert [(s["start"], s["length"], s["sources"][0]["row"], s["sources"][0]["via"]) for s in segments] == [
        (1, 2, 0, [{"op": "flat_map", "piece": 1}]),
        (0, 3, 1, [{"op": "flat_map", "piece": 0}]),
    ]
    flips = [draws.flips(draws.transform_rng(1, 0, row)) for row in (0, 1)]
    assert [segment["draws"][0]["parameters"]["flip"] for segment in segments] == flips
    text = run("replay", path, "--batch", 1).stdout
    assert f"segment 1: [1:3] of {tmp_path}/train-images-idx3-ubyte: row 0, flat_map piece 1\n" in text


def test_a_rank_gets_its_slots_and_copies_are_marked(tmp_path):
    path = pipeline(tmp_path / "p.json", numbers(10), batch(6, pad=True))
    report = replay(path, 1, "--shard", "1/2")
    assert [(slot["slot"], slot.get("copy_of")) for slot in report["slots"]] == [(3, None), (4, 0), (5, 1)]
    assert rows(report) == [9, 6, 7]


def test_without_a_batch_stage_the_number_is_the_ranks_line(tmp_path):
    path = pipeline(tmp_path / "p.json", numbers(10))
    report = replay(path, 2, "--shard", "1/3")
    assert (report["position"], rows(report)) == (7, [7])
    assert "no row 3: they count from 0, and epoch 0 has 3 for this rank" in failure(
        "replay", path, "--batch", 3, "--shard", "1/3", status=2
    )


@pytest.mark.parametrize(("stages", "count"), [([], 4), ([{"op": "filter", "column": "index"}], 3)])
def test_a_batch_past_the_end(tmp_path, stages, count):
    path = pipeline(tmp_path / "p.json", numbers(10), *stages, batch(3))
    assert rows(replay(path, count - 1))[-1] == 9
    message = failure("replay", path, "--batch", count, "--epoch", 2, status=2)
    assert f"no batch {count}: they count from 0, and epoch 2 has {count}" in message


@pytest.mark.parametrize(("taken", "epoch", "expected"), [(1, 0, [4, 5, 6]), (3, 1, [1, 2, 3])])
def test_a_state_stands_for_its_next_batch(tmp_path, taken, epoch, expected):
    path = pipeline(tmp_path / "p.json", numbers(10), {"op": "filter", "column": "index"}, batch(3))
    run("cat", path, "--limit", taken, "--save-state", tmp_path / "state")
    (report,) = lines("replay", path, "--resume", tmp_path / "state", "--json")
    assert (report["epoch"], rows(report)) == (epoch, expected)


def test_exactly_one_position_is_needed(tmp_path):
    path = pipeline(tmp_path / "p.json", numbers(10))
    assert "needs --batch N or --resume FILE" in failure("replay", path, status=2)
    assert "takes the place of" in failure("replay", path, "--batch", 0, "--resume", path, status=2)


def spoilt_folder(folder):
    """Rows 1 to 5 of eight are bad."""
    return picture_folder(folder, [b"junk" if 1 <= i <= 5 else scene(40, 50, i) for i in range(8)])


@pytest.mark.parametrize(("on_error", "action"), [("fail", "failed"), ("skip", "skipped")])
def test_a_bad_row_is_reported(tmp_path, on_error, action):
    folder = spoilt_folder(tmp_path / "data")
    path = pipeline(tmp_path / "p.json", folder, transforms(*CROP_AND_FLIP), batch(2), on_error=on_error)
    good, bad = replay(path, 0)["slots"]
    assert "bad" not in good
    assert bad["bad"].startswith(f'{folder}/all/0001.png: row 1: column "image": decode: ')
    assert (bad["action"], bad["values"]) == (action, {"label": 0, "file_name": "all/0001.png"})
    assert [draw["parameters"] for draw in bad["draws"]] == [None, None]


def test_replacements_are_those_of_the_run(tmp_path):
    folder = spoilt_folder(tmp_path / "data")
    stages, keys = [transforms(*CROP_AND_FLIP), batch(8)], {"on_error": "replace", "max_bad_share": 1}
    slots = replay(pipeline(tmp_path / "p.json", folder, *stages, **keys), 0)["slots"]
    assert [slot.get("action") for slot in slots] == [None, *["replaced"] * 5, None, None]
    for slot, image in zip(slots, outputs(folder, *stages, **keys)[0], strict=True):
        assert largest_difference(image, redo(slot.get("replacement", slot), 32)) <= 1


def test_a_row_too_long_for_its_padding_is_bad(tmp_path):
    folder = picture_folder(tmp_path / "data", [noise(4, 4, 3), noise(9, 4, 3)])
    padded = {"op": "padded_batch", "size": 2, "pad_shape": [5, 5]}
    fits, long = replay(pipeline(tmp_path / "p.json", folder, transforms("decode"), padded), 0)["slots"]
    assert "bad" not in fits
    assert "it is [9, 4, 3], but is padded to [5, 5, 3]" in long["bad"]


def test_rows_that_fail_in_a_decision_have_no_slot(tmp_path):
    folder = spoilt_folder(tmp_path / "data")
    stages = [transforms("decode"), {"op": "filter", "column": "image", "length": True}, batch(2)]
    report = replay(pipeline(tmp_path / "p.json", folder, *stages, on_error="skip", max_bad_share=1), 0)
    assert rows(report) == [0, 6]
    assert [message.split(": ")[1] for message in report["dropped"]] == [f"row {i}" for i in range(1, 6)]
    report = replay(pipeline(tmp_path / "p.json", folder, *stages), 1)
    assert report["slots"] == []
    assert "0001.png: row 1: " in report["failure"]


def test_the_text_for_people(tmp_path):
    folder = picture_folder(tmp_path / "data", [noise(4, 4, 3), noise(2, 2, 3)])
    recipe = transforms(
        "decode", {"op": "random_horizontal_flip", "prob": 1}, {"op": "random_crop", "size": 4}
    )
    text = run("replay", pipeline(tmp_path / "p.json", folder, recipe, batch(2)), "--batch", 0).stdout
    assert text.replace(f"{folder}/", "").splitlines() == [
        "epoch 0, batch 0",
        "slot 0: all/0000.png: row 0",
        '    image=uint8[4, 4, 3] label=0 file_name="all/0000.png" class="all"',
        "    image: random_horizontal_flip flip=true",
        "    image: random_crop x=0 y=0 width=4 height=4",
        "slot 1: all/0001.png: row 1",
        '    label=0 file_name="all/0001.png" class="all"',
        "    image: random_horizontal_flip flip=true",
        "    image: random_crop drew nothing",
        '    BAD: all/0001.png: row 1: column "image": random_crop: the picture is 2 x 2, '
        'too small for a crop of 4 x 4; see "pad_if_needed"',
        "    it ends the run",
    ]


def test_odd_file_names_stay_text(tmp_path):
    names = ['007/a "b": row 9\n.png', "007/\udcff.png"]
    write_files(tmp_path, dict.fromkeys(names, b"x"))
    (slot,) = replay(tmp_path, 0)["slots"]
    assert (slot["sources"][0]["file"], slot["sources"][0]["file_row"]) == (f"{tmp_path}/{names[0]}", 0)
    assert slot["class"] == "007"
    assert replay(tmp_path, 1)["slots"][0]["values"]["file_name"] == r"007/\xff.png"
    assert r'a "b": row 9\x0a.png: row 0' in run("replay", tmp_path, "--batch", 0).stdout
