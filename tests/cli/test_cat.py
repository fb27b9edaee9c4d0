import numpy as np
import pytest
from command import lines, pipeline, transforms
from samples import assert_same, digest, mnist_folder, noise, picture_folder

PICTURES = noise(7, 2, 3)
FILES = [b"first", b"", b"the third"]


@pytest.fixture
def digits(tmp_path):
    return mnist_folder(tmp_path / "digits", PICTURES)


def labels(*args):
    return [line["label"] for line in lines("cat", *args)]


def test_limit_counts_lines_and_epochs_count_passes(digits, tmp_path):
    assert labels(digits, "--limit", 0) == labels(digits, "--epochs", 0) == []
    assert labels(digits, "--limit=100") == [*range(7)]
    assert labels("--epochs", 3, "--limit", 9, digits) == [*range(7), 0, 1]
    endless = pipeline(tmp_path / "p.json", digits, {"op": "repeat"}, {"op": "batch", "size": 5})
    assert labels(endless, "--limit", 2) == [[0, 1, 2, 3, 4], [5, 6, 0, 1, 2]]


def test_a_batch_lists_its_scalars_strings_and_bytes(tmp_path):
    file = pipeline(tmp_path / "p.json", picture_folder(tmp_path / "set", FILES), {"op": "batch", "size": 3})
    names = [f"all/000{i}.png" for i in range(3)]
    assert lines("cat", file) == [{"image": [*map(digest, FILES)], "label": [0, 0, 0], "file_name": names}]


def cast(dtype):
    return {"op": "type_cast", "dtype": dtype}


@pytest.mark.parametrize(
    ("steps", "want"),
    [
        ([cast("bool")], [False, True]),
        (["rescale"], [0.0, float(np.float32(1 / 255))]),
        ([{"op": "rescale", "scale": -1e9}, cast("float16")], [0.0, None]),
        ([{"op": "rescale", "scale": -1}, cast("uint64")], [0, 2**64 - 1]),
    ],
)
def test_scalars_are_json_values_of_their_own_kind(digits, tmp_path, steps, want):
    got = labels(pipeline(tmp_path / "p.json", digits, transforms(*steps, column="label")), "--limit", 2)
    assert repr(got) == repr(want)


def test_npy_holds_what_was_printed_as_a_checksum(digits, tmp_path):
    file, out = pipeline(tmp_path / "p.json", digits, {"op": "batch", "size": 4}), tmp_path / "new" / "folder"
    want = [PICTURES[:4, ..., None], PICTURES[4:, ..., None]] * 2
    assert [line["image"] for line in lines("cat", file, "--epochs", 2, "--npy", out)] == [*map(digest, want)]
    assert sorted(file.name for file in out.iterdir()) == [f"{line}.image.npy" for line in range(4)]
    assert_same([np.load(file) for file in sorted(out.iterdir())], want)


def test_npy_holds_bytes_as_uint8(tmp_path):
    folder = picture_folder(tmp_path / "set", FILES)
    lines("cat", folder, "--npy", tmp_path)
    lines("cat", pipeline(tmp_path / "p.json", folder, {"op": "batch", "size": 3}), "--npy", tmp_path)
    want = [np.frombuffer(file, np.uint8) for file in FILES]
    assert_same([np.load(tmp_path / f"{i}.image.npy") for i in range(3)], want)
    assert_same([np.load(tmp_path / f"0.image.{i}.npy") for i in range(3)], want)


def test_each_rank_prints_its_slice_of_each_batch_even_if_empty(digits, tmp_path):
    file = pipeline(tmp_path / "p.json", digits, {"op": "batch", "size": 5})
    for rank, slices in enumerate([[[0], []], [[1, 2], [5]], [[3, 4], [6]]]):
        want = [{"image": digest(PICTURES[rows][..., None]), "label": rows} for rows in slices]
        assert lines("cat", file, "--shard", f"{rank}/3", "--npy", tmp_path) == want


def test_without_batches_the_ranks_take_turns(digits):
    assert labels(digits, "--shard", "1/3", "--epochs", 2) == [1, 4, 1, 4]
    assert labels(digits, "--shard", "7/8") == []
