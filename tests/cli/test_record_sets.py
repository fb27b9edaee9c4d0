"""MindRecord's checksums, selecting rows by a field, and appending."""

import json
import shutil
import sqlite3
import struct

import pytest
from command import failure, lines, pipeline, run, transforms
from samples import encode, mnist_folder, noise, scene, write_files

CROP = transforms("decode", {"op": "center_crop", "size": 32})


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Twelve JPEGs, large enough for seek entries, in the classes a, b and c."""
    files = {f"{'abc'[i // 4]}/{i:02}.jpg": encode(scene(300, 320, i), "JPEG", quality=95) for i in range(12)}
    return write_files(tmp_path_factory.mktemp("photos"), files)


def convert(source, out, *flags, stages=()):
    file = pipeline(out.parent.parent / f"{out.parent.name}.json", source, *stages)
    run("convert", file, out, *flags)
    return out


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def header_of(data):
    return json.loads(data[8 : 8 + struct.unpack_from("<Q", data)[0]])


def change(file, old, new):
    data = file.read_bytes()
    assert data.count(old) == 1
    file.write_bytes(data.replace(old, new))


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


IMAGES = noise(9, 4, 4)


@pytest.fixture
def digits_folder(tmp_path):
    return mnist_folder(tmp_path / "mnist", IMAGES)


@pytest.fixture
def digits(digits_folder, tmp_path):
    return convert(digits_folder, tmp_path / "set" / "x.mindrecord")


def test_checksums_lie_where_the_header_says(digits):
    data = digits.read_bytes()
    want = [crc32c(b"\x81\xa5label" + bytes([row]) + IMAGES[row].tobytes()) for row in range(9)]
    assert data[header_of(data)["headrace"]["checksums_at"] :] == struct.pack("<9I", *want)
    digits.write_bytes(data[:-1])
    assert "cut off" in failure("verify", digits)


def test_verify_names_every_changed_row(digits):
    change(digits, IMAGES[2].tobytes(), bytes(16))
    change(digits, b"\xa5label\x07", b"\xa5label\x03")
    assert len(lines("cat", digits)) == 9
    result = run("verify", digits, status=1)
    for row in (2, 7):
        assert f"x.mindrecord: row {row}: the row has changed" in result.stdout + result.stderr
    assert "2 of 9 rows are bad" in result.stderr


def test_a_set_without_checksums_verifies_and_gains_them_by_an_append(digits, tmp_path):
    data = digits.read_bytes()
    at = header_of(data)["headrace"]["checksums_at"]
    key = b',"checksums_at":%d' % at
    digits.write_bytes(data[:at].replace(key, b" " * len(key)))
    run("verify", digits)
    run("convert", tmp_path / "mnist", digits, "--append")
    assert lines("cat", digits) == 2 * lines("cat", tmp_path / "mnist")
    assert "checksums_at" in header_of(digits.read_bytes())["headrace"]


def test_many_checksums(tmp_path):
    repeat = {"op": "repeat", "count": 4000}
    out = convert(
        mnist_folder(tmp_path / "mnist", IMAGES), tmp_path / "set" / "x.mindrecord", stages=[repeat]
    )
    run("verify", out)


def selection(records, *stages, **params):
    source = {"op": "mindrecord", "path": str(records), **params}
    return pipeline(records.parent.parent / "selection.json", source, *stages)


@pytest.fixture
def records(photos, tmp_path):
    return convert(photos, tmp_path / "set" / "x.mindrecord", "--shards", 5)


def test_selection_keeps_the_order_and_the_seek_index(photos, records, tmp_path):
    want = [row for row in lines("cat", pipeline(tmp_path / "p.json", photos, CROP)) if row["label"] != 1]
    file = selection(records, CROP, field="label", values=[2, 0, 7])
    assert lines("cat", file) == want
    assert run("cat", file).stderr == ""
    run("verify", file)
    assert "for a whole set" in failure("index", file, status=2)
    (records.parent / "x.mindrecord4.seek").unlink()
    assert "x.mindrecord4.seek: the seek index is missing" in run("cat", file).stderr

    named = selection(records, field="file_name", texts=["c/09.jpg", "a/01.jpg", "a/01"])
    assert [row["file_name"] for row in lines("cat", named)] == ["a/01.jpg", "c/09.jpg"]
    assert "no row has such" in run("cat", selection(records, field="label", values=9)).stderr


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("UPDATE INDEXES SET label_0 = 1", "disagrees with the pages"),
        ("UPDATE INDEXES SET label_0 = 0", "disagrees with the pages"),
        ("DELETE FROM INDEXES WHERE ROW_ID = 1", "disagrees with the pages"),
        ("DROP TABLE INDEXES", "does not give that field"),
    ],
)
def test_a_wrong_index_selects_no_wrong_rows(records, sql, words):
    for index in records.parent.glob("*.db"):
        database = sqlite3.connect(index, isolation_level=None)
        database.execute(sql)
        database.close()
    file = selection(records, field="label", values=1)
    assert [row["file_name"] for row in lines("cat", file)] == [f"b/{i:02}.jpg" for i in range(4, 8)]
    assert words in run("cat", file).stderr


def test_a_state_is_not_taken_for_another_selection(records, tmp_path):
    run("cat", selection(records, field="label", values=0), "--limit", 1, "--save-state", tmp_path / "state")
    assert len(lines("cat", selection(records, field="label", values=0), "--resume", tmp_path / "state")) == 3
    other = selection(records, field="label", values=1)
    assert "state" in failure("cat", other, "--resume", tmp_path / "state", status=2)


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"values": 1}, 'need a "field"'),
        ({"field": "label", "texts": "a"}, 'give what to keep as "values"'),
        ({"field": "image", "values": 1}, "only an integer, bool or string scalar"),
        ({"field": "lable", "values": 1}, '"label"'),
    ],
)
def test_wrong_selections(records, params, words):
    assert words in failure("cat", selection(records, **params), status=2)


FIRST, REST = [{"op": "take", "count": 7}], [{"op": "skip", "count": 7}]


@pytest.mark.parametrize(("shards", "flags"), [(1, []), (3, []), (3, ["--no-seek-index"])])
def test_appending_gives_the_files_of_one_conversion(photos, tmp_path, shards, flags):
    layout = ["--shards", shards, "--index-fields", "label"]
    whole = convert(photos, tmp_path / "whole" / "x.mindrecord", *layout)
    grown = convert(photos, tmp_path / "grown" / "x.mindrecord", *layout, *flags, stages=FIRST)
    convert(photos, grown, "--append", stages=REST)
    assert lines("cat", grown) == lines("cat", photos)
    assert contents(grown.parent) == contents(whole.parent)
    assert len(list(grown.parent.glob("*.seek"))) == shards


def test_what_cannot_be_appended_changes_nothing(photos, records, digits_folder):
    before = contents(records.parent)
    renamed = shutil.copytree(photos, records.parent.parent / "renamed")
    (renamed / "c").rename(renamed / "d")
    assert 'class 2 is "d", not "c"' in failure("convert", renamed, records, "--append")
    assert "columns" in failure("convert", digits_folder, records, "--append")
    assert "which is 5" in failure("convert", photos, records, "--append", "--shards", 2, status=2)
    assert "give one" in failure("convert", photos, records, "--append", "--force", status=2)
    assert "without the number" in failure("convert", photos, f"{records}0", "--append", status=2)
    assert "y.mindrecord" in failure("convert", photos, records.parent / "y.mindrecord", "--append")
    assert contents(records.parent) == before


def test_appending_does_not_hide_damage(digits, tmp_path):
    change(digits, IMAGES[2].tobytes(), bytes(16))
    assert "row 2: the row has changed" in failure("convert", tmp_path / "mnist", digits, "--append")


def test_missing_text_does_not_discredit_the_index(tmp_path):
    (tmp_path / "t.csv").write_text("id,kind\n1,\n2,a\n3,\ufffd\n")
    run("convert", tmp_path / "t.csv", tmp_path / "t.mindrecord")
    source = {"path": "t.mindrecord", "field": "kind", "texts": ["a", "\ufffd"]}
    result = run("cat", pipeline(tmp_path / "p.json", source))
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == [2, 3]
    assert not result.stderr


def test_a_split_is_not_found_within_another_word(tmp_path):
    convert({"op": "range", "count": 1}, tmp_path / "sets/train_latest.mindrecord")
    assert "there is no test.mindrecord" in failure("cat", tmp_path / "sets", "--usage", "test")
    convert({"op": "range", "count": 2}, tmp_path / "sets/my_testset.mindrecord")
    assert len(lines("cat", tmp_path / "sets", "--usage", "test")) == 2


def test_numbered_files_past_the_limit_are_not_dropped(tmp_path):
    one = convert({"op": "range", "count": 1}, tmp_path / "sets/one")
    for number in range(1001):
        (one.parent / f"x{number}").hardlink_to(one)
    assert "x1000 is there too" in failure("cat", one.parent / "x")
