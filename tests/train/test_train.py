"""`headrace train` on small generated data sets: what it does when all is well."""

import json
import math
import re

import numpy as np
import pytest
from command import ROOT, lines, run
from training import (
    idx_folder,
    photo_folder,
    read_checkpoint,
    recipe,
    stages,
    write_checkpoint,
    write_split,
)


@pytest.fixture
def data(tmp_path):
    return idx_folder(tmp_path / "data")


def train(recipe_path, data, out, *options):
    return lines("train", recipe_path, "--data", data, "--out", out, "--json", *options)


def saved(out):
    return (out / "checkpoint.safetensors").read_bytes()


def test_it_learns_and_saves_what_it_learnt(tmp_path, data):
    path, out = recipe(tmp_path / "r.json"), tmp_path / "runs" / "a"
    reports = train(path, data, out, "--epochs", 4)
    assert [report["epoch"] for report in reports] == [1, 2, 3, 4]
    assert reports[-1]["loss"] < reports[0]["loss"] / 5
    assert reports[-1]["accuracy"] == 1
    assert reports[-1]["samples_per_second"] > 0

    assert [file.name for file in out.glob("*safetensors*")] == ["checkpoint.safetensors"]
    arrays, metadata = read_checkpoint(out / "checkpoint.safetensors")
    shapes = {name: array.shape for name, array in arrays.items()}
    assert shapes == {"0.weight": (4, 1, 3, 3), "0.bias": (4,), "4.weight": (3, 64), "4.bias": (3,)}
    assert (metadata["headrace_checkpoint"], metadata["epoch"]) == ("2", "4")
    assert json.loads(metadata["recipe"]) == {**json.loads(path.read_text()), "epochs": 4}

    (again,) = lines("train", path, "--data", data, "--from", out, "--epochs", 0, "--json")
    assert (again["loss"], again["accuracy"], again["eval_loss"]) == (None, 1, reports[-1]["eval_loss"])


def test_lenet_gives_the_same_weights_at_any_thread_count(tmp_path):
    data = idx_folder(tmp_path / "data", train=70, test=3, side=28)
    runs = {"one": ["--threads", 1], "three": ["--threads", 3], "reseeded": ["--seed", 1]}
    weights = {}
    for name, options in runs.items():
        train(ROOT / "models" / "lenet.json", data, tmp_path / name, "--epochs", 1, *options)
        weights[name] = read_checkpoint(tmp_path / name / "checkpoint.safetensors")[0]
    assert saved(tmp_path / "one") == saved(tmp_path / "three")
    assert not np.array_equal(weights["one"]["0.weight"], weights["reseeded"]["0.weight"])
    assert sum(array.size for array in weights["one"].values()) == 61706


LINEAR = [{"op": "flatten"}, {"op": "dense", "units": 2}]


def black_pixels(folder, labels):
    """Data on which only the bias counts, so that every figure can be worked out by hand."""
    for prefix in "train", "t10k":
        write_split(folder, prefix, np.zeros((len(labels), 1, 1), np.uint8), labels)
    return folder


def test_every_sample_counts_once_though_the_last_batch_is_smaller(tmp_path):
    data = black_pixels(tmp_path / "data", [0, 0, 0, 0, 1])
    path = recipe(
        tmp_path / "r.json",
        layers=LINEAR,
        pipeline=stages(batch=4),
        eval_pipeline=stages(batch=4),
        learning_rate=0,
    )
    start = write_checkpoint(tmp_path / "start", {"1.weight": np.zeros((2, 1)), "1.bias": np.log([3, 1])})
    report = train(path, data, tmp_path / "out", "--from", start)[-1]
    loss = pytest.approx(-(4 * math.log(3 / 4) + math.log(1 / 4)) / 5, abs=1e-6)
    assert (report["loss"], report["eval_loss"], report["accuracy"]) == (loss, loss, 0.8)


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        (None, [1, 1, 1, 1, 1, 1]),
        ({"op": "cosine", "warmup": 0.5}, [1 / 3, 2 / 3, 1, 1, 3 / 4, 1 / 4]),
    ],
)
def test_the_schedule_spans_the_epochs(tmp_path, schedule, shares):
    data = black_pixels(tmp_path / "data", [0, 0, 0])
    optimizer = {"op": "momentum", "momentum": 0, "weight_decay": 1}
    keys = {"layers": LINEAR, "pipeline": stages(batch=1), "optimizer": optimizer, "schedule": schedule}
    start = write_checkpoint(tmp_path / "start", {"1.weight": np.ones((2, 1)), "1.bias": np.zeros(2)})
    train(recipe(tmp_path / "r.json", learning_rate=0.5, **keys), data, tmp_path / "out", "--from", start)
    weight = read_checkpoint(tmp_path / "out" / "checkpoint.safetensors")[0]["1.weight"]
    assert weight[0, 0] == pytest.approx(math.prod(1 - 0.5 * share for share in shares), rel=1e-5)


@pytest.mark.parametrize("dtype", ["uint8", "int64"])
def test_labels_may_be_of_any_integer_type(tmp_path, data, dtype):
    cast = {"op": "map", "column": "label", "transforms": [{"op": "type_cast", "dtype": dtype}]}
    want = train(recipe(tmp_path / "a.json", pipeline=stages()), data, tmp_path / "a")
    got = train(
        recipe(tmp_path / "b.json", pipeline=stages(cast), eval_pipeline=stages(cast)), data, tmp_path / "b"
    )
    assert (got[-1]["loss"], got[-1]["accuracy"]) == (want[-1]["loss"], want[-1]["accuracy"])


def test_records_train_as_the_files_that_they_came_from(tmp_path, data):
    path, records = recipe(tmp_path / "r.json"), tmp_path / "records"
    for split in "train", "test":
        run("convert", data, records / f"{split}.mindrecord", "--usage", split)
    want = train(path, data, tmp_path / "a")[-1]
    assert train(path, records, tmp_path / "b")[-1]["eval_loss"] == want["eval_loss"]
    one_file = records / "train.mindrecord"
    assert train(path, one_file, tmp_path / "c")[-1]["accuracy"] is None
    assert train(path, one_file, tmp_path / "d", "--eval-data", data)[-1]["eval_loss"] == want["eval_loss"]


def test_class_names_are_kept(tmp_path):
    classes = ["ant", "bee", 'é "quoted"']
    photos = photo_folder(tmp_path / "photos", classes)
    train(recipe(tmp_path / "r.json", decode=True), photos, tmp_path / "out", "--eval-data", photos)
    assert json.loads(read_checkpoint(tmp_path / "out" / "checkpoint.safetensors")[1]["classes"]) == classes


def test_a_layer_whose_name_has_a_slash_is_read_back(tmp_path, data):
    layers = [{"op": "flatten"}, {"op": "dense", "name": "head/fc", "units": 3}]
    (trained,) = train(recipe(tmp_path / "r.json", layers=layers, epochs=1), data, tmp_path / "out")
    (evaluated,) = lines("eval", tmp_path / "out", "--data", data, "--json")
    assert evaluated["eval_loss"] == trained["eval_loss"]
    run("model", "convert", tmp_path / "out", tmp_path / "w.npz")
    assert sorted(np.load(tmp_path / "w.npz")) == ["head/fc.bias", "head/fc.weight"]


def test_a_second_run_keeps_the_checkpoint_of_the_first(tmp_path, data):
    path, out = recipe(tmp_path / "r.json"), tmp_path / "out"
    train(path, data, out)
    for number in 1, 2:
        earlier, kept = saved(out), out / f"checkpoint.{number}.safetensors"
        result = run("train", path, "--data", data, "--out", out, "--from", out)
        assert f"kept as {kept}" in result.stderr
        assert kept.read_bytes() == earlier != saved(out)
    assert len(list(out.glob("*safetensors*"))) == 3


def test_held_out_rows_that_are_dropped_are_reported(tmp_path, data):
    dropping = stages({"op": "batch", "size": 16, "drop_remainder": True}, batch=None)
    result = run(
        "train",
        recipe(tmp_path / "r.json", eval_pipeline=dropping),
        "--data",
        data,
        "--out",
        tmp_path / "out",
    )
    assert result.stderr.count("only 16 of the 30 held-out samples are evaluated") == 1


def test_the_recipe_of_the_manual(tmp_path, data):
    (text,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/training.md").read_text(), re.DOTALL)
    (tmp_path / "r.json").write_text(text)
    assert train(tmp_path / "r.json", data, tmp_path / "out")[-1]["f1"] == 1


def test_it_learns_from_mixed_labels(tmp_path, data):
    mixing = {"op": "mix_up_batch", "num_classes": 3}
    after_batch = {"op": "map", "columns": ["image", "label"], "transforms": [mixing]}
    pipeline = stages({"op": "shuffle"}, {"op": "batch", "size": 16, "pad": True}, after_batch, batch=None)
    report = train(recipe(tmp_path / "r.json", pipeline=pipeline, epochs=5), data, tmp_path / "out")[-1]
    assert report["accuracy"] == 1
    assert report["loss"] > 0.2  # the labels' own entropy, which no model gets below


def test_each_batch_may_have_a_new_length(tmp_path):
    """More lengths than plans are kept. With equal logits the loss is log(4) at any length."""
    rows = [{"text": [1] * length, "next": [3] + [0] * (length - 1)} for length in range(1, 71)]
    data = tmp_path / "rows.jsonl"
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    pipeline = {"stages": [{"op": "batch", "size": 1}]}
    keys = {"pipeline": pipeline, "eval_pipeline": pipeline, "input_column": "text", "label_column": "next"}
    layers = [{"op": "embedding", "count": 2, "features": 4}]
    path = recipe(tmp_path / "r.json", layers=layers, learning_rate=0, **keys)
    start = write_checkpoint(tmp_path / "start", {"0.weight": np.zeros((2, 4))})
    report = train(path, data, tmp_path / "out", "--eval-data", data, "--from", start)[-1]
    assert report["loss"] == pytest.approx(math.log(4))
    assert report["accuracy"] == np.mean([label == 0 for row in rows for label in row["next"]])
