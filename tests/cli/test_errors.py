"""Each mistake gives its exit status and one message that names the place and the cause."""

import contextlib
import json
import os
import sqlite3
import subprocess

import pytest
from command import BUILD, ROOT, failure, lines, pipeline, run, transforms
from samples import photo_folder, write_files


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return photo_folder(tmp_path_factory.mktemp("photos"), 3)


def only_message(*args, status):
    result = run(*args, status=status)
    [message] = result.stderr.splitlines()
    assert result.stdout == ""
    return message


@pytest.mark.parametrize("command", ["cat", "inspect", "verify", "bench", "convert"])
def test_a_missing_path_and_an_empty_folder(tmp_path, command):
    out = [tmp_path.with_suffix(".mindrecord")] if command == "convert" else []
    assert f"{tmp_path}/gone: No such file" in only_message(command, tmp_path / "gone", *out, status=1)
    assert f"{tmp_path}: the folder is empty" in only_message(command, tmp_path, *out, status=1)


@pytest.mark.parametrize("op", [None, "image_folder", "mnist", "cifar10", "mindrecord"])
def test_a_missing_path_in_a_pipeline_file(tmp_path, op):
    file = pipeline(tmp_path / "p.json", {"path": "gone"} | ({"op": op} if op else {}))
    assert f"{tmp_path}/gone: No such file" in only_message("cat", file, status=1)


def test_a_text_file_named_jpg(tmp_path):
    folder = write_files(tmp_path / "set", {"cat/notes.jpg": b"hello"})
    file = pipeline(tmp_path / "p.json", folder, transforms("decode"))
    want = 'cat/notes.jpg: row 0: column "image": decode: not a JPEG, PNG, BMP, GIF or WebP picture'
    assert want in only_message("cat", file, status=1)
    assert want in only_message("bench", file, status=1)
    assert "notes.jpg: row 0: not a JPEG, PNG" in run("convert", folder, tmp_path / "a.mindrecord").stderr
    assert "a.mindrecord: row 0" in failure("verify", tmp_path / "a.mindrecord")


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9, 0.99999])
def test_a_cut_off_record_file(photos, tmp_path, share):
    out = tmp_path / "a.mindrecord"
    run("convert", photos, out)
    whole = out.read_bytes()
    out.write_bytes(whole[: int(len(whole) * share)])
    for command in ("cat", "verify"):
        message = only_message(command, out, status=1)
        assert f"{out}: " in message
        assert "cut off" in message or "empty" in message


def test_a_file_of_no_known_kind(tmp_path):
    write_files(tmp_path, {"notes.xyz": b"hello"})
    assert "notes.xyz: not a pipeline file" in only_message("cat", tmp_path / "notes.xyz", status=1)


def mapped(*ops, **keys):
    return {"stages": [transforms(*ops, **keys)]}


MISTAKES = [
    ({"stages": [{"op": "shufle"}]}, 'stages[0]: unknown stage "shufle"; the nearest is "shuffle"'),
    (
        mapped("decode", "normalise"),
        'stages[0]: transforms[1]: unknown transform "normalise"; the nearest is "normalize"',
    ),
    (
        {"source": {"op": "imagefolder", "path": "."}},
        'source: unknown source "imagefolder"; the nearest is "image_folder"',
    ),
    ({"source": {"paht": "."}}, 'unknown key "paht"; the nearest is "path"'),
    ({"sead": 1}, 'unknown key "sead"; the nearest is "seed"'),
    (
        {"stages": [{"op": "batch", "batch_size": 2}]},
        'stages[0]: batch: unknown key "batch_size"; the nearest is "size"',
    ),
    ({"stages": [{"op": "batch", "size": "2"}]}, 'stages[0]: batch: "size" must be a whole number'),
    ({"stages": [{"op": "batch", "size": 0}]}, "not 0"),
    ({"stages": ["shuffle"]}, 'stages[0]: a stage must be an object whose "op" is a name'),
    ({"stages": {"op": "shuffle"}}, '"stages" must be a list'),
    ({"stages": [{"op": "decode"}]}, 'it belongs inside a "map" stage'),
    ({"stages": [{"op": "shard", "num_shards": 2, "shard_id": 2}]}, 'must be below "num_shards"'),
    ({"seed": -1}, '"seed" must be a whole number of at least 0'),
    ({"source": None}, 'no "source"'),
    (mapped("decode", column="img"), 'unknown column "img"; the nearest is "image"'),
    (mapped({"op": "resize", "size": 8}), 'a picture needs "decode" first'),
    (mapped("decode", {"op": "normalize", "mean": [1, 2], "std": 1}), "values for 2 channels"),
    (mapped("decode", {"op": "normalize", "mean": 1, "std": 0}), '"std" must be'),
    (mapped("decode", "hwc_to_chw", "random_horizontal_flip"), 'it belongs before "hwc_to_chw"'),
]


@pytest.mark.parametrize(("keys", "words"), MISTAKES, ids=range(len(MISTAKES)))
def test_an_invalid_pipeline_file(photos, tmp_path, keys, words):
    file = tmp_path / "p.json"
    file.write_text(json.dumps({"source": {"path": str(photos)}} | keys))
    message = only_message("cat", file, status=2)
    assert f"{file}: " in message
    assert words in message


@pytest.mark.parametrize("text", ['{\n"seed": 1,}', '{"seed": 1,\n"seed": 2}', '{"stages":\n['])
def test_a_file_that_is_not_json(tmp_path, text):
    (tmp_path / "p.json").write_text(text)
    assert "p.json: line 2, column" in only_message("cat", tmp_path / "p.json", status=2)


def test_a_recipe_and_a_pipeline_file_in_each_others_place(photos, tmp_path):
    assert "this is a recipe for `train`" in only_message("bench", ROOT / "models/lenet.json", status=2)
    file = pipeline(tmp_path / "p.json", photos)
    message = only_message("train", file, "--data", photos, "--out", tmp_path / "run", status=2)
    assert "this is a pipeline file; train takes a recipe" in message


def test_a_pipeline_file_is_known_by_content_and_its_paths_start_beside_it(photos, tmp_path):
    (tmp_path / "près").symlink_to(photos)
    (tmp_path / "recipe").write_text('\r\n{"source": {"path": "près"}}', encoding="utf-8-sig")
    assert lines("cat", tmp_path / "recipe") == lines("cat", photos)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("", "usage: headrace COMMAND"),
        ("dog INPUT", 'unknown command "dog"'),
        ("cat", "usage: headrace cat INPUT"),
        ("cat INPUT INPUT", "usage: headrace cat INPUT"),
        ("convert INPUT", "usage: headrace convert INPUT OUT"),
        ("cat INPUT --force", 'cat does not take "--force"'),
        ("cat INPUT --lim 1", 'cat does not take "--lim"'),
        ("cat INPUT --limit", "--limit needs a value"),
        ("cat INPUT --npy= --limit 0", "--npy needs a value"),
        ("cat INPUT --limit -1", '--limit takes a whole number, not "-1"'),
        ("cat INPUT --epochs 99999999999999999999", "--epochs takes a whole number"),
        ("cat INPUT --threads 0", '"threads" must be a whole number from 1'),
        ("cat INPUT --device tpu", 'one of "cpu", "cuda", not "tpu"'),
        ("cat INPUT --shard 1", "RANK/WORLD"),
        ("cat INPUT --shard 2/2", "must be below the world size"),
        ("cat INPUT --shard 0/0", '"world" must be'),
        ("bench INPUT --epochs 0", "at least 1"),
        ("help resise", 'the nearest is "resize"'),
    ],
)
def test_wrong_usage(photos, args, words):
    assert words in only_message(*[photos if word == "INPUT" else word for word in args.split()], status=2)


def test_output_that_cannot_be_written_is_a_failure(photos):
    with open("/dev/full", "w") as full:
        result = subprocess.run([BUILD / "headrace", "cat", photos], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"cannot write to standard output: No space left" in result.stderr


def test_names_from_the_data_do_not_steer_the_terminal(tmp_path):
    folder = write_files(tmp_path / "set", {"cat/a\x1b[31m.jpg": b"hello"})
    result = run("verify", folder, status=1)
    skipping = pipeline(tmp_path / "p.json", folder, transforms("decode"), on_error="skip", max_bad_share=1)
    for text in (result.stdout, result.stderr, run("cat", skipping).stderr):
        assert "cat/a\\x1b[31m.jpg" in text and "\x1b" not in text
    (tmp_path / "t.csv").write_text("key\x1b[1m\n7\n")
    assert "key\\x1b[1m=7" in run("replay", tmp_path / "t.csv", "--batch", 0).stdout


def test_a_list_of_names_that_is_given_twice_keeps_both(tmp_path, photos):
    fields = ["--index-fields", "label", "--index-fields", "file_name"]
    run("convert", photos, tmp_path / "twice.mindrecord", *fields)
    with contextlib.closing(sqlite3.connect(tmp_path / "twice.mindrecord.db")) as index:
        columns = {row[1] for row in index.execute("PRAGMA table_info(INDEXES)")}
    assert {"label_0", "file_name_0"} <= columns


def test_a_pipe_or_the_standard_output_is_not_replaced_by_a_file(tmp_path):
    file = pipeline(tmp_path / "p.json", {"op": "range", "count": 1})
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "stdout").symlink_to("/proc/self/fd/1")
    for name in "pipe", "stdout":
        with (tmp_path / "rows").open("w") as rows:
            command = [BUILD / "headrace", "cat", file, "--save-state", tmp_path / name]
            result = subprocess.run(command, stdout=rows, stderr=subprocess.PIPE, text=True)
        assert result.returncode == 1 and f"{name}: exists, and is not a file" in result.stderr
    assert (tmp_path / "pipe").is_fifo() and (tmp_path / "stdout").is_symlink()
