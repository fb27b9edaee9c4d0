"""`headrace train` on what it must refuse."""

import fcntl
import os

import numpy as np
import pytest
from command import failure, run
from training import idx_folder, layers, photo_folder, read_checkpoint, recipe, stages, write_checkpoint


@pytest.fixture
def data(tmp_path):
    return idx_folder(tmp_path / "data")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


DENSE = {"op": "dense", "units": 3}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"epoch": 1}, 'unknown key "epoch"; the nearest is "epochs"'),
        ({"layers": [DENSE, {"op": "rleu"}]}, 'layers[1]: unknown layer "rleu"; the nearest is "relu"'),
        ({"layers": [{"op": "dense", "unit": 3}]}, 'dense: unknown key "unit"; the nearest is "units"'),
        ({"layers": [{"op": "dense", "units": "3"}]}, '"units" must be a whole number'),
        ({"layers": []}, '"layers" is empty'),
        ({"loss": {"op": "softmax_crossentropy"}}, 'the nearest is "softmax_cross_entropy"'),
        ({"optimizer": {"op": "momentun"}}, 'unknown optimizer "momentun"; the nearest is "momentum"'),
        ({"schedule": {"op": "cosin"}}, 'the nearest is "cosine"'),
        ({"label_column": "lable"}, 'the nearest is "label"'),
        ({"eval_pipeline": None}, '"eval_pipeline" is missing'),
        ({"eval_pipeline": stages({"op": "shufle"})}, 'the nearest is "shuffle"'),
        ({"pipeline": {"source": {"path": "/x"}}}, '"path" must be relative'),
        ({"pipeline": stages(batch=None)}, 'pipeline: it needs a "batch" stage'),
        ({"pipeline": stages({"op": "repeat"})}, "it repeats for ever"),
    ],
)
def test_a_wrong_recipe(tmp_path, data, out, changes, words):
    message = failure("train", recipe(tmp_path / "r.json", **changes), "--data", data, "--out", out, status=2)
    assert "r.json" in message
    assert words in message
    assert not out.exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--out", "out"], 'training needs "data"'),
        (["--data", "data"], 'training needs "out"'),
        (["--data", "data", "--epochs", 0], 'needs "from"'),
        (["--from", "out", "--epochs", 10**7], '"epochs" must be a whole number from 0 to 1000000'),
    ],
)
def test_wrong_options(tmp_path, options, words):
    assert words in failure("train", recipe(tmp_path / "r.json"), *options, status=2)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {"layers": [DENSE]},
            "layers[0]: dense: the input is float32 [16, 1, 8, 8], expected [batch, features]",
        ),
        (
            {"layers": [{"op": "conv2d", "filters": 1, "size": 9}]},
            "layers[0]: conv2d: the window [9, 9] does not fit in the input [16, 1, 8, 8]",
        ),
        ({"pipeline": {"stages": [{"op": "batch", "size": 4}]}}, "the input is uint8 [4, 8, 8, 1]"),
        (
            {"layers": layers(2), "pipeline": stages()},
            "epoch 1/2, batch 0: softmax_cross_entropy: sample 2 has the label 2",
        ),
        ({"learning_rate": 1e30}, 'the loss is not finite; lower "learning_rate"'),
        ({"learning_rate": 1e39, "pipeline": stages(batch=100)}, '"0.weight" is no longer finite'),
        (
            {"pipeline": stages({"op": "batch", "size": 101, "drop_remainder": True}, batch=None)},
            "the pipeline gives no samples to train on",
        ),
    ],
)
def test_a_run_that_cannot_work_saves_nothing(tmp_path, data, out, changes, words):
    assert words in failure("train", recipe(tmp_path / "r.json", **changes), "--data", data, "--out", out)
    assert not list(out.glob("*safetensors*"))


@pytest.mark.parametrize(
    ("held_out", "words"),
    [
        ({"test": 0}, "the pipeline gives no samples to evaluate"),
        ({"side": 12}, '"4.weight" is float32 [3, 64] in the model, but this input needs float32 [3, 144]'),
    ],
)
def test_held_out_data_is_checked_before_training(tmp_path, data, out, held_out, words):
    other = idx_folder(tmp_path / "other", **held_out)
    assert words in failure(
        "train", recipe(tmp_path / "r.json"), "--data", data, "--eval-data", other, "--out", out
    )
    assert not out.exists()


def test_other_classes(tmp_path, out):
    path = recipe(tmp_path / "r.json", decode=True)
    photos = photo_folder(tmp_path / "photos", ["ant", "bee", "cat"])
    shifted = photo_folder(tmp_path / "shifted", ["ant", "cat", "dog"])
    fewer = photo_folder(tmp_path / "fewer", ["ant", "bee"])
    message = failure("train", path, "--data", photos, "--eval-data", shifted, "--out", out)
    assert f'label 1 is "bee" in {photos} but "cat" in {shifted}' in message
    assert not out.exists()

    run("train", path, "--data", photos, "--out", out)
    checkpoint = out / "checkpoint.safetensors"
    message = failure("train", path, "--from", out, "--epochs", 0, "--eval-data", fewer)
    assert f'label 2 is "cat" in {checkpoint} but absent from {fewer}' in message
    assert '"bee"' in failure("train", path, "--from", out, "--data", shifted, "--out", out)

    nameless = write_checkpoint(tmp_path / "nameless", read_checkpoint(checkpoint)[0])
    result = run("train", path, "--from", nameless, "--epochs", 0, "--eval-data", shifted)
    assert f"{nameless} has no class names" in result.stderr


FITTING = {"1.weight": np.zeros((3, 64)), "1.bias": np.zeros(3)}


@pytest.mark.parametrize(
    ("arrays", "metadata", "words"),
    [
        ({"1.weight": np.zeros((3, 64))}, {}, 'the checkpoint has no "1.bias"'),
        (
            {**FITTING, "1.bias": np.zeros(4)},
            {},
            "float32 [4] in the checkpoint, but this input needs float32 [3]",
        ),
        ({**FITTING, "2.bias": np.zeros(3)}, {}, 'r.json takes "2.bias"'),
        ({**FITTING, "1.bias": np.full(3, np.nan)}, {}, "the loss is not finite"),
        (FITTING, {"headrace_checkpoint": "3"}, "the checkpoint has version 3"),
        (FITTING, {"headrace_checkpoint": "1", "classes": "[1]"}, 'no list of names under "classes"'),
    ],
)
def test_a_checkpoint_that_does_not_fit(tmp_path, data, arrays, metadata, words):
    path = recipe(tmp_path / "r.json", layers=[{"op": "flatten"}, DENSE])
    start = write_checkpoint(tmp_path / "start", arrays, metadata)
    assert words in failure("train", path, "--data", data, "--from", start, "--epochs", 0)


def test_a_folder_that_another_run_holds(tmp_path, data, out):
    out.mkdir()
    descriptor = os.open(out, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    message = failure("train", recipe(tmp_path / "r.json"), "--data", data, "--out", out)
    os.close(descriptor)
    assert "another run is writing to this folder" in message


def test_a_machine_without_openblas(tmp_path, data, out):
    absent = {"HEADRACE_OPENBLAS": str(tmp_path / "absent.so"), "HEADRACE_ISA": "scalar"}
    result = run("train", recipe(tmp_path / "r.json"), "--data", data, "--out", out, env=absent, status=1)
    assert "cannot load OpenBLAS" in result.stderr
    assert "absent.so" in result.stderr
