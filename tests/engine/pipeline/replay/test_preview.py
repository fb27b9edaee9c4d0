"""The pixels of `headrace preview`."""

import json

import draws
import numpy as np
import pytest
from command import failure, pipeline, run, transforms
from PIL import Image
from samples import (
    MEAN,
    STD,
    TO_TENSOR,
    encode,
    largest_difference,
    mnist_folder,
    noise,
    outputs,
    photo_folder,
    picture_folder,
    scene,
)

RED = [200, 0, 0]


def preview(folder, source, *stages, flags=(), **keys):
    """The report's lines, the sheet and the warnings."""
    path = pipeline(folder / "p.json", source, *stages, **keys)
    result = run("preview", path, folder / "sheet.png", "--json", *flags)
    return json.loads(result.stdout)["lines"], np.asarray(Image.open(folder / "sheet.png")), result.stderr


def cut(sheet, cell):
    x, y, width, height = cell["box"]
    return sheet[y : y + height, x : x + width]


def enlarged(picture, factor):
    return picture.repeat(factor, 0).repeat(factor, 1)


def test_the_first_version_is_the_pipelines_own(tmp_path):
    photos = photo_folder(tmp_path / "photos")
    crop = {"op": "random_resized_crop", "size": 224}
    stages = [
        {"op": "shuffle"},
        transforms("decode", crop, "random_horizontal_flip", *TO_TENSOR),
        {"op": "batch", "size": 2},
    ]
    lines, sheet, _ = preview(tmp_path, photos, *stages, flags=["--rows", 5, "--versions", 2, "--epoch", 1])
    assert sheet.shape == (8 + 5 * 232, 16 + 3 * 232, 3)
    assert [line["sources"][0]["row"] for line in lines] == draws.shuffled(range(10), 0, 1)[:5]
    given = np.concatenate(outputs(photos, *stages, flags=["--epochs", 2]))[10:15]
    for index, (line, image) in enumerate(zip(lines, given, strict=True)):
        assert line["versions"][0]["box"] == [248, 8 + 232 * index, 224, 224]
        assert np.array_equal(cut(sheet, line["versions"][0]), np.rint(image.transpose(1, 2, 0) * STD + MEAN))
        original = np.asarray(Image.open(line["sources"][0]["file"]))
        assert np.array_equal(cut(sheet, line["original"]), enlarged(original, 224 // max(original.shape)))


@pytest.mark.parametrize("stream", [[], [{"op": "filter", "column": "image", "length": True}]])
def test_further_versions_are_new_draws_for_the_same_row(tmp_path, stream):
    pictures = [noise(40, 50, 3, seed=i) for i in range(3)]
    recipe = transforms("decode", {"op": "random_crop", "size": 16})
    lines, sheet, _ = preview(
        tmp_path,
        picture_folder(tmp_path / "data", pictures),
        {"op": "shuffle"},
        recipe,
        *stream,
        flags=["--cell", 50],
    )
    for position, (line, picture) in enumerate(zip(lines, draws.shuffled(pictures, 0, 0), strict=True)):
        assert len(line["versions"]) == 4
        for epoch, version in enumerate(line["versions"]):
            rng = draws.transform_rng(0, epoch, position)
            x, y = rng.below(50 - 16 + 1), rng.below(40 - 16 + 1)
            assert version["draws"][0]["parameters"] == {"x": x, "y": y, "width": 16, "height": 16}
            assert np.array_equal(cut(sheet, version), enlarged(picture[y : y + 16, x : x + 16], 3))


@pytest.mark.parametrize(
    "steps",
    [
        [],
        ["decode"],
        ["decode", "hwc_to_chw"],
        ["decode", {"op": "rescale", "scale": 0.5, "shift": -3}, {"op": "rescale", "scale": -2}],
        ["decode", "rescale", {"op": "normalize", "mean": [0.1, 0.5, 0.9], "std": [1, 2, 0.3]}, "hwc_to_chw"],
        ["decode", "hwc_to_chw", {"op": "normalize", "mean": MEAN, "std": STD, "is_hwc": False}],
        ["decode", *TO_TENSOR, {"op": "type_cast", "dtype": "float16"}],
        ["decode", {"op": "type_cast", "dtype": "int32"}],
        ["decode", "rescale", {"op": "random_horizontal_flip", "prob": 0}],
    ],
)
def test_the_representation_is_undone(tmp_path, steps):
    picture = (
        noise(4, 3, 3) // 2 + 40
    )  # so small that the shape does not tell the layout; so dull that a stretch shows
    stages = [transforms(*steps)] if steps else []
    (line,), sheet, _ = preview(tmp_path, picture_folder(tmp_path / "data", [picture]), *stages)
    assert np.array_equal(cut(sheet, line["versions"][0]), enlarged(picture, 56))


def test_steps_are_undone_across_a_cache_and_a_concat(tmp_path):
    picture = noise(8, 8, 3) // 2
    source = {"path": str(picture_folder(tmp_path / "data", [picture]))}
    inputs = [
        {
            "source": source,
            "stages": [transforms("decode", {"op": "rescale", "scale": scale}), {"op": "cache"}],
        }
        for scale in (0.01, 3)
    ]
    lines, sheet, _ = preview(tmp_path, {"op": "concat", "inputs": inputs}, transforms(*TO_TENSOR))
    assert len(lines) == 2
    for line in lines:
        assert np.array_equal(cut(sheet, line["original"]), enlarged(picture, 28))
        assert np.array_equal(cut(sheet, line["versions"][0]), enlarged(picture, 28))


def test_grey_arrays_are_enlarged_and_copies_left_out(tmp_path):
    digits = noise(3, 28, 28)
    recipe = transforms({"op": "random_horizontal_flip", "prob": 1}, "rescale", "hwc_to_chw")
    lines, sheet, _ = preview(
        tmp_path, mnist_folder(tmp_path / "data", digits), recipe, {"op": "batch", "size": 2, "pad": True}
    )
    for line, digit in zip(lines, digits, strict=True):
        grey = np.dstack([enlarged(digit, 8)] * 3)
        assert np.array_equal(cut(sheet, line["original"]), grey)
        assert np.array_equal(cut(sheet, line["versions"][0]), grey[:, ::-1])


@pytest.mark.parametrize(("size", "box"), [((448, 300), [8, 45, 224, 150]), ((2, 3000), [119, 8, 1, 224])])
def test_a_large_picture_is_shrunk_in_proportion(tmp_path, size, box):
    picture = scene(size[1], size[0])
    (line,), sheet, _ = preview(tmp_path, picture_folder(tmp_path / "data", [picture]))
    assert line["original"] == {"size": list(size), "box": box}
    expected = np.asarray(Image.fromarray(picture).resize(box[2:], Image.BILINEAR))
    assert largest_difference(cut(sheet, line["original"]), expected) <= 1


@pytest.mark.parametrize(("apply_exif", "size"), [(True, [20, 30]), (False, [30, 20])])
def test_the_original_is_decoded_as_the_pipeline_does(tmp_path, apply_exif, size):
    exif = Image.Exif()
    exif[0x112] = 6
    folder = picture_folder(tmp_path / "data", [encode(scene(20, 30), "JPEG", exif=exif)])
    (line,), _, _ = preview(tmp_path, folder, transforms({"op": "decode", "apply_exif": apply_exif}))
    assert line["original"]["size"] == size


def test_bad_rows_are_crossed_out(tmp_path):
    folder = picture_folder(tmp_path / "data", [b"junk", noise(4, 4, 3), noise(20, 20, 3)])
    lines, sheet, warnings = preview(
        tmp_path, folder, transforms("decode", {"op": "random_crop", "size": 8}), flags=["--versions", 2]
    )
    crossed = [
        [cut(sheet, cell)[0, 100].tolist() == RED for cell in (line["original"], *line["versions"])]
        for line in lines
    ]
    assert crossed == [[True, True, True], [False, True, True], [False, False, False]]
    first, second = warnings.splitlines()
    assert f"line 0 is crossed out: {folder}/all/0000.png: row 0" in first
    assert "line 1 is crossed out" in second
    assert "too small for a crop" in second


def test_the_sheet_ends_where_a_stream_fails(tmp_path):
    folder = picture_folder(tmp_path / "data", [noise(4, 4, 3), b"junk", noise(4, 4, 3)])
    lines, sheet, warnings = preview(
        tmp_path, folder, transforms("decode"), {"op": "filter", "column": "image", "length": True}
    )
    assert (len(lines), len(sheet)) == (1, 240)
    assert f"the sheet ends where the run would: {folder}/all/0001.png" in warnings


def test_it_prints_each_lines_row_and_replaces_only_by_force(tmp_path):
    folder, out = picture_folder(tmp_path / "data", [noise(4, 4, 3)] * 2), tmp_path / "out" / "sheet.png"
    out.parent.mkdir()
    out.write_text("mine")
    assert "already exists; --force replaces it" in failure("preview", folder, out)
    assert (list(out.parent.iterdir()), out.read_text()) == ([out], "mine")
    assert f"line 1: {folder}/all/0001.png: row 1\n" in run("preview", folder, out, "--force").stdout
    assert Image.open(out).format == "PNG"


@pytest.mark.parametrize(
    ("stages", "flags", "words"),
    [
        (
            [{"op": "project", "columns": "label"}],
            [],
            'no pictures to show; the columns are "label" (int32 [])',
        ),
        ([], ["--column", "label"], 'column "label" is int32 [], which is not a picture'),
        ([], ["--column", "imag"], 'the nearest is "image"'),
        ([], ["--rows", 0], '"rows"'),
        ([], ["--rows", 512, "--versions", 64], "too large"),
        ([{"op": "skip", "count": 5}], [], "no rows to show"),
    ],
)
def test_refusals(tmp_path, stages, flags, words):
    path = pipeline(tmp_path / "p.json", picture_folder(tmp_path / "data", [noise(4, 4, 3)]), *stages)
    assert words in failure("preview", path, tmp_path / "sheet.png", *flags, status=2)
    assert not (tmp_path / "sheet.png").exists()
