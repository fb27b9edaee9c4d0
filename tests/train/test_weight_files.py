"""Files of weights in every format, through `headrace model convert`."""

import json
import struct
import zipfile
import zlib

import numpy as np
import pytest
from command import DATA, failure, needs, run
from training import read_checkpoint, write_checkpoint

ARRAYS = {
    "fc.weight": np.arange(6, dtype=np.float32).reshape(2, 3),
    "fc.bias": np.array([7, 8], np.float32),
    "count": np.array(5, np.int64),
    "halves": np.array([1.5, -2], np.float16),
    "flags": np.array([[True, False]]),
}


def converted(path, *flags):
    out = path.with_name("out.npz")
    run("model", "convert", path, out, "--force", *flags)
    with np.load(out) as arrays:
        return dict(arrays)


def assert_same(got, want):
    assert got.keys() == want.keys()
    for name, array in want.items():
        np.testing.assert_array_equal(got[name], array, strict=True)


def refusal(path):
    return failure("model", "convert", path, path.with_name("refused.npz"))


def field(number, payload):
    assert len(payload) < 128
    return bytes([number << 3 | 2, len(payload)]) + payload


def ckpt_value(name, dims, kind, content):
    tensor = b"".join(bytes([8, length]) for length in dims) + field(2, kind) + field(3, content)
    return field(1, field(1, name) + field(2, tensor))


@pytest.mark.parametrize("name", ["w.safetensors", "w.safetensors.index.json", "w.ckpt", "w.npz"])
def test_a_round_trip_whatever_the_file_is_called(tmp_path, name):
    np.savez(tmp_path / "in.npz", **ARRAYS)
    run("model", "convert", tmp_path / "in.npz", tmp_path / name, "--shard-size", 0.00002)
    assert "--force" in failure("model", "convert", tmp_path / "in.npz", tmp_path / name)
    assert_same(converted((tmp_path / name).rename(tmp_path / "anything")), ARRAYS)
    assert len(list(tmp_path.glob("w-0000?-of-00003.safetensors"))) == (3 if "index" in name else 0)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_with_zip64_and_any_order(tmp_path, monkeypatch, save):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    cube = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    save(tmp_path / "in.npz", turned=cube.T, swapped=cube.astype(">i4"))
    assert b"PK\6\6" in (tmp_path / "in.npz").read_bytes()
    assert_same(converted(tmp_path / "in.npz"), {"turned": cube.T, "swapped": cube})


def test_the_sample_checkpoint(tmp_path):
    (tmp_path / "a.ckpt").symlink_to(needs(DATA / "training-files/checkpoint_lenet-10_1875.ckpt"))
    arrays = converted(tmp_path / "a.ckpt")
    assert len(arrays) == 18
    assert arrays["conv1.weight"][0, 0, 0, 0] == pytest.approx(-0.10214873)
    np.testing.assert_array_equal(arrays["momentum"], np.array(0.9), strict=True)


def test_slices_and_the_checksum(tmp_path):
    body = ckpt_value(b"w", [3], b"UInt8", b"\1\2") + ckpt_value(b"w", [3], b"UInt8", b"\3")
    path = tmp_path / "a.ckpt"
    path.write_bytes(body + b"crc_num" + zlib.crc32(body).to_bytes(10))
    assert converted(path)["w"].tolist() == [1, 2, 3]
    path.write_bytes(body + b"crc_num" + bytes(10))
    assert "the checksum is" in refusal(path)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (ckpt_value(b"w", [3], b"UInt8", b"\1\2\3")[:-1], "cut off inside this value"),
        (ckpt_value(b"w", [127] * 8, b"UInt8", b"\1"), "too short for uint8 [127,"),
        (ckpt_value(b"w", [1], b"UInt8", b"\1\2"), "more bytes than uint8 [1]"),
        (ckpt_value(b"w", [2], b"UInt8", b"\1") + ckpt_value(b"v", [1], b"UInt8", b"\1"), "only 1 of its 2"),
        (ckpt_value(b"w", [1], b"UInt8", b"\1") * 2, 'two tensors are named "w"'),
        (ckpt_value(b"w", [2], b"Int4", b"\1"), '"Int4" is not supported'),
        (field(1, field(1, b"w") + field(3, b"")), "hash table"),
        (b"\x7f\x3a\x5e\xd8" * 9, "encrypted"),
        (b"", "empty"),
    ],
)
def test_a_bad_ckpt(tmp_path, contents, words):
    (tmp_path / "a.ckpt").write_bytes(contents)
    assert words in refusal(tmp_path / "a.ckpt")


def test_a_bad_npz(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, a=np.full(8, 0x41, np.uint8))
    whole = path.read_bytes()
    size_at = whole.index(b"PK\1\2") + 24
    for contents, words in [
        (whole[:-30], "cut off"),
        (whole.replace(b"AAAAAAAA", b"AAAAAAAB"), "a.npy: CRC error"),
        (whole[:size_at] + struct.pack("<I", 1 << 31) + whole[size_at + 4 :], "too short for its 2147483648"),
    ]:
        path.write_bytes(contents)
        assert words in refusal(path)
    np.savez(path, a=np.array([{}]))
    assert "plain numbers" in refusal(path)


@pytest.mark.parametrize(
    ("places", "words"),
    [
        ({"a": "../one"}, "not beside the index"),
        ({"a": "one", "b": "one"}, 'one lacks "b"'),
        ({"b": "one"}, 'one holds "a"'),
        ({"a": "absent"}, "No such file"),
    ],
)
def test_a_bad_index(tmp_path, places, words):
    write_checkpoint(tmp_path / "one", {"a": np.ones(1)})
    (tmp_path / "index.json").write_text(json.dumps({"weight_map": places}))
    assert words in refusal(tmp_path / "index.json")


def test_names_and_metadata_to_and_from_mindspore(tmp_path):
    vector = np.ones(2)
    arrays = {
        "bn.weight": vector,
        "bn.bias": vector,
        "bn.running_var": vector,
        "fc.weight": np.eye(2),
        "fc.bias": vector,
    }
    run("model", "convert", write_checkpoint(tmp_path / "a", arrays, {"note": "né"}), tmp_path / "a.ckpt")
    theirs = ["bn.gamma", "bn.beta", "bn.moving_variance", "fc.weight", "fc.bias"]
    assert list(converted(tmp_path / "a.ckpt", "--keep-names")) == theirs
    run("model", "convert", tmp_path / "a.ckpt", tmp_path / "b.safetensors", "--rename", "f*=head.*")
    back, metadata = read_checkpoint(tmp_path / "b.safetensors")
    assert list(back) == ["bn.weight", "bn.bias", "bn.running_var", "head.c.weight", "head.c.bias"]
    assert metadata == {"note": "né"}
