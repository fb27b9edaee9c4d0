import csv
import io

import numpy as np
import pytest
from command import DATA, failure, needs, pipeline, transforms
from PIL import Image, ImageOps
from samples import assert_same, digest, encode, largest_difference, noise, outputs, picture_folder, scene

DECODE = transforms("decode")
SHAPES = [(1, 1), (1, 19), (19, 1), (2, 3), (3, 4), (5, 5), (8, 8), (16, 16), (17, 33), (47, 31), (90, 130)]
JPEG_KINDS = {
    "4:4:4": {"subsampling": 0},
    "4:2:2": {"subsampling": 1},
    "4:2:0": {"subsampling": 2},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_blocks": 3, "optimize": True, "quality": 98},
    "rgb": {"keep_rgb": True},
}


def by_pillow(file):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB"))


def turned(picture, format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode(picture, format, exif=exif)


def assert_decodes_as_pillow(folder, files):
    assert_same(outputs(picture_folder(folder, files), DECODE), map(by_pillow, files))


@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_jpeg(tmp_path, kind):
    pictures = [picture for shape in SHAPES for picture in (scene(*shape), noise(*shape, 3))]
    assert_decodes_as_pillow(tmp_path, [encode(picture, "JPEG", **JPEG_KINDS[kind]) for picture in pictures])


@pytest.mark.parametrize(
    ("format", "modes"),
    [
        ("JPEG", ["L", "CMYK"]),
        ("PNG", ["1", "L", "LA", "P", "RGB", "RGBA"]),
        ("BMP", ["1", "L", "P", "RGB", "RGBA"]),
        ("GIF", ["1", "L", "P"]),
        ("WEBP", ["RGB", "RGBA"]),
    ],
)
def test_every_colour_mode_gives_rgb(tmp_path, format, modes):
    pictures = [Image.fromarray(noise(*shape, 3)) for shape in SHAPES]
    converted = [picture.convert(mode) for picture in pictures for mode in modes]
    for picture in converted:
        if "A" in picture.mode:
            picture.putalpha(100)
    assert_decodes_as_pillow(tmp_path, [encode(picture, format) for picture in converted])


def through_jpeg_and_png(folder, kind, *steps):
    """The same steps on JPEGs, turned every way, and on Pillow's decoding of them."""
    exifs = [Image.Exif() for _ in range(8)]
    for orientation, exif in enumerate(exifs, 1):
        exif[0x0112] = orientation
    files = [
        encode(scene(61 + i, 120 - i, i), "JPEG", exif=exifs[i % 8], **JPEG_KINDS[kind]) for i in range(24)
    ]
    folders = picture_folder(folder / "jpeg", files), picture_folder(folder / "png", map(by_pillow, files))
    return [outputs(each, transforms("decode", *steps), flags=["--epochs", 2]) for each in folders]


@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_decoding_only_a_crop_changes_no_pixel(tmp_path, kind):
    crop = {"op": "random_crop", "size": [17, 30]}
    assert_same(*through_jpeg_and_png(tmp_path, kind, crop, "random_horizontal_flip"))


@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_resizing_while_decoding_stays_close(tmp_path, kind):
    crop = {"op": "random_resized_crop", "size": [40, 33]}
    got, want = through_jpeg_and_png(tmp_path, kind, crop, "random_horizontal_flip")
    assert np.abs(np.stack(got).astype(int) - want).mean((1, 2, 3)).max() <= 2


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_crops_and_flips_of_turned_pictures_are_exact(tmp_path, format):
    files = [turned(scene(50, 71), format, orientation) for orientation in range(10)]
    assert_decodes_as_pillow(tmp_path, files)
    crop = {"op": "center_crop", "size": [21, 18]}
    got = outputs(tmp_path, transforms("decode", {"op": "random_horizontal_flip", "prob": 1}, crop))
    mirrored = [by_pillow(file)[:, ::-1] for file in files]
    assert_same(got, [p[(p.shape[0] - 21) // 2 :, (p.shape[1] - 18) // 2 :][:21, :18] for p in mirrored])
    stored = outputs(tmp_path, transforms({"op": "decode", "apply_exif": False}))
    assert_same(stored, [by_pillow(files[1])] * 10)


def test_a_turned_picture_resizes_as_the_upright_one_does(tmp_path):
    files = [turned(noise(50, 71, 3), "PNG", orientation) for orientation in range(1, 9)]
    steps = transforms(
        "decode",
        {"op": "random_resized_crop", "size": [19, 30]},
        {"op": "random_crop", "size": 11},
        "random_horizontal_flip",
    )
    got = outputs(picture_folder(tmp_path / "turned", files), steps)
    want = outputs(picture_folder(tmp_path / "upright", map(by_pillow, files)), steps)
    assert largest_difference(np.stack(got), np.stack(want)) <= 1


WHOLE_JPEG, WHOLE_PNG = encode(scene(64, 64), "JPEG"), encode(scene(64, 64))
UNDECODABLE = {
    "empty": (b"", "the file is empty"),
    "tiff": (encode(scene(8, 8), "TIFF"), "it is a TIFF file"),
    "sound": (b"RIFF\x24\0\0\0WAVEfmt " + bytes(28), "not a JPEG, PNG, BMP, GIF or WebP picture"),
    "text": (b"BMW and Audi are makes of car", "it begins with the bytes 42 4d"),
    "jpeg header": (WHOLE_JPEG[:100], "JPEG"),
    "cut jpeg": (WHOLE_JPEG[:-200], "JPEG"),
    "cut png": (WHOLE_PNG[:-200], "damaged PNG: the file is cut off"),
    "changed png": (WHOLE_PNG[:500] + bytes(4) + WHOLE_PNG[504:], "damaged PNG"),
}


@pytest.mark.parametrize("case", UNDECODABLE)
def test_what_cannot_be_decoded_is_named(tmp_path, case):
    contents, words = UNDECODABLE[case]
    file = pipeline(tmp_path / "p.json", picture_folder(tmp_path / "set", [WHOLE_PNG, contents]), DECODE)
    place, cause = failure("cat", file).split("decode: ")
    assert "all/0001.png: row 1" in place
    assert words in cause


def test_a_cut_jpeg_can_be_accepted(tmp_path):
    picture_folder(tmp_path, [WHOLE_JPEG[:-100]])
    [got] = outputs(tmp_path, transforms({"op": "decode", "accept_damaged": True}))
    assert_same([got[:24]], [by_pillow(WHOLE_JPEG)[:24]])


def odd_pictures(format):
    with (needs(DATA / "images-odd") / "expected.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["format"] == format]
    return rows, [(DATA / "images-odd" / row["file"]).read_bytes() for row in rows]


@pytest.mark.parametrize("format", ["PNG", "BMP", "GIF", "WEBP"])
def test_unusual_files(tmp_path, format):
    rows, files = odd_pictures(format)
    # Pillow 9.4, which made the table, misreads 4-bit runs. The file holds the picture of its plain twin.
    by_name = {row["file"]: row for row in rows}
    rows = [by_name[row["file"].replace("pal4rle", "pal4")] for row in rows]
    for row, got in zip(rows, outputs(picture_folder(tmp_path, files), DECODE), strict=True):
        assert got.shape == (int(row["height"]), int(row["width"]), 3), row["file"]
        means = [float(row[f"mean_{channel}"]) for channel in "rgb"]
        assert got.mean((0, 1)) == pytest.approx(means, abs=1), row["file"]
        assert row["crc32_rgb8"] in ("-", digest(got)["crc32"]), row["file"]


def test_unusual_jpeg_files(tmp_path):
    rows, files = odd_pictures("JPEG")
    for row, file, got in zip(rows, files, outputs(picture_folder(tmp_path, files), DECODE), strict=True):
        means = [float(row[f"mean_{channel}"]) for channel in "rgb"]
        assert got[..., 0].size == int(row["width"]) * int(row["height"])
        assert [got[..., channel].mean() for channel in range(3)] == pytest.approx(means, abs=1), row["file"]
        assert np.array_equal(got, by_pillow(file)), row["file"]
