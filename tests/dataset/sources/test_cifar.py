import numpy as np
import pytest
from command import DATA, failure, lines, needs, pipeline, run
from samples import digest, noise, outputs, write_files

NAMES = ["air plane", "café", *"cdefghij"]


def picture(labels):
    return noise(32, 32, 3, seed=sum(labels))


def records(*rows):
    """Each row is a tuple of labels."""
    return b"".join(bytes(labels) + picture(labels).transpose(2, 0, 1).tobytes() for labels in rows)


def cifar10(folder):
    files = {
        "data_batch_2.bin": records([9]),
        "data_batch_1.bin": records([3], [0]),
        "test_batch.bin": records([5]),
    }
    return write_files(folder, files)


@pytest.mark.parametrize(("usage", "labels"), [("train", [3, 0, 9]), ("test", [5]), ("all", [3, 0, 9, 5])])
def test_cifar10_gives_interleaved_pictures(tmp_path, usage, labels):
    want = [{"image": digest(picture([label])), "label": label} for label in labels]
    assert lines("cat", cifar10(tmp_path), "--usage", usage) == want


def test_cifar100_gives_both_labels(tmp_path):
    names = [f"class {i}" for i in range(100)]
    write_files(
        tmp_path, {"train.bin": records([19, 99], [0, 4]), "fine_label_names.txt": "\n".join(names).encode()}
    )
    assert lines("cat", tmp_path) == [
        {"image": digest(picture([coarse, fine])), "coarse_label": coarse, "fine_label": fine}
        for coarse, fine in [(19, 99), (0, 4)]
    ]
    assert lines("inspect", tmp_path, "--json")[0]["classes"] == names


@pytest.mark.parametrize(
    ("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), (" \r", "utf-8"), ("\r\n", "utf-16")]
)
def test_the_names_file_may_come_from_any_editor(tmp_path, ending, encoding):
    (cifar10(tmp_path) / "batches.meta.txt").write_bytes(ending.join([*NAMES, "", ""]).encode(encoding))
    assert lines("inspect", tmp_path, "--json")[0]["classes"] == NAMES


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("data_batch_2.bin", records([1])[:-1], "the file is cut off"),
        ("data_batch_2.bin", b"", "the file is cut off"),
        ("data_batch_2.bin", records([1], [10]), "row 1: label is 10, but there are 10 classes"),
        ("batches.meta.txt", b"a\nb\n", "it names 2 classes, expected 10"),
    ],
    ids=["cut", "empty", "label", "names"],
)
def test_a_damaged_file_is_named(tmp_path, name, contents, words):
    (cifar10(tmp_path) / name).write_bytes(contents)
    assert f"{name}: {words}" in failure("cat", tmp_path)


def test_a_missing_batch_is_named(tmp_path):
    assert "there is no data_batch_3.bin" in run("cat", cifar10(tmp_path)).stderr
    (tmp_path / "data_batch_4.bin").write_bytes(records([1]))
    assert "data_batch_3.bin is missing" in failure("cat", tmp_path)
    assert len(lines("cat", tmp_path / "data_batch_*.bin")) == 4
    assert len(lines("cat", tmp_path, "--usage", "test")) == 1
    write_files(tmp_path, {"data_batch_3.bin": records([1]), "data_batch_5.bin": records([1])})
    assert "data_batch" not in run("cat", tmp_path).stderr


def test_the_real_sample(tmp_path):
    folder = needs(DATA / "cifar10-images")
    whole = {"op": "batch", "size": 4000}
    first, second = lines("cat", pipeline(tmp_path / "p.json", folder, whole))
    assert first["label"][:10] == [6, 9, 9, 4, 1, 1, 2, 7, 8, 3]
    assert list(np.bincount(first["label"])) == [396, 366, 420, 384, 422, 393, 414, 385, 407, 413]
    assert list(np.bincount(second["label"])) == [180] * 10
    [images] = outputs({"path": str(folder), "usage": "test"}, whole)
    assert images.mean((0, 1, 2)) == pytest.approx([126.64, 124.24, 114.91], abs=0.005)
