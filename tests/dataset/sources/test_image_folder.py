import os

import pytest
from command import failure, lines, pipeline, run
from samples import digest, encode, noise, write_files

PNG = encode(noise(2, 2, 3))


def folder_of(folder, *names):
    """Each file's bytes end with its own name, so that no two are alike."""
    return write_files(folder, {name: PNG + os.fsencode(name) for name in names})


def labelled(*args):
    return [(row["file_name"], row["label"]) for row in lines("cat", *args)]


def classes(*args):
    return lines("inspect", *args, "--json")[0]["classes"]


def test_rows_come_by_class_and_then_by_name_bytewise(tmp_path):
    names = [
        "Zebra/b.png",
        "ant/10.JPG",
        "ant/2.Jpeg",
        "ant/deep/er/1.png",
        "ant/no_extension",
        '猫/é "1".png',
    ]
    folder_of(tmp_path, *reversed(names))
    assert lines("cat", tmp_path) == [
        {"image": digest(PNG + name.encode()), "label": label, "file_name": name}
        for name, label in zip(names, [0, 1, 1, 1, 1, 2], strict=True)
    ]


def test_names_need_not_be_utf8(tmp_path):
    name = os.fsdecode(b"caf\xe9/\xff\n.png")
    folder_of(tmp_path, name)
    assert labelled(tmp_path) == [(name, 0)]
    assert classes(tmp_path) == [os.fsdecode(b"caf\xe9")]


def test_strays_are_passed_over_and_counted(tmp_path):
    strays = [
        ".DS_Store",
        "README",
        "cat/.DS_Store",
        "cat/Thumbs.db",
        "cat/._x.jpg",
        "cat/README",
        "dog/README.md",
    ]
    write_files(tmp_path, dict.fromkeys(strays, b"stray"))
    folder_of(tmp_path, "cat/x.jpg", "dog/y.jpg", "__MACOSX/cat/._x.jpg", ".ipynb_checkpoints/z.jpg")
    assert labelled(tmp_path) == [("cat/x.jpg", 0), ("dog/y.jpg", 1)]
    [warning] = run("cat", tmp_path).stderr.splitlines()
    assert "passed over 9 stray files" in warning


def test_an_empty_class_keeps_its_label(tmp_path):
    folder_of(tmp_path, "a/1.png", "c/1.png")
    (tmp_path / "b").mkdir()
    assert labelled(tmp_path) == [("a/1.png", 0), ("c/1.png", 2)]


def test_links_are_followed(tmp_path):
    folder_of(tmp_path, "store/1.png", "set/a/1.png")
    (tmp_path / "set/a/2.png").symlink_to("../../store/1.png")
    (tmp_path / "set/b").symlink_to("../store")
    want = [digest(PNG + name) for name in (b"set/a/1.png", b"store/1.png", b"store/1.png")]
    assert [row["image"] for row in lines("cat", tmp_path / "set")] == want


@pytest.mark.parametrize(
    ("link", "target", "words"),
    [
        ("a/loop", "..", "a/loop: this link leads back"),
        ("b", "gone", 'the link "b" leads nowhere'),
        ("a/2.png", "gone", "a/2.png: No such file"),
    ],
)
def test_a_bad_link_loses_no_picture_silently(tmp_path, link, target, words):
    folder_of(tmp_path, "a/1.png")
    (tmp_path / link).symlink_to(target)
    assert words in failure("cat", tmp_path)


def test_usage_picks_the_split(tmp_path):
    folder_of(tmp_path, "train/a/1.png", "train/b/2.png", "val/a/3.png", "val/b/4.png")
    train, held_out = [("a/1.png", 0), ("b/2.png", 1)], [("a/3.png", 0), ("b/4.png", 1)]
    assert labelled(tmp_path) == train
    assert labelled(tmp_path, "--usage", "test") == labelled(tmp_path, "--usage", "val") == held_out
    assert labelled(tmp_path, "--usage", "all") == train + held_out
    assert 'no folder for the split "dev"' in failure("cat", tmp_path, "--usage", "dev", status=2)
    assert "has no splits" in failure("cat", tmp_path / "train", "--usage", "test", status=2)


def test_a_split_with_other_classes_keeps_the_labels_of_training(tmp_path):
    folder_of(tmp_path, "train/b/1.png", "train/c/1.png", "train/d/1.png", "test/a/2.png", "test/d/2.png")
    assert labelled(tmp_path, "--usage", "test") == [("d/2.png", 2), ("a/2.png", 3)]
    assert classes(tmp_path, "--usage", "test") == ["b", "c", "d", "a"]
    assert classes(tmp_path) == ["b", "c", "d"]


def test_splits_that_are_read_as_classes_get_a_warning(tmp_path):
    folder_of(tmp_path, "train/a/1.png", "test/a/2.png", "extra/3.png")
    assert 'reading "train" as a class' in run("inspect", tmp_path).stderr


def test_several_folders_share_one_list_of_classes(tmp_path):
    folder_of(tmp_path, "one/b/1.png", "two/a/2.png", "two/b/3.png")
    both = pipeline(tmp_path / "p.json", {"path": ["one", "two"]})
    assert labelled(both) == [("b/1.png", 1), ("a/2.png", 0), ("b/3.png", 1)]


def test_classes_and_extensions_can_be_chosen(tmp_path):
    folder_of(tmp_path / "set", "a/1.png", "a/2.RAW", "b/3.raw", "c/4.raw")
    source = {"op": "image_folder", "path": "set", "classes": ["c", "a"], "extensions": ".raw"}
    assert labelled(pipeline(tmp_path / "p.json", source)) == [("c/4.raw", 0), ("a/2.RAW", 1)]


def test_pictures_outside_class_folders_are_explained(tmp_path):
    assert "one folder for each class" in failure("cat", folder_of(tmp_path, "1.png"))
