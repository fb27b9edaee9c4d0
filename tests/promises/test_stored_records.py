"""Record sets with their seek index, and the other containers that `convert` writes."""

import json
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
from command import failure, lines, pipeline, run, transforms
from containers import framed
from samples import digest, largest_difference, outputs
from stored import CLASSES, COLUMNS, RECORDS, ROWS, copy_of, patch, picture, row


def printed(number):
    return {
        name: digest(value) if isinstance(value, np.ndarray) else value for name, value in row(number).items()
    }


def assert_whole(path):
    (report,) = lines("inspect", path, "--json")
    columns = [(column["name"], (column["dtype"], column["shape"])) for column in report["columns"]]
    assert (report["classes"], columns[: len(COLUMNS)]) == (CLASSES, list(COLUMNS.items()))
    result = run("cat", path)
    got = [json.loads(line) for line in result.stdout.splitlines()]
    assert [{name: line[name] for name in COLUMNS} for line in got] == [printed(n) for n in range(ROWS)]
    assert result.stderr == ""
    return got


@pytest.fixture
def records(tmp_path):
    return copy_of("records_1", tmp_path) / RECORDS.name


def part(records, ending):
    return records.with_name(records.name + ending)


def test_a_record_set(records):
    for line in assert_whole(records):
        assert int(line["photo"]["crc32"], 16) == line["photo_crc"]
    result = run("verify", records)
    assert (result.stdout, result.stderr) == (f"{ROWS} rows, all good\n", "")


def test_its_checksums_are_used(records):
    patch(part(records, "1"), "wörd 2".encode(), "wörd 7".encode())
    assert "checksum" in run("verify", records, status=1).stdout


def test_its_indexes_are_used(records):
    with closing(sqlite3.connect(part(records, "1.db"))) as index, index:
        index.execute("DELETE FROM INDEXES WHERE ROW_ID = 1")
    assert "set.mindrecord1.db" in run("verify", records, status=1).stderr


def test_rows_can_be_appended_to_it(records):
    run("convert", RECORDS, records, "--append")
    assert [line["large"] for line in lines("cat", records)] == [row(n)["large"] for n in range(ROWS)] * 2


def set_id_of(rows):
    """Each row is its raw record and its blob record."""
    multiplier, total = 0x9E3779B97F4A7C15, 0
    for records in rows:
        of_row = 1
        for record in records:
            whole = len(record) // 8 * 8
            for word in [len(record), *struct.unpack(f"<{whole // 8}Q", record[:whole]), *record[whole:]]:
                of_row = (of_row ^ word) * multiplier % 2**64
                of_row ^= of_row >> 32
        total = (total * multiplier + of_row) % 2**64
    return f"{total:016x}"


def test_the_same_rows_get_the_same_set_id_again(tmp_path):
    """States and checkpoints know a set by it, so a change would part them from sets that are made again."""
    (tmp_path / "rows.txt").write_text("a\na longer row\n")
    run("convert", tmp_path / "rows.txt", tmp_path / "set.mindrecord")
    message_packs = [b"\x81\xa4text\xa1a", b"\x81\xa4text\xaca longer row"]
    want = set_id_of((raw, bytes(4)) for raw in message_packs)  # the blob of a row without one
    assert f'"set_id":"{want}"'.encode() in (tmp_path / "set.mindrecord").read_bytes()


def test_a_record_set_of_a_later_version(records):
    for shard in "01":
        patch(part(records, shard), b'"version":1', b'"version":2')
    assert 'needs a later Headrace: its "headrace" key has version 2' in failure("cat", records)


CROP = transforms("decode", {"op": "center_crop", "size": 16}, column="photo")


def warnings_of_cropping(records):
    for number, got in enumerate(outputs(records, CROP, column="photo")):
        assert largest_difference(got[..., 0], picture(number)[8:24, 40:56]) <= 2
    return run("cat", pipeline(records.parent / "p.json", records, CROP)).stderr


def test_the_seek_index_is_used(records):
    assert warnings_of_cropping(records) == ""
    contents = bytearray(part(records, "0.seek").read_bytes())
    contents[-1] ^= 1
    part(records, "0.seek").write_bytes(contents)
    assert "seek index" in warnings_of_cropping(records)


def test_a_seek_index_of_a_later_version_is_passed_over(records):
    patch(part(records, "0.seek"), b"HRSEEK\r\n\1", b"HRSEEK\r\n\2")
    assert "the seek index has version 2" in warnings_of_cropping(records)


@pytest.mark.parametrize("name", ["set.tfrecord", "set.tar", "set.lmdb"])
def test_a_container_with_a_schema(tmp_path, name):
    path = copy_of("schema_1", tmp_path) / name
    assert_whole(path)

    file = path / "data.mdb" if path.is_dir() else path
    patch(file, b'{"headrace":1,', b'{"headrace":2,')
    if name == "set.tfrecord":
        contents = file.read_bytes()
        (size,) = struct.unpack_from("<Q", contents)
        file.write_bytes(framed(contents[12 : 12 + size]) + contents[16 + size :])
    assert "needs a later Headrace: its schema has version 2" in failure("cat", path)
