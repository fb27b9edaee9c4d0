import gzip
import struct

import numpy as np
import pytest
from command import DATA, FASHION_MNIST, failure, lines, needs
from samples import digest, idx, mnist_folder, noise

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"
PICTURES = noise(3, 4, 5)
PACKED = gzip.compress(idx(PICTURES))


def rows(images, labels):
    return [
        {"image": digest(image[..., None]), "label": label}
        for image, label in zip(images, labels, strict=True)
    ]


@pytest.mark.parametrize("gzipped", [False, True])
def test_each_split_gives_its_own_rows(tmp_path, gzipped):
    held_out = noise(2, 4, 5)
    mnist_folder(tmp_path, PICTURES, [7, 0, 255], gzipped=gzipped)
    mnist_folder(tmp_path, held_out, [1, 2], prefix="t10k", gzipped=gzipped)
    train, test = rows(PICTURES, [7, 0, 255]), rows(held_out, [1, 2])
    assert lines("cat", tmp_path) == train
    assert lines("cat", tmp_path, "--usage", "test") == lines("cat", *tmp_path.glob("t10k-images*")) == test
    assert lines("cat", tmp_path, "--usage", "all") == train + test


def test_a_file_beside_its_gzipped_twin_is_read_once(tmp_path):
    mnist_folder(tmp_path, PICTURES)
    mnist_folder(tmp_path, PICTURES, gzipped=True)
    assert lines("cat", tmp_path) == rows(PICTURES, range(3))


def test_a_file_of_several_gzip_members_is_read_whole(tmp_path):
    mnist_folder(tmp_path, PICTURES)
    plain = idx(PICTURES)
    (tmp_path / IMAGES).write_bytes(gzip.compress(plain[:38]) + gzip.compress(plain[38:]))
    assert [row["image"] for row in lines("cat", tmp_path)] == [digest(p[..., None]) for p in PICTURES]


def test_two_sets_in_one_folder_are_not_guessed_between(tmp_path):
    mnist_folder(tmp_path, PICTURES, prefix="digits-train")
    mnist_folder(tmp_path, PICTURES, prefix="letters-train")
    assert "give the path of one" in failure("cat", tmp_path, status=2)


DAMAGE = {
    "cut": (IMAGES, idx(PICTURES)[:-1], "cut off: it holds less than the [3, 4, 5]"),
    "cut header": (IMAGES, idx(PICTURES)[:9], "not an idx file"),
    "cut gzip": (IMAGES, PACKED[:-4], "the gzip file is cut off"),
    "too long": (IMAGES, idx(PICTURES) + b"x", "holds more than the [3, 4, 5]"),
    "wrong checksum": (IMAGES, PACKED[:-8] + bytes(4) + PACKED[-4:], "the gzip file is damaged"),
    "a second member": (IMAGES, PACKED + PACKED, "holds more than"),
    "huge": (IMAGES, gzip.compress(struct.pack(">4I", 0x803, 2**31, 28, 28)), "cut off"),
    "overflowing": (IMAGES, struct.pack(">4I", 0x803, 2**31, 2**31, 4), "cut off"),
    "web page": (IMAGES, b"<html>404 Not Found</html>", "not an idx file"),
    "few labels": (LABELS, idx(noise(2)), "2 labels for 3 pictures"),
    "swapped": (LABELS, idx(PICTURES), "not an idx file"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_a_damaged_file_is_named(tmp_path, case):
    name, contents, words = DAMAGE[case]
    (mnist_folder(tmp_path, PICTURES) / name).write_bytes(contents)
    message = failure("inspect", tmp_path)
    assert f"{tmp_path / name}: " in message
    assert words in message


def test_a_missing_file_is_named(tmp_path):
    (mnist_folder(tmp_path, PICTURES) / LABELS).unlink()
    assert f"{LABELS}: No such file" in failure("cat", tmp_path)
    assert "there is no t10k-images-idx3-ubyte" in failure("cat", tmp_path, "--usage", "test")


def rows_by_numpy(images_file):
    def contents(path, offset):
        data = path.read_bytes()
        return np.frombuffer(gzip.decompress(data) if path.suffix == ".gz" else data, np.uint8, offset=offset)

    labels_file = images_file.with_name(images_file.name.replace("images-idx3", "labels-idx1"))
    return rows(contents(images_file, 16).reshape(-1, 28, 28), contents(labels_file, 8))


def test_fashion_mnist():
    want = rows_by_numpy(needs(FASHION_MNIST) / "t10k-images-idx3-ubyte.gz")
    assert lines("cat", FASHION_MNIST, "--usage", "test") == want


def test_mindspores_fixtures():
    [images] = needs(DATA / "mnist").glob("*train-images*")
    assert lines("cat", DATA / "mnist") == rows_by_numpy(images)
