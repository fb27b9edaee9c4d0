"""The limits of records, pictures, sound, arrays, folders, states and pipeline files."""

import json
import os
import sqlite3
import struct
import zlib
from contextlib import closing

import numpy as np
import pytest
from command import failure, lines, pipeline, run, transforms
from limits import refusal, with_limits
from PIL import Image
from samples import encode, noise, picture_folder, write_files
from sounds import clip_folder, on_audio, wav

SIDE = 16385  # the smallest square past the default
GIB = 1 << 30
PICTURE = noise(6, 10, 3)

large = pytest.mark.skipif(not os.environ.get("HEADRACE_LARGE_VALUES"), reason="it takes gigabytes")


def sparse(path, start, size):
    path.write_bytes(start)
    os.truncate(path, size)
    return path


def assert_stops_just_past(limit, amount, *args):
    """Returns what the command prints when the limit is just high enough."""
    refusal(limit, *args, **{limit: amount - 1})
    return lines(*args, env=with_limits(**{limit: amount}))


def decoding(folder, file, *ops):
    return pipeline(folder / "p.json", picture_folder(folder / "in", [file]), transforms("decode", *ops))


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def claiming_to_be_huge(format, **options):
    file = bytearray(encode(PICTURE, format, **options))
    if format == "PNG":
        file[8:33] = png_chunk(b"IHDR", struct.pack(">II", SIDE, SIDE) + file[24:29])
    elif format == "BMP":
        struct.pack_into("<II", file, 18, SIDE, SIDE)
    elif format == "GIF":
        struct.pack_into("<HH", file, 6, SIDE, SIDE)
    elif format == "WEBP":
        file[24:30] = (SIDE - 1).to_bytes(3, "little") * 2
    else:
        struct.pack_into(">HH", file, file.index(struct.pack(">BHH", 8, 6, 10)) + 1, SIDE, SIDE)
    return bytes(file)


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("PNG", {}),
        ("BMP", {}),
        ("GIF", {}),
        ("WEBP", {"save_all": True, "append_images": [Image.new("RGB", (10, 6))]}),
        ("JPEG", {}),
        ("JPEG", {"progressive": True}),
    ],
)
def test_every_decoder_limits_pixels(tmp_path, format, options):
    message = refusal("pixels", "cat", decoding(tmp_path, claiming_to_be_huge(format, **options)))
    assert "0000.png: row 0: " in message
    assert f"{SIDE} x {SIDE} pixels" in message
    [row] = assert_stops_just_past(
        "pixels", 60, "cat", decoding(tmp_path, encode(PICTURE, format, **options))
    )
    assert row["image"]["shape"] == [6, 10, 3]


@pytest.mark.parametrize(
    ("op", "height", "width"),
    [
        ({"op": "resize", "size": 12}, 12, 20),
        ({"op": "resize", "size": [12, 12], "interpolation": "bicubic"}, 12, 12),
        ({"op": "pad", "padding": 1}, 8, 12),
        ({"op": "center_crop", "size": 11}, 11, 11),
        ({"op": "random_crop", "size": 11, "pad_if_needed": True}, 11, 11),
        ({"op": "random_resized_crop", "size": 9}, 9, 9),
        ({"op": "rotate", "degrees": 45, "expand": True}, 12, 12),
    ],
)
def test_a_transform_makes_no_picture_past_the_limit(tmp_path, op, height, width):
    file = decoding(tmp_path, PICTURE, op)
    is_seen_in_planning = op["op"].endswith("crop") or "interpolation" in op
    past = run(
        "cat", file, env=with_limits(pixels=height * width - 1), status=2 if is_seen_in_planning else 1
    )
    assert f"{width} x {height} pixels; the limit is" in past.stderr
    assert lines("cat", file, env=with_limits(pixels=height * width))[0]["image"]["shape"] == [
        height,
        width,
        3,
    ]


def test_a_sliver_is_not_resized_to_gigabytes(tmp_path):
    file = decoding(tmp_path, noise(1, 500, 3), {"op": "resize", "size": 1000})
    assert "500000 x 1000 pixels" in refusal("pixels", "cat", file)


@large
def test_a_picture_of_more_than_two_gigabytes_is_right_to_its_last_pixel(tmp_path):
    side = 28000
    picture = Image.new("P", (side, side))
    picture.putpalette([0, 0, 0, 10, 20, 30])
    picture.paste(1, (side - 8, side - 8, side, side))
    corner = {"op": "crop", "coordinates": [0, 0], "size": 8}
    file = decoding(tmp_path, encode(picture), "invert", {"op": "rotate", "degrees": 180}, corner)
    refusal("pixels", "cat", file)
    [row] = lines("cat", file, env=with_limits(pixels="1G", row_bytes="4G"))
    assert row["image"]["crc32"] == f"{zlib.crc32(bytes([245, 235, 225] * 64)):08x}"


def test_the_texts_of_a_png_are_not_unpacked(tmp_path):
    """They would be 700 MB. The second picture is there for the cost to be measured."""
    file = encode(PICTURE)
    texts = png_chunk(b"zTXt", b"a\0\0" + zlib.compress(b"a" * 7_000_000)) * 100
    folder = picture_folder(tmp_path, [file[:33] + texts + file[33:], claiming_to_be_huge("PNG")])
    assert "row 1" in refusal("pixels", "cat", pipeline(tmp_path / "p.json", folder, transforms("decode")))


@pytest.mark.parametrize("name", ["cat/1.png", "1.wav"])
def test_a_file_that_is_one_row_is_limited(tmp_path, name):
    content = wav(np.zeros(8, np.int16))
    write_files(tmp_path, {name: content})
    assert assert_stops_just_past("row_bytes", len(content), "cat", tmp_path)[0]["file_name"] == name
    sparse(tmp_path / name, content, 5 * GIB)
    assert name in refusal("row_bytes", "cat", tmp_path)


def test_a_decoded_sound_is_limited(tmp_path):
    clips = clip_folder(tmp_path / "in", [np.zeros((2, 100), np.int16)])
    file = pipeline(tmp_path / "p.json", clips, on_audio())
    assert assert_stops_just_past("row_bytes", 800, "cat", file)[0]["audio"]["shape"] == [2, 100]
    # The header of a FLAC file: 44.1 kHz, two channels, 16 bits and 2^32 frames.
    about = struct.pack(">HH6xQ16x", 4096, 4096, 44100 << 44 | 1 << 41 | 15 << 36 | 1 << 32)
    clip_folder(clips, [b"fLaC\x80\0\0\x22" + about + bytes(64)])
    assert "float32 [2, 4294967296]" in refusal("row_bytes", "cat", file)


def test_a_low_sample_rate_is_not_resampled_to_gigabytes(tmp_path):
    clips = clip_folder(tmp_path / "in", [wav(np.zeros(100_000, np.int16), rate=1)])
    file = pipeline(tmp_path / "p.json", clips, on_audio(decode={"op": "decode_audio", "sample_rate": 16000}))
    assert "float32 [1, 1600000000]" in refusal("row_bytes", "cat", file)


def test_a_row_of_an_array_is_limited(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.zeros((2, 5), np.int32))
    assert len(assert_stops_just_past("row_bytes", 20, "cat", path)) == 2
    np.lib.format.open_memmap(path, "w+", np.uint8, (1, 5 * GIB))
    assert "a.npy" in refusal("row_bytes", "cat", path)


def test_the_axes_of_an_empty_picture_are_limited_too(tmp_path):
    images, labels = struct.pack(">4I", 0x803, 0, 2**32 - 1, 2**32 - 1), struct.pack(">2I", 0x801, 0)
    write_files(tmp_path, {"train-images-idx3-ubyte": images, "train-labels-idx1-ubyte": labels})
    assert 'mnist: column "image"' in refusal("row_bytes", "cat", tmp_path)


@pytest.mark.parametrize(
    "stage",
    [
        transforms({"op": "pad_end", "pad_shape": 100}, column="x"),
        transforms({"op": "random_apply", "transforms": [{"op": "pad_end", "pad_shape": 100}]}, column="x"),
        {"op": "padded_batch", "size": 1, "columns": "x", "pad_shape": 100},
        {"op": "pack", "length": 100},
    ],
)
def test_a_step_makes_no_value_past_the_limit(tmp_path, stage):
    file = pipeline(tmp_path / "p.json", {"op": "random", "total_rows": 1, "columns": "x:int64:2"}, stage)
    past = run("cat", file, env=with_limits(row_bytes=799), status=2 if stage["op"] == "map" else 1)
    assert "int64 [100] has too many bytes" in past.stderr
    assert len(lines("cat", file, env=with_limits(row_bytes=800))) == 1


def records(folder, header_edits=(), blob_bytes=100, fields=0):
    """A shard of one row, whose blob is zeros."""
    page = max(blob_bytes + 8, 1 << 15)
    alike = {"page_type_id": 0, "row_group_ids": [{"id": 0, "offset": 0}], "start_row_id": 0, "end_row_id": 1}
    values = b"".join(b"\xa7f%06d\1" % i for i in range(fields))
    raw = b"\xdf" + struct.pack(">I", fields) + values
    page = max(page, len(raw) + 8)
    schema = {"data": {"type": "bytes"}} | {f"f{i:06}": {"type": "int32"} for i in range(fields)}
    header = {
        "header_size": 1 << 27,
        "page_size": page,
        "page": [
            {"page_id": 0, "page_type": "RAW_DATA", "page_size": len(raw) + 8, **alike},
            {"page_id": 1, "page_type": "BLOB_DATA", "page_size": blob_bytes + 8, **alike},
        ],
        "schema": [{"blob_fields": ["data"], "schema": schema}],
        "shard_addresses": ["a.mindrecord"],
        "shard_id": 0,
        "version": "3.0",
        **dict(header_edits),
    }
    text = json.dumps(header).encode()
    path = folder / "a.mindrecord"
    with path.open("wb") as file:
        for place, size, content in (
            (0, len(text), text),
            (1 << 27, len(raw), raw),
            ((1 << 27) + page, blob_bytes, b""),
        ):
            file.seek(place)
            file.write(struct.pack("<Q", size) + content)
        file.truncate(file.tell() + blob_bytes)
    return path


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def test_a_record_is_limited(tmp_path):
    assert assert_stops_just_past("row_bytes", 100, "cat", records(tmp_path))[0]["data"]["shape"] == [100]
    assert "a.mindrecord: row 0: " in refusal("row_bytes", "cat", records(tmp_path, blob_bytes=3 * GIB))


def test_the_fields_of_records_are_limited(tmp_path):
    path = records(tmp_path, fields=65536)
    assert "65537 columns" in refusal("columns", "cat", path)
    assert len(lines("cat", path, env=with_limits(columns=65537))[0]) == 65537


def test_the_fields_of_a_large_header_are_counted_before_it_is_parsed(tmp_path):
    fields = {f"f{i:07}": {"type": "int32"} for i in range(2_000_000)}
    path = records(tmp_path, {"schema": [{"blob_fields": [], "schema": fields}]})
    assert "a.mindrecord: there are 2000000 columns" in refusal("columns", "cat", path)


def test_the_header_of_records_is_limited(tmp_path):
    path = records(tmp_path)
    with path.open("rb") as file:
        [length] = struct.unpack("<Q", file.read(8))
    assert len(assert_stops_just_past("settings_bytes", length, "cat", path)) == 1
    with path.open("r+b") as file:
        file.write(struct.pack("<Q", 100 << 20))
    assert "a.mindrecord: the header has" in refusal("settings_bytes", "cat", path)
    path = records(tmp_path, {"statistics": nested(64)})
    assert "a.mindrecord: the JSON is nested" in refusal("nesting", "cat", path)
    assert len(lines("cat", path, env=with_limits(nesting=65))) == 1


def test_the_shards_of_a_set_are_limited(tmp_path):
    path = tmp_path / "a.mindrecord"
    run("convert", pipeline(tmp_path / "p.json", {"op": "range", "count": 3}), path, "--shards", 3)
    assert len(assert_stops_just_past("files", 3, "cat", f"{path}0")) == 3


def test_an_index_computes_nothing_large(tmp_path):
    path = tmp_path / "a.mindrecord"
    run("convert", pipeline(tmp_path / "p.json", {"op": "range", "count": 3}), path)
    with closing(sqlite3.connect(f"{path}.db")) as index:
        index.executescript(
            "DROP TABLE SHARD_NAME; CREATE TABLE SHARD_NAME(N); INSERT INTO SHARD_NAME VALUES(400000000);"
            "ALTER TABLE SHARD_NAME ADD NAME AS (hex(zeroblob(N)))"
        )
    assert "not a MindRecord index: string or blob too big" in failure("verify", path)


def test_a_value_past_the_limit_is_not_taken_from_the_cache(tmp_path):
    """Only the cached value is large."""
    picture = picture_folder(tmp_path / "in", [np.zeros((100, 100, 3), np.uint8)])
    file = pipeline(tmp_path / "p.json", picture, transforms("decode"), {"op": "cache", "path": "cache"})
    assert not run("cat", file).stderr
    past = run("cat", file, env=with_limits(row_bytes=29999), status=1)
    assert "not a zstd frame of a possible size" in past.stderr
    assert not run("cat", file, env=with_limits(row_bytes=30000)).stderr


def test_the_files_of_a_folder_are_limited(tmp_path):
    assert len(assert_stops_just_past("files", 3, "cat", picture_folder(tmp_path / "a", [PICTURE] * 3))) == 3
    assert (
        len(assert_stops_just_past("files", 3, "cat", clip_folder(tmp_path / "b", [np.zeros(1, "f")] * 3)))
        == 3
    )


def test_the_depth_of_folders_is_limited(tmp_path):
    write_files(tmp_path, {"a/" * 65 + "1.png": b"x"})
    assert "nested too deeply" in refusal("nesting", "cat", tmp_path)
    assert len(lines("cat", tmp_path, env=with_limits(nesting=65))) == 1


def doubling_links(folder, levels):
    """Its one picture is reached in 2 ** levels ways."""
    write_files(folder, {f"{levels}/1.png": b"x"})
    for level in range(levels):
        (folder / str(level) / "all").mkdir(parents=True)
        for name in "ab":
            (folder / str(level) / "all" / name).symlink_to(f"../../{level + 1}")
    return {"op": "image_folder", "path": str(folder / "0")}


def test_links_do_not_multiply_a_folder_without_end(tmp_path):
    file = pipeline(tmp_path / "p.json", doubling_links(tmp_path / "many", 30))
    assert "too many links lead to this folder" in refusal("expansion", "cat", file)
    file = pipeline(tmp_path / "p.json", doubling_links(tmp_path / "few", 3))
    assert len(assert_stops_just_past("expansion", 8, "cat", file)) == 8


def test_the_lists_of_sound_data_sets_are_limited(tmp_path):
    clip = wav(np.zeros(8, np.int16))
    speech = write_files(tmp_path / "lj", {"metadata.csv": b"a|text\n", "wavs/a.wav": clip})
    lists = {"validation_list.txt": b"no/a.wav", "testing_list.txt": b""}
    commands = write_files(tmp_path / "commands", {"yes/a_nohash_0.wav": clip, **lists})
    for path in speech / "metadata.csv", commands / "validation_list.txt":
        assert len(assert_stops_just_past("list_bytes", path.stat().st_size, "cat", path.parent)) == 1
        assert path.name in refusal("list_bytes", "cat", sparse(path, path.read_bytes(), 9 * GIB).parent)


def test_a_pipeline_file_is_limited(tmp_path):
    file = pipeline(tmp_path / "p.json", {"op": "range", "count": 1})
    assert assert_stops_just_past("settings_bytes", file.stat().st_size, "cat", file) == [{"index": 0}]
    assert "p.json" in refusal("settings_bytes", "cat", sparse(file, file.read_bytes(), GIB))


@pytest.mark.parametrize("depth", [30, 250])
def test_the_depth_of_transforms_is_limited(tmp_path, depth):
    op = {"op": "type_cast", "dtype": "int64"}
    for _ in range(depth):
        op = {"op": "random_apply", "prob": 1, "transforms": [op]}
    file = pipeline(tmp_path / "p.json", {"op": "range", "count": 1}, transforms(op, column="index"))
    assert "p.json: the JSON is nested too deeply" in refusal("nesting", "cat", file)
    assert assert_stops_just_past("nesting", 5 + 2 * depth, "cat", file) == [{"index": 0}]


def test_brackets_in_a_string_are_not_nesting(tmp_path):
    name = '\\"' + "[" * 100
    renaming = {"op": "rename", "input_columns": "index", "output_columns": name}
    assert lines("cat", pipeline(tmp_path / "p.json", {"op": "range", "count": 1}, renaming)) == [{name: 0}]


def test_a_state_is_limited(tmp_path):
    file, state = pipeline(tmp_path / "p.json", {"op": "range", "count": 2}), tmp_path / "state"
    run("cat", file, "--limit", 1, "--save-state", state)
    resuming = "cat", file, "--resume", state
    assert assert_stops_just_past("list_bytes", state.stat().st_size, *resuming) == [{"index": 1}]
    sparse(state, b"{", 9 * GIB)
    refusal("list_bytes", *resuming)
    state.write_text("[" * 1_000_000)
    refusal("nesting", *resuming)
