"""What MindSpore sees of columns that MindRecord has no type, shape or name for."""

import os
import subprocess

import numpy as np
import pytest
from command import BUILD


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The folder that unusual_sets.c fills."""
    folder = tmp_path_factory.mktemp("exported")
    chosen = {"HEADRACE_EXPORT": str(folder), "CK_RUN_SUITE": "conformance/mindspore/unusual_sets"}
    subprocess.run([BUILD / "headrace_tests"], env={**os.environ, **chosen}, check=True)
    return folder


WIDENED = {
    "bool": ("int32", 1, 0),
    "int8": ("int32", -128, 1),
    "int16": ("int32", -32768, 1),
    "uint16": ("int32", 65535, 1),
    "int32": ("int32", -(2**31), 1),
    "uint32": ("int64", 2**32 - 1, 1),
    "int64": ("int64", -(2**63), 1),
    "uint64": ("int64", 2**63 - 1, 1),
    "float16": ("float32", -2.5, 1),
    "bfloat16": ("float32", -2.5, 1),
    "float32": ("float32", -2.5, 1),
    "float64": ("float64", -2.5, 1),
}


def test_numbers_are_widened(exported, mindspore_rows):
    [row] = mindspore_rows(exported / "numbers")
    for name, (dtype, first, second) in WIDENED.items():
        np.testing.assert_array_equal(row[f"{name}_one"], np.array(first, dtype), strict=True)
        np.testing.assert_array_equal(row[f"{name}_pair"], np.array([first, second], dtype), strict=True)
    assert row["uint8_one"] == 255
    assert row["uint8_pair"] == b"\xff\x01"


@pytest.mark.parametrize(("column", "dtype"), [("wide", np.float64), ("narrow", np.float32)])
def test_floats_are_unharmed(exported, mindspore_rows, column, dtype):
    found = np.array([row[column] for row in mindspore_rows(exported / "floats", [column])])
    expected = np.array([0.1 + 0.2, np.nan, np.inf, -np.inf, 1e-320], dtype)
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("columns", [None, ["text"]], ids=["from the pages", "from the index"])
def test_strings_can_be_decoded(exported, mindspore_rows, columns):
    found = [row["text"].item() for row in mindspore_rows(exported / "strings", columns)]
    assert found == ["ENCRYPT", "a\ufffdb", "caf\ufffd", "", '"it\'s"']


def test_shapes_that_mindrecord_lacks_are_flat(exported, mindspore_rows):
    _empty, row = mindspore_rows(exported / "shapes")
    assert row["free"].tolist() == [1, 2, 3, 4, 5, 6]
    assert row["ragged"].tolist() == [[7, 8]]
    assert row["words"] == b"\x02\0\0\0\0\0\0\0hi"


def test_lone_blobs_may_be_empty_or_end_like_a_trailer(exported, mindspore_rows):
    found = [row["data"].rstrip(b"\0") for row in mindspore_rows(exported / "blobs")]  # NumPy pads b""
    assert found == [b"", b"abc", b"", b"ends in ENCRYPT"]


@pytest.mark.parametrize("count", [996, 1000], ids=["from the index", "from the pages"])
def test_many_columns(exported, mindspore_rows, count):
    names = [f"c{i:03}" for i in range(count)]
    [row] = mindspore_rows(exported / "wide", names)
    assert [row[name] for name in names] == list(range(count))


def test_empty_shards(exported, mindspore_rows):
    assert [row["label"] for row in mindspore_rows(exported / "sparse0")] == [0, 1]


@pytest.mark.parametrize("name", ["nearly0", "half0", "unknown", "spooled0"])
def test_fewer_rows_than_planned(exported, mindspore_rows, name):
    found = [(row["label"], len(row["data"])) for row in mindspore_rows(exported / name)]
    assert found == [(label, 400 << 10) for label in range(100)]
