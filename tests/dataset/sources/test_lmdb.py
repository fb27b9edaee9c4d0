import os
import random

import numpy as np
import pytest
from command import DATA, failure, lines, needs, pipeline, transforms
from containers import field, lmdb, rows_of, skipping
from samples import digest, encode, noise, outputs, scene


def datum(planes, label):
    sizes = b"".join(field(1 + axis, length) for axis, length in enumerate(planes.shape))
    if planes.dtype == np.uint8:
        return sizes + field(4, planes.tobytes()) + field(5, label)
    return sizes + field(5, label) + b"".join(field(6, float(value)) for value in planes.flat)


def test_raw_pixels_are_bgr_planes(tmp_path):
    planes = noise(3, 4, 5)
    folder = lmdb(tmp_path / "train", {b"k": datum(planes, -2)})
    interleaved = planes.transpose(1, 2, 0)
    assert lines("cat", folder) == [{"image": digest(interleaved[..., ::-1]), "label": -2, "key": "k"}]
    assert rows_of(tmp_path, folder / "data.mdb", pixels="hwc")[0]["image"] == digest(interleaved)
    assert rows_of(tmp_path, folder, pixels="stored")[0]["image"] == digest(planes)
    assert rows_of(tmp_path, folder, values="plain") == [{"value": digest(datum(planes, -2)), "key": "k"}]


def test_float_pixels(tmp_path):
    planes = noise(3, 2, 4).astype(np.float32) / 8
    folder = lmdb(tmp_path / "train", {b"k": datum(planes, 1)})
    assert lines("cat", folder)[0]["image"] == digest(planes.transpose(1, 2, 0))


@pytest.mark.parametrize("wrap", [bytes, lambda png: field(4, png) + field(5, 3) + field(7, 1)])
def test_encoded_pictures_go_to_decode(tmp_path, wrap):
    pixels = scene(50, 60)
    folder = lmdb(tmp_path / "train", {b"k": wrap(encode(pixels))})
    assert lines("cat", pipeline(tmp_path / "p.json", folder, transforms("decode")))[0]["image"] == digest(
        pixels
    )


def test_a_deep_tree_of_several_commits_reads_in_order_of_keys(tmp_path):
    draw = random.Random(1)
    commits = [
        {b"%0300d" % draw.randrange(900): draw.randbytes(draw.choice([0, 9, 1700, 9000])) for _ in range(400)}
        for _ in range(3)
    ]
    entries = commits[0] | commits[1] | commits[2]
    want = [{"value": digest(entries[key]), "key": key.decode()} for key in sorted(entries)]
    assert lines("cat", lmdb(tmp_path / "db", *commits)) == want


def test_one_folder_opens_twice_and_nothing_is_written(tmp_path):
    folder = lmdb(tmp_path / "db", {b"a": b"1"})
    folder.chmod(0o555)
    twice = {"op": "concat", "inputs": [{"source": {"path": "db"}}] * 2}
    assert [row["key"] for row in lines("cat", pipeline(tmp_path / "p.json", twice))] == ["a", "a"]
    assert os.listdir(folder) == ["data.mdb"]
    folder.chmod(0o755)


def test_a_named_database(tmp_path):
    folder = lmdb(tmp_path / "db", {b"a": b"1"}, database=b"frames")
    assert '"frames" is a database of its own; choose one with "database"' in failure("cat", folder)
    assert rows_of(tmp_path, folder, database="frames") == [{"value": digest(b"1"), "key": "a"}]


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        (b"380", "not a Caffe Datum"),
        (field(1, 3) + field(2, 1) + field(3, 1) + field(4, b"ab"), "the Datum has 2 bytes"),
        (field(4, b"ab") + field(7, 1), 'column "image" is uint8 [2, 2, 1], but the value is bytes'),
    ],
)
def test_an_odd_value_is_one_bad_row(tmp_path, odd, words):
    entries = {b"%d" % i: datum(noise(1, 2, 2), i) for i in range(1, 5)}
    printed, warnings = skipping(tmp_path, lmdb(tmp_path / "db", {b"0": odd, **entries}))
    assert len(printed) == 4
    assert f"data.mdb: row 0: {words}" in warnings


def test_a_cut_off_or_overwritten_page_is_an_error(tmp_path):
    file = lmdb(tmp_path / "db", {b"%d" % i: bytes(1500 * (i % 3)) for i in range(9)}) / "data.mdb"
    whole, page = file.read_bytes(), os.sysconf("SC_PAGESIZE")
    for at in range(0, len(whole), page):
        for damaged in (whole[: at + 100], whole[:at] + b"\xff" * page + whole[at + page :]):
            file.write_bytes(damaged)
            assert "data.mdb: " in failure("cat", file.parent)


def test_the_real_set():
    folder = needs(DATA / "lmdb")
    expected = [line.split("\t") for line in (folder / "expected.tsv").read_text().splitlines()[1:]]
    rows = lines("cat", folder / "coiss")
    assert [[row["key"], str(row["label"])] for row in rows] == [line[:2] for line in expected]
    for pixels, line in zip(outputs(folder / "coiss"), expected, strict=True):
        assert [str(pixels.sum()), digest(pixels[..., ::-1].transpose(2, 0, 1))["crc32"]] == line[2:]
