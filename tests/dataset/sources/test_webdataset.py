import gzip
import io
import json
import tarfile
from collections import Counter

import numpy as np
import pytest
from command import DATA, failure, lines, needs, pipeline, transforms
from containers import rows_of, skipping, tar
from samples import digest, encode, outputs, scene


def labelled(count):
    return [member for i in range(count) for member in [(f"{i}.txt", b"t"), (f"{i}.cls", b"%d" % i)]]


def entry(name, type):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = type, "0.txt"
    return info


def test_suffixes_say_what_members_hold(tmp_path):
    array, file = np.arange(6, dtype=np.int16).reshape(2, 3), io.BytesIO()
    np.save(file, array)
    jpeg, png = encode(scene(8, 8), "JPEG"), encode(scene(9, 9))
    rest = {"CLS": b" 7\r\n", "json": b"{}", "Txt.GZ": gzip.compress("é".encode()), "seg.png": png}
    rest |= {"npy": file.getvalue(), "wav": b""}
    samples = {"v1.2/é": {"JPG": jpeg, **rest}, "v1.3/é": {**rest, "png": png}}
    members = [
        (f"{key}.{suffix}", data) for key, sample in samples.items() for suffix, data in sample.items()
    ]
    common = {"label": 7, "json": "{}", "npy": digest(array), "seg.png": digest(png), "txt": "é"}
    assert lines("cat", tar(tmp_path / "X.TAR", members)) == [
        {"image": digest(picture), **common, "wav": digest(b""), "key": key}
        for key, picture in zip(samples, (jpeg, png), strict=True)
    ]


def test_two_pictures_a_sample_keep_their_suffixes(tmp_path):
    path = tar(tmp_path / "x", [("a.jpg", b"1"), ("a.png", b"2")])
    assert lines("cat", path) == [{"jpg": digest(b"1"), "png": digest(b"2"), "key": "a"}]


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_names(tmp_path, format):
    folder = "d.d/" * (35 if format == tarfile.USTAR_FORMAT else 300)
    path = tar(tmp_path / "x.tar", [(folder + name, data) for name, data in labelled(3)], format)
    assert lines("cat", path) == [{"label": i, "txt": "t", "key": f"{folder}{i}"} for i in range(3)]


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_the_sizes_that_large_members_have(tmp_path, format):
    info = tarfile.TarInfo("a.txt")
    info.pax_headers = {"size": "3"}
    header = bytearray(info.tobuf(format))
    if format == tarfile.GNU_FORMAT:
        header[124:136], header[148:156] = b"\x80" + (3).to_bytes(11, "big"), b" " * 8
        header[148:155] = b"%06o\0" % sum(header)
    (tmp_path / "x.tar").write_bytes(header + b"abc".ljust(3 * 512, b"\0"))
    assert lines("cat", tmp_path / "x.tar") == [{"txt": "abc", "key": "a"}]


def test_what_is_no_member_does_not_divide_a_sample(tmp_path):
    members = labelled(2)
    members[1:1] = [entry("folder.d", tarfile.DIRTYPE), ("._0.cls", b"macOS"), ("README", b"hello")]
    assert lines("cat", tar(tmp_path / "x.tar", members)) == lines(
        "cat", tar(tmp_path / "y.tar", labelled(2))
    )


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_archives_may_follow_each_other(tmp_path, pack):
    (tmp_path / "both").write_bytes(pack(tar(tmp_path / "x.tar", labelled(2)).read_bytes()) * 2)
    assert [row["label"] for row in lines("cat", tmp_path / "both")] == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        ([("x.txt", b"")], 'sample "x" has no .cls member'),
        ([("x.txt", b""), ("x.cls", b"1"), ("x.bin", b"")], "x.bin: most of the first samples have no such"),
        ([("x.txt", b""), ("x.cls", b"1"), ("x.cls", b"2")], 'x.cls: the sample has two members for "label"'),
        ([("x.txt", b""), ("x.cls", b"1 cat")], 'x.cls: "1 cat" is not a whole number'),
        ([("x.txt", b""), ("x.cls", b"3000000000")], "x.cls: 3000000000 is out of range for int32"),
        ([("x.txt.gz", gzip.compress(b"abc")[:-1]), ("x.cls", b"1")], "x.txt: its gzip data is damaged"),
        ([entry("x.txt", tarfile.LNKTYPE), ("x.cls", b"1")], "x.txt is a link"),
    ],
)
def test_an_odd_sample_is_one_bad_row(tmp_path, odd, words):
    path = tar(tmp_path / "x.tar", odd + labelled(5))
    printed, warnings = skipping(tmp_path, path)
    assert [json.loads(line)["label"] for line in printed] == [0, 1, 2, 3, 4]
    assert f"{path}: row 0: {words}" in warnings


def test_columns_and_missing_let_samples_differ(tmp_path):
    path = tar(tmp_path / "x.tar", [("a.txt", b"t"), ("b.cls", b"4"), ("c.cls", b"5"), ("c.txt", b"u")])
    assert rows_of(tmp_path, path, columns="key") == [{"key": key} for key in "abc"]
    rows = rows_of(tmp_path, path, missing="empty")
    assert [(row["label"], row["txt"]) for row in rows] == [(-1, "t"), (4, ""), (5, "u")]


@pytest.mark.parametrize("size", [2048, 2100, 2560, 3072, 3600, 4096])
def test_a_cut_is_found_even_between_members(tmp_path, size):
    path = tar(tmp_path / "x.tar", labelled(3))
    path.write_bytes(path.read_bytes()[:size])
    printed, warnings = skipping(tmp_path, path)
    assert len(printed) == size // 2048
    assert "the file is cut off" in warnings


def test_a_damaged_header_ends_the_file(tmp_path):
    data = bytearray(tar(tmp_path / "x.tar", labelled(3)).read_bytes())
    data[2048] ^= 1
    (tmp_path / "x.tar").write_bytes(data)
    assert "row 1: a tar header is damaged" in failure("cat", tmp_path / "x.tar")


def test_the_real_digits():
    path = needs(DATA / "webdataset" / "sample.tgz")
    rows = lines("cat", path)
    assert [row["key"] for row in rows] == [str(key) for key in range(10, 100)]
    counts = Counter(row["label"] for row in rows)
    assert (rows[0]["label"], [counts[i] for i in range(10)]) == (0, [7, 12, 7, 11, 12, 6, 10, 14, 2, 9])
    assert sum(int(pixels[..., 0].sum()) for pixels in outputs(path, transforms("decode"))) == 2_165_096


def test_the_real_texts():
    rows = lines("cat", needs(DATA / "webdataset" / "testgz.tar"))
    assert (len({row["key"] for row in rows}), rows[0]["key"]) == (1000, "71671c5e285c455c892fb565330233ba")
    assert sum(len(row["txt"].encode(errors="surrogateescape")) for row in rows) == 1_730_088
    assert lines("cat", DATA / "webdataset" / "compressed.tar") == [
        {"txt": f"{word}\n", "key": f"compressed/000{i + 1}"}
        for i, word in enumerate(["hello", "world", "gzip"])
    ]


def test_the_real_pictures(tmp_path):
    paths = [str(needs(DATA / "webdataset" / f"image{i}.tar")) for i in (1, 2)]
    rows = lines("cat", pipeline(tmp_path / "p.json", {"path": paths}, transforms("decode")))
    assert len(rows) == 7
    assert all(row["key"] == "{1}_{0}".format(*row["image"]["shape"]) for row in rows)
