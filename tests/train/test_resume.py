"""A run that is stopped and resumed ends as one that never was."""

import fcntl
import json
import os
import signal
import subprocess

import pytest
from command import BUILD, failure, lines, run, transforms
from training import idx_folder, read_checkpoint, recipe, stages

AUGMENTATION = transforms("random_horizontal_flip", {"op": "random_crop", "size": 8, "padding": 1})
EVERYTHING = {
    "pipeline": {"stages": [{"op": "shuffle"}, AUGMENTATION, *stages(batch=3)["stages"]]},
    "layers": [
        {"op": "conv2d", "filters": 4, "size": 3},
        {"op": "batch_norm"},
        {"op": "relu"},
        {"op": "flatten"},
        {"op": "dropout", "rate": 0.3},
        {"op": "dense", "units": 3},
    ],
    "optimizer": {"op": "adam"},
    "learning_rate": 0.01,
    "schedule": {"op": "cosine", "warmup": 0.1},
    "accumulate": 3,  # of 34 batches, so each epoch ends with a step of one sample
    "clip_norm": 1,
    "loss_scaling": "dynamic",
    "loss_scale_interval": 20,
    "early_stopping": {"patience": 100},
    "epochs": 9,
}
STEPS = 9 * 12


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The command, and what it prints and saves when nothing stops it."""
    folder = tmp_path_factory.mktemp("whole")
    command = [
        "train",
        recipe(folder / "r.json", **EVERYTHING),
        "--data",
        idx_folder(folder / "data"),
        "--json",
    ]
    reports = lines(*command, "--out", folder / "out", "--threads", 1)
    assert reports[-1]["steps"] == STEPS
    return command, reports, folder / "out"


def stop_after(step, how, *args):
    """The pipe holds few lines, so the run cannot get far past that step, let alone finish."""
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    command = [BUILD / "headrace", *map(str, args), "--log-every", "1"]
    with subprocess.Popen(command, stdout=writing, stderr=subprocess.DEVNULL) as process:
        os.close(writing)
        with open(reading, "rb", buffering=0) as output:
            while json.loads(output.readline()).get("step", 0) < step:
                pass
            process.send_signal(how)
            output.read()
    return process.returncode


def assert_same_end(out, report, whole):
    _, reports, want = whole
    assert sorted(file.name for file in out.glob("*safetensors*")) == [
        "best.safetensors",
        "checkpoint.safetensors",
    ]
    for file in out.glob("*safetensors*"):
        assert file.read_bytes() == (want / file.name).read_bytes()
    assert {**report, "samples_per_second": 0} == {**reports[-1], "samples_per_second": 0}


@pytest.mark.parametrize(
    ("moments", "saving"),
    [([1, 30, 60], ["--save-every", 5]), ([12, 45], [])],
    ids=["every 5 steps", "every epoch"],
)
def test_killed_and_resumed(tmp_path, whole, moments, saving):
    command = [*whole[0], "--out", tmp_path, "--resume"]
    for threads, step in enumerate(moments, start=1):
        assert stop_after(step, signal.SIGKILL, *command, *saving, "--threads", threads) == -signal.SIGKILL
    (tmp_path / ".checkpoint.safetensors.1-0.partial").write_text("as if killed while saving")
    result = run(*command, "--threads", 2)
    assert "resuming after step" in result.stderr
    assert_same_end(tmp_path, json.loads(result.stdout.splitlines()[-1]), whole)


def test_resumed_in_the_middle_of_a_step(tmp_path, whole):
    command = [*whole[0], "--out", tmp_path, "--resume"]
    pending = 0
    for step in range(1, 60, 2):
        stop_after(step, signal.SIGKILL, *command, "--save-seconds", 1e-9)
        if (tmp_path / "checkpoint.safetensors").exists():
            pending = read_checkpoint(tmp_path / "checkpoint.safetensors", True)[0][
                "optimizer/pending_batches"
            ]
        if pending:
            break
    assert pending
    assert_same_end(tmp_path, lines(*command)[-1], whole)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_the_run_as_it_stands(tmp_path, whole, how):
    command = [*whole[0], "--out", tmp_path]
    assert stop_after(15, how, *command) == 130
    assert 15 <= read_checkpoint(tmp_path / "checkpoint.safetensors", True)[0]["progress/step"] < STEPS
    assert_same_end(tmp_path, lines(*command, "--resume")[-1], whole)


def test_a_finished_run_is_only_reported_again(whole):
    command, _, out = whole
    (report,) = lines(*command, "--out", out, "--resume")
    assert report["samples_per_second"] is None
    assert_same_end(out, report, whole)


def test_another_recipe_or_other_data_is_refused(tmp_path, whole):
    command, _, out = whole
    before = (out / "checkpoint.safetensors").read_bytes()

    def refusal(*args):
        return failure(*args, "--out", out, "--resume", status=2)

    assert "the recipe differs: epochs was 9, and is now 10" in refusal(*command, "--epochs", 10)
    assert "seed was absent, and is now 1" in refusal(*command, "--seed", 1)
    layers = [{**layer, "rate": 0.5} if "rate" in layer else layer for layer in EVERYTHING["layers"]]
    other = recipe(tmp_path / "r.json", **{**EVERYTHING, "layers": layers})
    assert "layers[4].rate was 0.3, and is now 0.5" in refusal("train", other, *command[2:])
    fewer = idx_folder(tmp_path / "fewer", train=99)
    assert f"cannot resume: {fewer}" in refusal(*command, "--data", fewer)
    other_test = idx_folder(tmp_path / "other", test=29)
    assert f"cannot resume: {other_test}" in refusal(*command, "--eval-data", other_test)
    assert (out / "checkpoint.safetensors").read_bytes() == before
