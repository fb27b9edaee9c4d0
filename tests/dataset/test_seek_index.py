"""The seek index as users meet it: what makes it, what it costs, and what happens when it is wrong."""

import io
import os
import struct

import numpy as np
import pytest
from command import DATA, failure, needs, pipeline, run, transforms
from PIL import Image, ImageFile, ImageOps
from samples import (
    EVALUATION_RECIPE,
    TRAINING_RECIPE,
    assert_same,
    encode,
    largest_difference,
    outputs,
    picture_folder,
    scene,
)


def photos(count=6, seed=0):
    return [
        encode(scene(200 + 9 * i, 260 - 7 * i, seed + i), "JPEG", quality=92, subsampling=i % 3)
        for i in range(count)
    ]


def convert(tmp_path, files, *flags, name="set"):
    records = tmp_path / f"{name}.mindrecord"
    run("convert", picture_folder(tmp_path / f"{name}-in", files), records, *flags)
    return records


def index_of(records):
    return records.with_name(records.name + ".seek")


def train_on(records, *flags):
    return run("cat", pipeline(records.parent / "p.json", records, TRAINING_RECIPE), "--epochs", 2, *flags)


def stored_entries(index):
    """Reads an index by docs/seek-index.md."""
    data = index.read_bytes()
    magic, version, columns, rows = struct.unpack_from("<8sIIQ", data)
    assert (magic, version) == (b"HRSEEK\r\n", 1)
    offsets = struct.unpack_from(f"<{rows * columns + 1}Q", data, 24)
    assert offsets[-1] == len(data)
    return [data[start:end] for start, end in zip(offsets, offsets[1:], strict=False)]  # noqa: RUF007


def stored_files(records):
    return [array.tobytes() for array in outputs(records)]


@pytest.mark.parametrize("recipe", [TRAINING_RECIPE, EVALUATION_RECIPE])
@pytest.mark.parametrize("shards", [1, 4])
def test_the_tensor_is_the_same_however_it_is_made(tmp_path, recipe, shards):
    records = convert(tmp_path, photos(), "--shards", shards)
    from_records = pipeline(tmp_path / "records.json", records, {"op": "shuffle"}, recipe)
    want = run(
        "cat", pipeline(tmp_path / "folder.json", tmp_path / "set-in", {"op": "shuffle"}, recipe)
    ).stdout
    for flags, isa in [([], ""), (["--no-seek-index"], ""), (["--threads", 7], "avx2"), ([], "scalar")]:
        result = run("cat", from_records, *flags, env={"HEADRACE_ISA": isa})
        assert (result.stdout, result.stderr) == (want, "")


def test_an_entry_holds_what_the_format_says(tmp_path):
    """A flat grey of 144 is one DC difference of 8 * 16, and then blocks of six bits: 00, and 1010 to end."""
    jpeg = encode(np.full((16, 64), 144, np.uint8), "JPEG", quality=100)
    scan = jpeg.index(b"\xff\xda") + 10
    padded = jpeg.ljust(4000, b"\0")
    (entry,) = stored_entries(index_of(convert(tmp_path, [padded])))
    _, size, scan_offset, _, scan_end, *halves = struct.unpack_from("<5I6H", entry)
    assert (size, scan_offset, scan_end) == (4000, scan, len(jpeg) - 2)
    assert halves == [64, 16, 8, 8, 4, 1]

    def point(bits, dc):
        return bits | (2048 + dc) << 28 | 2048 << 40 | 2048 << 52

    first_block = 6 + 8 + 4
    second_row = first_block + 7 * 6
    rows = [(start, *points) for start, _, *points in struct.iter_unpack("<2I2Q", entry[32:])]
    assert rows == [
        (scan, point(0, 0), point(first_block + 3 * 6, 128)),
        (scan + second_row // 8, point(second_row % 8, 128), point(second_row % 8 + 4 * 6, 128)),
    ]


def test_index_writes_what_convert_would_and_leaves_the_records_alone(tmp_path):
    with_index = convert(tmp_path, photos(), name="with")
    records = convert(tmp_path, photos(), "--no-seek-index")
    before = records.read_bytes()
    assert not index_of(records).exists()
    assert "indexed 6 JPEGs" in run("index", records).stdout
    assert index_of(records).read_bytes() == index_of(with_index).read_bytes()
    assert records.read_bytes() == before
    assert "only record files" in failure("index", tmp_path / "set-in", status=2)


def zero_offsets(data):
    return data[:24] + bytes(16) + data[40:]


SPOILS = {
    "missing": (lambda data, other: None, "is missing"),
    "empty": (lambda data, other: b"", "cut off"),
    "cut off": (lambda data, other: data[:-100], "cut off or damaged"),
    "later version": (lambda data, other: data[:8] + b"\2" + data[9:], "has version 2"),
    "other rows": (lambda data, other: data[:16] + b"\5" + data[17:], "is stale"),
    "other pictures": (lambda data, other: other, "does not match the picture"),
    "changed point": (
        lambda data, other: data[:-1] + bytes([data[-1] ^ 1]),
        "row 5: the seek index does not",
    ),
    "lost offsets": (lambda data, other: zero_offsets(data), "does not match the picture"),
}


@pytest.mark.parametrize("spoil", SPOILS)
def test_a_bad_index_costs_one_warning_and_no_pixel(tmp_path, spoil):
    records = convert(tmp_path, photos())
    other = index_of(convert(tmp_path, photos(seed=9), name="other")).read_bytes()
    want = train_on(records).stdout
    change, words = SPOILS[spoil]
    spoilt = change(index_of(records).read_bytes(), other)
    index_of(records).unlink()
    if spoilt is not None:
        index_of(records).write_bytes(spoilt)

    result = train_on(records)
    assert result.stdout == want
    (warning,) = result.stderr.splitlines()
    assert words in warning and "headrace index" in warning
    assert words in run("verify", records).stderr
    assert train_on(records, "--no-seek-index").stderr == ""
    run("index", records)
    assert train_on(records).stderr == ""


def test_replacing_a_set_leaves_no_old_index(tmp_path):
    convert(tmp_path, photos(), "--shards", 3)
    neighbour = tmp_path / "set.mindrecord7.seek"
    neighbour.write_text("not an index")
    convert(tmp_path, photos(), "--force")
    assert sorted(path.name for path in tmp_path.glob("*.seek")) == ["set.mindrecord.seek", neighbour.name]
    convert(tmp_path, photos(), "--force", "--no-seek-index")
    assert list(tmp_path.glob("*.seek")) == [neighbour]


def test_a_file_that_has_the_name_of_the_index_is_not_overwritten_unasked(tmp_path):
    (tmp_path / "set.seek").write_text("notes")
    message = failure("convert", picture_folder(tmp_path / "in", photos(1)), tmp_path / "set")
    assert "set.seek: already exists" in message
    assert (tmp_path / "set.seek").read_text() == "notes"


@pytest.mark.parametrize("flags", [[], ["--shard", "1/3"], ["--no-seek-index"]])
def test_reading_ahead_on_a_cold_disk_changes_nothing(tmp_path, flags):
    turned = encode(scene(90, 140), "JPEG", quality=95, exif=with_orientation(6))
    records = convert(tmp_path, [*photos(), turned, encode(scene(50, 50))] * 12, "--shards", 2)
    crop = transforms("decode", {"op": "random_resized_crop", "size": 16})
    file = pipeline(tmp_path / "p.json", records, {"op": "shuffle"}, crop, {"op": "batch", "size": 7})
    warm = run("cat", file, "--epochs", 2, *flags).stdout
    for path in tmp_path.glob("set.mindrecord*"):
        with path.open() as stored:
            os.posix_fadvise(stored.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert run("cat", file, "--epochs", 2, *flags).stdout == warm


@pytest.mark.parametrize("size, quality", [(32, 75), (300, 5), (300, 75), (900, 95)])
def test_the_index_costs_at_most_a_twentieth(tmp_path, size, quality):
    files = [encode(scene(size, size, i), "JPEG", quality=quality) for i in range(8)]
    assert index_of(convert(tmp_path, files)).stat().st_size <= sum(map(len, files)) / 20


def test_every_real_photo_gets_an_entry_within_the_budget(tmp_path):
    folder = needs(DATA / "photos")
    run("convert", folder, tmp_path / "photos")
    index = tmp_path / "photos.seek"
    assert [len(entry) > 0 for entry in stored_entries(index)] == [True] * 400
    assert index.stat().st_size <= 44_214_774 / 20


def test_a_cut_off_jpeg_gets_no_entry_and_is_an_error_unless_accepted(tmp_path, monkeypatch):
    files = photos(3)
    files[1] = files[1][: len(files[1]) * 9 // 10]
    records = tmp_path / "set.mindrecord"
    assert "1 of 3 JPEGs cannot" in run("convert", picture_folder(tmp_path / "in", files), records).stderr
    assert [len(entry) > 0 for entry in stored_entries(index_of(records))] == [True, False, True]
    middle = {"op": "center_crop", "size": 32}  # far above the cut
    message = failure("cat", pipeline(tmp_path / "p.json", records, transforms("decode", middle)))
    assert 'set.mindrecord: row 1: column "image": decode: the JPEG is cut off' in message

    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    accepted = outputs(records, transforms({"op": "decode", "accept_damaged": True}))[1]
    assert_same([accepted], [np.asarray(Image.open(io.BytesIO(files[1])))])


@pytest.mark.parametrize(
    "signs, spare_bytes, is_clean",
    [("+-+-+-+-", 0, True), ("+-+-+-+-", 40, False), ("++--++--", 0, False)],
)
def test_a_scan_that_no_encoder_would_write_gets_no_entry(tmp_path, signs, spare_bytes, is_clean):
    """Each block moves the DC value by 1024, and two steps up leave its range between two seek points."""
    flat = encode(np.zeros((8, 64), np.uint8), "JPEG", quality=100)
    header = flat[: flat.index(b"\xff\xda") + 10]
    bits = "".join("111111110" + {"+": "10000000000", "-": "01111111111"}[sign] + "1010" for sign in signs)
    scan = int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")
    records = convert(tmp_path, [(header + scan + bytes(spare_bytes) + b"\xff\xd9").ljust(4000, b"\0")])
    assert [len(entry) > 0 for entry in stored_entries(index_of(records))] == [is_clean]
    assert train_on(records).stdout == train_on(records, "--no-seek-index").stdout


def with_orientation(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def upright(file):
    return ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB")


def test_repacking_keeps_the_pixels_and_gains_an_entry(tmp_path):
    options = {"progressive": True, "quality": 95, "exif": with_orientation(6)}
    colour = scene(200, 300)
    files = [
        encode(colour, "JPEG", **options),
        encode(colour[..., 0], "JPEG", **options),
        photos(1)[0],
        encode(colour),
    ]
    assert stored_files(convert(tmp_path, files, name="plain")) == files

    records = convert(tmp_path, files, "--repack")
    repacked = stored_files(records)
    assert repacked[2:] == files[2:]
    assert not any(Image.open(io.BytesIO(file)).info.get("progressive") for file in repacked)
    assert_same(
        [np.asarray(upright(file)) for file in repacked], [np.asarray(upright(file)) for file in files]
    )
    assert [len(entry) > 0 for entry in stored_entries(index_of(records))] == [True, True, True, False]


def test_max_side_shrinks_only_the_jpegs_that_are_larger(tmp_path):
    large = encode(scene(400, 600), "JPEG", quality=95, exif=with_orientation(8))
    files = [large, photos(1)[0], encode(scene(400, 600))]
    stored = stored_files(convert(tmp_path, files, "--max-side", 300, "--quality", 98))
    assert stored[1:] == files[1:]
    shrunk = np.asarray(upright(stored[0]), float)
    assert shrunk.shape == (300, 200, 3)
    assert np.abs(shrunk - np.asarray(upright(large).resize((200, 300), Image.BILINEAR))).mean() < 3
    assert (
        len(stored_files(convert(tmp_path, [large], "--max-side", 300, "--quality", 30, name="low"))[0])
        < len(stored[0]) / 2
    )


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:0"])
@pytest.mark.parametrize("shrink", [3, 5, 10, 20])
def test_the_reduced_idct_stays_close_and_applies_from_four_times(tmp_path, subsampling, shrink):
    picture = Image.fromarray(scene(90, 120)).resize((40 * shrink, 30 * shrink), Image.BICUBIC)
    file = encode(picture, "JPEG", quality=95, subsampling=subsampling)
    steps = [{"op": "resize", "size": [30, 40]}, {"op": "type_cast", "dtype": "float32"}]
    folder = picture_folder(tmp_path, [file])
    (full,) = outputs(folder, transforms("decode", *steps))
    (reduced,) = outputs(folder, transforms({"op": "decode", "reduced_idct": True}, *steps))
    assert (largest_difference(reduced, full) > 0) == (shrink >= 4)
    assert np.abs(reduced - np.asarray(upright(file).resize((40, 30), Image.BILINEAR))).mean() < 1.5
