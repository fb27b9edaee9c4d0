"""TFRecord, tar and LMDB files as others write them and as we do. LMDB's have small pages, to be short."""

import gzip
import io
import json
import struct
import tarfile

import numpy as np
from containers import example, field, framed
from fuzzing import joined

TFRECORD, WITH_SCHEMA, TAR, LMDB, SHARD_NAMES = range(5)
AS_GIVEN, MENDED, COMPRESSED = range(3)
PAGE = 512
PICTURE = b"\xff\xd8\xff\xe0" + bytes(20)
ROW = {"image": PICTURE, "label": 3, "x": [0.5, 1.5], "x/shape": [1, 2], "words": [b"a", b"b"]}
COLUMNS = [
    ("image", "bytes", []),
    ("label", "int32", []),
    ("x", "float32", [-1, -1]),
    ("words", "string", [-1]),
]
STORED_SCHEMA = json.dumps(
    {
        "headrace": 1,
        "columns": [{"name": name, "dtype": dtype, "shape": shape} for name, dtype, shape in COLUMNS],
        "classes": ["a"],
        "picture_column": "image",
        "batched": False,
    }
).encode()


def tfrecords():
    wide = example({f"f{number}": number for number in range(12, 0, -1)})
    for option in range(3):
        yield (
            [TFRECORD, option, MENDED],
            joined(example(ROW), example(ROW, packed=False), example({"label": []})),
        )
    yield [TFRECORD, 0, AS_GIVEN], gzip.compress(framed(wide) * 2, mtime=0)
    yield [TFRECORD, 0, COMPRESSED], joined(example(ROW) + field(1000, STORED_SCHEMA), example(ROW))
    columns = {"image": {"type": "uint8", "rank": 1}, "label": {"type": "int8", "rank": 0}}
    columns["x"] = {"type": "float64", "shape": [-1, 2]}
    schema = json.dumps({"numRows": 2, "columns": columns}).encode()
    yield [WITH_SCHEMA, 0], joined(schema, bytes([MENDED]) + example(ROW))


def archive(members, **options):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", **options) as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
        return file.getvalue() + bytes(512)


def tars():
    array = io.BytesIO()
    np.save(array, np.ones((1, 2), np.float32))
    npy = array.getvalue()
    foreign = {
        "README": b"",
        "a.jpg": PICTURE,
        "a.cls": b"3\n",
        "a.npy.gz": gzip.compress(npy, mtime=0),
        "b.txt": b"b",
    }
    for option in range(3):
        yield [TAR, option, option], archive(foreign)
    for form in tarfile.GNU_FORMAT, tarfile.PAX_FORMAT:
        yield [TAR, 0, MENDED], archive({"d/" * 60 + "a.cls": b"1"}, format=form)
    ours = {"0.jpg": PICTURE, "0.cls": b"0", "0.x.npy": npy, "0.words.pb": example({"words": [b"a"]})}
    yield [TAR, 0, MENDED], archive(ours, pax_headers={"comment": STORED_SCHEMA.decode()})


def page(number, kind, nodes):
    offsets, body, lower = b"", b"", 16 + 2 * len(nodes)
    for node in nodes:
        offsets += struct.pack("<H", lower + len(body))
        body += node
    return (struct.pack("<QHHHH", number, 0, kind, lower, lower) + offsets + body).ljust(PAGE, b"\0")


def node(key, size, flags, stored=b""):
    return struct.pack("<IHH", size, flags, len(key)) + key + stored


def tree(depth, entries, root):
    return struct.pack("<IHH5Q", PAGE, 0, depth, 0, 0, 0, entries, root)


def database(large, small, is_named=False):
    """A branch with two leaves. The first value is on overflow pages."""
    whole = tree(2, 2, 2)
    meta = bytes(16) + struct.pack("<IIQQ", 0xBEEFC0DE, 1, 0, 0) + tree(0, 0, 0)
    meta += tree(1, 1, 5) if is_named else whole
    return b"".join(
        [
            meta.ljust(PAGE, b"\0") * 2,
            page(2, 1, [node(b"", 3, 0), node(b"b", 4, 0)]),
            page(3, 2, [node(b"a", len(large), 1, struct.pack("<Q", 6))]),
            page(4, 2, [node(b"b", len(small), 0, small)]),
            page(5, 2, [node(b"b", len(whole), 2, whole)]),
            page(6, 4, [])[:16] + large,
        ]
    )


def lmdbs():
    shape = field(1, 3) + field(2, 1) + field(3, 2)
    raw, floats = shape + field(4, bytes(6)) + field(5, 1), shape + field(6, bytes(24))
    for option in range(5):
        yield [LMDB, option], database(raw, floats, is_named=option == 1)
    ours = field(4, PICTURE) + field(5, 0) + field(7, 1) + field(1001, example(ROW))
    yield [LMDB, 0], database(ours + field(1000, STORED_SCHEMA), ours)


def shard_names():
    yield [SHARD_NAMES], joined(b"x.tar.gz", b"x-00000-of-00002.tar.gz", b"x-00001-of-00002.tar.gz")
    yield [SHARD_NAMES], joined(b"x_lmdb", b"x_lmdb-00001-of-00003", b"x_lmdb-00000-of-00001")


def seeds():
    for choices, content in *tfrecords(), *tars(), *lmdbs(), *shard_names():
        for limits in 0, 3:
            yield bytes([limits, *choices]) + content
