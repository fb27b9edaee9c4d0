"""`headrace train --device cuda` against the CPU."""

import json

import numpy as np
import pytest
from command import ROOT, lines, run
from loader_gpu import ENVIRONMENT, IS_REAL, needs_gpu, needs_simulator
from training import idx_folder, read_checkpoint, recipe, stages

pytestmark = needs_gpu


def train(path, data, out, *flags, device="cuda"):
    """The last report, and the weights with the optimizer's states."""
    arguments = [path, "--data", data, "--out", out, "--json", "--device", device, *flags]
    report = lines("train", *arguments, env=ENVIRONMENT)[-1]
    return report, read_checkpoint(out / "checkpoint.safetensors", whole=True)[0]


def assert_trains_as_on_cpu(folder, path, data, *flags, tolerance=2e-4):
    report, tensors = train(path, data, folder / "gpu", *flags)
    want, want_tensors = train(path, data, folder / "cpu", *flags, device="cpu")
    for figure in "loss", "eval_loss":
        assert report[figure] == pytest.approx(want[figure], tolerance)
    assert tensors.keys() == want_tensors.keys()
    for name, wanted in want_tensors.items():
        if wanted.dtype == np.float32:
            np.testing.assert_allclose(tensors[name], wanted, 10 * tolerance, tolerance, err_msg=name)
    return report


def shrunk(folder, name, batch, **changes):
    keys = json.loads((ROOT / "models" / name).read_text()) | changes
    for pipeline in "pipeline", "eval_pipeline":
        keys[pipeline]["stages"][-1]["size"] = batch
    (folder / name).write_text(json.dumps(keys))
    return folder / name


def test_lenet_trains_and_is_evaluated_as_on_the_cpu(tmp_path):
    data = idx_folder(tmp_path / "data", train=7, test=3, side=28)
    report = assert_trains_as_on_cpu(tmp_path, shrunk(tmp_path, "lenet.json", 2, epochs=1), data)
    (again,) = lines("eval", tmp_path / "gpu", "--data", data, "--device", "cuda", "--json", env=ENVIRONMENT)
    assert (again["eval_loss"], again["accuracy"]) == (report["eval_loss"], report["accuracy"])


def test_a_small_gpt_with_dropout_trains_as_on_the_cpu(tmp_path):
    (tmp_path / "text.txt").write_text("the quick brown fox jumps over the lazy dog\n" * 15)
    layers = [
        {"op": "embedding", "count": 128, "features": 8},
        {"op": "position_embedding", "length": 64},
        {"op": "transformer_block", "heads": 2, "causal": True, "dropout": 0.1},
        {"op": "layer_norm"},
        {"op": "dense", "units": 128},
    ]
    # Where a gradient is only rounding, as that of the keys' bias is, Adam would blow it up.
    path = shrunk(
        tmp_path, "gpt.json", 2, layers=layers, optimizer={"op": "adam_weight_decay", "epsilon": 1e-4}
    )
    assert_trains_as_on_cpu(tmp_path, path, tmp_path / "text.txt")


NORMED = [
    {"op": "conv2d", "filters": 24, "size": 3, "padding": 1, "bias": False},
    {"op": "batch_norm"},
    {"op": "relu"},
    {"op": "max_pool2d", "size": 2},
    {"op": "flatten"},
    {"op": "dense", "units": 3},
]


@pytest.mark.parametrize(
    ("changes", "flags", "tolerance"),
    [
        ({"layers": NORMED, "accumulate": 2, "clip_norm": 1}, [], 2e-4),
        ({"layers": NORMED, "learning_rate": 0.002}, ["--precision", "bfloat16"], 5e-2),
        ({"learning_rate": 0.002, "loss_scale": 128}, ["--precision", "float16"], 2e-2),
        ({"early_stopping": {"metric": "accuracy", "patience": 1}, "epochs": 4}, ["--save-every", 2], 2e-4),
        ({"pipeline": stages({"op": "batch", "size": 16, "pad": True}, batch=0)}, [], 2e-4),
        ({}, ["--eager"], 2e-4),
    ],
    ids=["accumulated", "bfloat16", "float16", "early stopping", "padded", "eager"],
)
def test_the_trainers_features_agree(tmp_path, changes, flags, tolerance):
    data = idx_folder(tmp_path / "data", train=40, test=10)
    assert_trains_as_on_cpu(
        tmp_path, recipe(tmp_path / "r.json", **changes), data, *flags, tolerance=tolerance
    )


def test_large_batches_are_read_where_the_pipeline_left_them(tmp_path):
    data = idx_folder(tmp_path / "data", train=160, test=4, side=32)
    layers = [{"op": "flatten"}, {"op": "dense", "units": 3}]
    assert_trains_as_on_cpu(
        tmp_path, recipe(tmp_path / "r.json", layers=layers, learning_rate=0.001), data, "--no-record"
    )


def test_a_bad_label_is_named_and_no_checkpoint_is_written(tmp_path):
    path = recipe(tmp_path / "r.json", layers=[{"op": "flatten"}, {"op": "dense", "units": 2}])
    arguments = [path, "--data", idx_folder(tmp_path / "data"), "--out", tmp_path / "run", "--device", "cuda"]
    assert (
        "has the label 2, but the 2 outputs stand for 0 to 1"
        in run("train", *arguments, status=1, env=ENVIRONMENT).stderr
    )
    assert not (tmp_path / "run" / "checkpoint.safetensors").exists()


def test_a_loss_that_is_not_finite_is_traced_to_its_operator(tmp_path):
    path = recipe(tmp_path / "r.json", learning_rate=1e30)
    arguments = [path, "--data", idx_folder(tmp_path / "data"), "--out", tmp_path / "run", "--device", "cuda"]
    assert "finite; lower" in run("train", *arguments, status=1, env=ENVIRONMENT).stderr


@needs_simulator
@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("no_driver", "no NVIDIA driver is installed"),
        ("none", "finds no GPU"),
        ("8", "too little GPU memory for a step: it needs"),
    ],
)
def test_what_is_missing_is_named(tmp_path, state, message):
    path = recipe(tmp_path / "r.json", layers=[{"op": "flatten"}, {"op": "dense", "units": 50000}])
    arguments = [path, "--data", idx_folder(tmp_path / "data"), "--out", tmp_path / "run", "--device", "cuda"]
    assert (
        message
        in run("train", *arguments, status=1, env=ENVIRONMENT | {"HEADRACE_SIMULATED_GPU": state}).stderr
    )


@pytest.mark.skipif(not IS_REAL, reason="the simulator has no cuDNN or cuBLASLt")
def test_choices_are_timed_once_and_then_give_the_same_bits(tmp_path, monkeypatch):
    choices = tmp_path / "choices.txt"
    monkeypatch.setenv("HEADRACE_CUDA_CHOICES", str(choices))
    path, data = recipe(tmp_path / "r.json", layers=NORMED), idx_folder(tmp_path / "data")
    _, first = train(path, data, tmp_path / "first", "--precision", "bfloat16")
    chosen = choices.read_text()
    assert all(kind in chosen for kind in ["convolution 0", "convolution 2", "product"])
    _, second = train(path, data, tmp_path / "second", "--precision", "bfloat16")
    assert choices.read_text() == chosen
    assert all(np.array_equal(first[name], second[name]) for name in first if "/" not in name)
