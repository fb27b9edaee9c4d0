import struct

MARK = b"bbc0e79995ec76a7916702d1f7638751"  # of the target's files


def renames(*steps):
    return b"\0headrace publishing 1\n" + b"".join(text + b"\0" for step in steps for text in step)


def seeds():
    yield renames((b"x0", b".new", MARK, MARK), (b"x1", b"", MARK, b""))
    yield renames((b"y.lmdb/data.mdb", b".new", b"", MARK), (b"x.lmdb/data.mdb", b"", MARK, b""))
    yield renames((b"../x", b"x0", MARK, MARK))
    for name, side in [(0, 0), (0, 3), (1, 0)]:
        yield bytes([1, name, side])
        for distance in (15, 40, 111):
            yield bytes([1, name, side]) + struct.pack("<HB", distance, 9)
