"""NumPy files, token files and the synthetic sources."""

import numpy as np
import pytest
from command import DATA, failure, lines, needs, pipeline, run


def arrays_of(tmp_path, source, column, *stages):
    count = len(lines("cat", pipeline(tmp_path / "p.json", source, *stages), "--npy", tmp_path / "out"))
    return [np.load(tmp_path / f"out/{line}.{column}.npy") for line in range(count)]


@pytest.mark.parametrize("dtype", ["?", "u1", "<i2", ">u4", "<i8", "<f2", ">f4", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_npy_rows_are_numpys(tmp_path, dtype, order):
    array = np.asarray((np.arange(120) % 7).reshape(5, 2, 3, 4), dtype, order)
    np.save(tmp_path / "a.npy", array)
    rows = np.stack(arrays_of(tmp_path, tmp_path / "a.npy", "data"))
    assert rows.dtype == array.dtype.newbyteorder("=")
    np.testing.assert_array_equal(rows, array)


def test_npy_files_follow_each_other(tmp_path):
    for name, values, version in (("a", [1, 2], (1, 0)), ("b", [], (2, 0)), ("c", [3], (3, 0))):
        with (tmp_path / f"{name}.NPY").open("wb") as file:
            np.lib.format.write_array(file, np.array(values, np.int16), version)
    source = {"path": ["a.NPY", "b.NPY", "c.NPY"], "column": "y"}
    assert lines("cat", pipeline(tmp_path / "p.json", source)) == [{"y": 1}, {"y": 2}, {"y": 3}]


def test_the_sample_npy(tmp_path):
    rows = arrays_of(tmp_path, needs(DATA / "training-files") / "grad_0.npy", "data")
    assert [(row.dtype, row.tolist()) for row in rows] == [(np.float64, [2, 2])] * 2


def test_npy_files_that_cannot_be_read_say_why(tmp_path):
    path = tmp_path / "a.npy"
    for array, words in ((np.array([{}]), '"|O"'), (np.array(["a"]), '"<U1"'), (np.array(1), "no rows")):
        np.save(path, array)
        assert words in failure("cat", path)
    np.save(path, np.zeros((3, 2), np.int32))
    whole = path.read_bytes()
    for size in [*range(0, len(whole), 9), len(whole) - 1]:
        path.write_bytes(whole[:size])
        assert "a.npy: " in failure("cat", path)


@pytest.mark.parametrize(
    ("options", "starts_and_ends"),
    [
        ({"length": 4}, [(0, 4), (4, 8), (8, 10)]),
        ({"length": 5}, [(0, 5), (5, 10)]),
        ({"length": 4, "drop_remainder": True}, [(0, 4), (4, 8)]),
        ({"length": 4, "stride": 3}, [(0, 4), (3, 7), (6, 10)]),
        ({"length": 2, "stride": 6}, [(0, 2), (6, 8)]),
        ({"length": 20, "header_bytes": 4}, [(2, 10)]),
    ],
)
def test_token_files_are_cut_into_rows(tmp_path, options, starts_and_ends):
    tokens = np.arange(50000, 50010, dtype=np.uint16)
    tokens.tofile(tmp_path / "train.bin")
    rows = arrays_of(tmp_path, {"path": "train.bin", "dtype": "uint16", **options}, "tokens")
    assert [row.tolist() for row in rows] == [tokens[start:end].tolist() for start, end in starts_and_ends]


def test_the_width_of_tokens_is_never_guessed(tmp_path):
    (tmp_path / "train.bin").write_bytes(bytes(6))
    assert '"dtype"' in failure("cat", tmp_path / "train.bin")
    (tmp_path / "train.bin").rename(tmp_path / "train.u32")
    assert "whole uint32 tokens" in failure("cat", tmp_path / "train.u32")
    (tmp_path / "train.u32").rename(tmp_path / "train.u16")
    assert lines("cat", tmp_path / "train.u16")[0]["tokens"]["shape"] == [3]
    (tmp_path / "train.u32").write_bytes(bytes(8))
    assert "train.u32: its ending is not that of" in failure("cat", tmp_path / "train.u*")


def test_fake_images_are_noise_that_repeats(tmp_path):
    source = {"op": "fake_image", "num_images": 300, "image_size": [5, 7, 3], "num_classes": 3}
    (images,) = arrays_of(tmp_path, source, "image", {"op": "batch", "size": 300})
    assert (images.shape, images.dtype) == ((300, 5, 7, 3), np.uint8)
    assert abs(images.mean() - 127.5) < 2  # five standard errors
    first, second = lines("cat", tmp_path / "p.json", "--epochs", 2)
    assert first == second
    assert set(first["label"]) == {0, 1, 2}


def test_random_columns_survive_convert(tmp_path):
    source = {"op": "random", "total_rows": 500, "columns": ["x:float32:2x3", "flag:bool"]}
    (values,) = arrays_of(tmp_path, source, "x", {"op": "batch", "size": 500})
    assert values.shape == (500, 2, 3)
    assert 0 <= values.min() < 0.01 < 0.99 < values.max() <= 1
    run("convert", pipeline(tmp_path / "p.json", source), tmp_path / "r.mindrecord")
    assert lines("cat", tmp_path / "r.mindrecord") == lines("cat", tmp_path / "p.json")
    assert "must be like" in failure(
        "cat", pipeline(tmp_path / "p.json", source | {"columns": "x:int32:"}), status=2
    )


def test_a_disk_cache_knows_how_the_files_were_read(tmp_path):
    np.arange(8, dtype=np.uint16).tofile(tmp_path / "t.u16")
    cache = {"op": "cache", "path": "cache"}
    for stride, second_row in ((4, [4, 5, 6]), (5, [5, 6, 7])):
        source = {"path": "t.u16", "length": 3, "stride": stride, "drop_remainder": True}
        assert arrays_of(tmp_path, source, "tokens", cache)[1].tolist() == second_row
