"""Rows that lie beyond 4 GiB in a file. What has to read or write all of it needs HEADRACE_FAULTS=all."""

import json
import os
import shutil
import struct
import tarfile

import numpy as np
import pytest
from command import lines, pipeline, run, transforms
from containers import example, framed
from faults import IS_EXHAUSTIVE
from samples import digest, encode, noise, scene, write_files

LIMIT, MIB = 1 << 32, 1 << 20
FILLERS = LIMIT // MIB + 1  # of about a MiB each

slow = pytest.mark.skipif(not IS_EXHAUSTIVE, reason="it takes 4 GiB of reading; set HEADRACE_FAULTS=all")


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def after(skipped, source, *stages):
    """The rows after the first `skipped`."""
    path = source.with_name("p.json")
    assert source.stat().st_size > LIMIT
    return lines("cat", pipeline(path, source, {"op": "skip", "count": skipped}, *stages))


def test_tokens(folder):
    tokens = np.arange(1024, dtype="<u2")
    with (folder / "a.u16").open("wb") as file:
        file.seek(2 * LIMIT)  # so that the number of tokens passes 32 bits too
        file.write(tokens.tobytes())
    assert after(LIMIT // 1024, folder / "a.u16") == [{"tokens": digest(tokens)}]


def test_npy(folder):
    array = np.lib.format.open_memmap(folder / "a.npy", "w+", np.uint8, (LIMIT + 2,))
    array[-2:] = 7, 9
    del array
    assert after(LIMIT, folder / "a.npy") == [{"data": 7}, {"data": 9}]


def test_tar(folder):
    last = noise(100)
    with (folder / "a.tar").open("wb") as file:
        for row in range(FILLERS + 1):
            member = tarfile.TarInfo(f"{row}.bin")
            member.size = MIB if row < FILLERS else last.size
            file.write(member.tobuf())
            file.seek(MIB if row < FILLERS else 0, os.SEEK_CUR)
        file.write(last.tobytes().ljust(3 * 512, b"\0"))
    for _ in "making the offset index", "reading it":
        assert after(FILLERS, folder / "a.tar") == [{"bin": digest(last), "key": str(FILLERS)}]
        assert list(folder.glob(".*.offsets"))


@slow
def test_tfrecord(folder):
    filler = framed(example({"id": [0], "data": [bytes(MIB)]}))
    head, tail = filler[:4096], filler[-4096:]
    with (folder / "a.tfrecord").open("wb") as file:
        for _ in range(FILLERS):
            file.write(head)
            file.seek(len(filler) - len(head) - len(tail), os.SEEK_CUR)
            file.write(tail)
        file.write(framed(example({"id": [7], "data": [b"last"]})))
    for _ in "making the offset index", "reading it":
        assert after(FILLERS, folder / "a.tfrecord", {"op": "project", "columns": ["id"]}) == [{"id": 7}]


@slow
def test_text_and_csv(folder):
    with (folder / "a.csv").open("wb") as file:
        file.write(b"id,text\n")
        for row in range(16 * FILLERS):
            file.write(b"%d,%s\n" % (row, b"x" * (MIB // 16)))
        file.write(b"-1,last\n")
    os.link(folder / "a.csv", folder / "a.txt")
    for _ in "making the offset index", "reading it":
        assert after(16 * FILLERS, folder / "a.csv") == [{"id": -1, "text": "last"}]
        assert after(16 * FILLERS + 1, folder / "a.txt") == [{"text": "-1,last"}]
    assert len(list(folder.glob(".*.offsets"))) == 2


@slow
def test_a_shard_of_records_with_its_seek_index(folder):
    last = [encode(scene(400, 600, seed), "JPEG") for seed in range(3)]
    photos = write_files(folder / "photos", {f"b/{i}.jpg": photo for i, photo in enumerate(last)})
    write_files(photos, {"a/0.jpg": last[0] + bytes(MIB)})  # what follows a JPEG's end is not decoded
    for row in range(1, FILLERS):
        os.link(photos / "a/0.jpg", photos / f"a/{row}.jpg")
    records = folder / "a.mindrecord"
    run("convert", photos, records)

    assert [row["image"] for row in after(FILLERS, records)] == [
        digest(np.frombuffer(photo, "u1")) for photo in last
    ]
    crop = transforms("decode", {"op": "random_crop", "size": 64})
    from_folder = lines("cat", pipeline(folder / "q.json", photos, {"op": "skip", "count": FILLERS}, crop))
    assert after(FILLERS, records, crop) == from_folder
    run("verify", records)
    index = (folder / "a.mindrecord.seek").read_bytes()
    columns, rows = struct.unpack_from("<IQ", index, 12)
    start, end = struct.unpack_from("<2Q", index, 24 + 8 * (columns * rows - 1))
    assert rows == FILLERS + len(last) and start < end == len(index), "the last row has no entry"


@slow
def test_safetensors(folder):
    last = np.float32([1.5, -2, 3])
    header = {
        "a.weight": {"dtype": "F32", "shape": [LIMIT // 4 + 1], "data_offsets": [0, LIMIT + 4]},
        "b.weight": {"dtype": "F32", "shape": [3], "data_offsets": [LIMIT + 4, LIMIT + 16]},
    }
    text = json.dumps(header).encode()
    with (folder / "a.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.seek(LIMIT, os.SEEK_CUR)
        file.write(np.float32(7).tobytes() + last.tobytes())
    run("model", "convert", folder / "a.safetensors", folder / "b.safetensors")

    with (folder / "b.safetensors").open("rb") as file:
        (length,) = struct.unpack("<Q", file.read(8))
        entries = json.loads(file.read(length))
        for name, ending in ("a.weight", np.float32([0, 0, 7])), ("b.weight", last):
            assert entries[name]["shape"] == header[name]["shape"]
            file.seek(8 + length + entries[name]["data_offsets"][1] - ending.nbytes)
            assert file.read(ending.nbytes) == ending.tobytes()
