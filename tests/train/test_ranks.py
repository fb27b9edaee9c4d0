"""Training on several ranks, against the same run in one process."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from command import BUILD, lines, run
from ranks import TIME_LIMIT, launch, needs_mpi, started
from training import idx_folder, photo_folder, read_checkpoint, recipe, stages, write_split

TOLERANCE = 1e-4
HEADRACE = BUILD / "headrace"

# The first batch norm runs with its channels last, and the second on one value a row.
NORMALISED = [
    {"op": "conv2d", "filters": 24, "size": 3, "padding": 1, "bias": False},
    {"op": "batch_norm"},
    {"op": "relu"},
    {"op": "avg_pool2d", "size": 2},
    {"op": "flatten"},
    {"op": "dropout", "rate": 0.3},
    {"op": "dense", "units": 7, "bias": False, "shard": True},
    {"op": "batch_norm"},
    {"op": "tanh"},
    {"op": "dense", "units": 3},
]


def train(ranks, path, data, out, *flags):
    command = [
        "train",
        path,
        "--data",
        data,
        "--out",
        out,
        "--json",
        "--log-every",
        1,
        "--threads",
        1,
        *flags,
    ]
    if ranks == 1:
        return lines(*command)
    return [json.loads(line) for line in launch(ranks, HEADRACE, *command)[0].splitlines()]


def figures_of(report):
    return {key: value for key, value in report.items() if value is not None and key != "samples_per_second"}


def assert_same_reports(got, want):
    assert len(got) == len(want)
    for line, wanted in zip(got, want, strict=True):
        assert figures_of(line) == pytest.approx(figures_of(wanted), abs=TOLERANCE, rel=0)


def assert_same_files(got, want):
    (arrays, _), (wanted, _) = read_checkpoint(got, whole=True), read_checkpoint(want, whole=True)
    assert {name: array.shape for name, array in arrays.items()} == {n: a.shape for n, a in wanted.items()}
    for name, array in arrays.items():
        size = max(1, np.abs(wanted[name]).max())  # accumulated gradients carry the loss scale
        np.testing.assert_allclose(array, wanted[name], atol=TOLERANCE * size, rtol=0, err_msg=name)


def assert_tracks(ranks, path, data, folder, *flags):
    want = train(1, path, data, folder / "one", *flags)
    assert_same_reports(train(ranks, path, data, folder / "several", *flags), want)
    for file in (folder / "one").glob("*.safetensors"):
        assert_same_files(folder / "several" / file.name, file)
    return want


def normalised_recipe(folder, **changes):
    """With 93 rows, an epoch's batches have 10 and then 3, which leaves one of four ranks without any."""
    keys = {
        "pipeline": stages({"op": "shuffle"}, batch=10),
        "eval_pipeline": stages(batch=7),
        "layers": NORMALISED,
        "learning_rate": 0.01,
        "metrics": ["f1", "top_2", "perplexity"],
        "epochs": 5,
    }
    return recipe(folder / "recipe.json", **keys | changes), idx_folder(folder / "data", train=93, test=29)


@needs_mpi
@pytest.mark.parametrize(
    ("ranks", "flags"),
    [(2, []), (4, []), (3, ["--eager"]), (2, ["--recompute", "--without", "channels_last"])],
)
def test_fifty_steps_with_batch_norm_dropout_and_a_sharded_layer(tmp_path, ranks, flags):
    reports = assert_tracks(ranks, *normalised_recipe(tmp_path), tmp_path, *flags)
    assert reports[-1]["steps"] == 50


@needs_mpi
def test_a_sharded_optimizer_with_accumulation_clipping_and_the_best_weights(tmp_path):
    changes = {
        "accumulate": 3,
        "clip_norm": 0.5,
        "early_stopping": {"patience": 9},
        "loss_scaling": "dynamic",
    }
    path, data = normalised_recipe(tmp_path, optimizer={"op": "adam", "epsilon": 1e-4}, **changes)
    assert_tracks(3, path, data, tmp_path, "--shard-optimizer")
    assert (tmp_path / "several" / "best.safetensors").exists()


@needs_mpi
def test_large_gradients_are_summed_while_the_backward_pass_goes_on(tmp_path):
    wide = [{"op": "dense", "units": 520}, {"op": "tanh"}]
    layers = [{"op": "flatten"}, {"op": "repeat", "count": 3, "layers": wide}, {"op": "dense", "units": 3}]
    path = recipe(tmp_path / "recipe.json", layers=layers, learning_rate=0.002, epochs=1)
    data = idx_folder(tmp_path / "data", train=40)
    assert_tracks(2, path, data, tmp_path)
    flags = "--data", data, "--out", tmp_path / "shown", "--steps", 1, "--show", "overlap"
    _, graph = launch(2, HEADRACE, "train", path, *flags)
    order = re.findall(r"begin_sum|matmul|end_sum", graph[graph.index("begin_sum") : graph.index("end_sum")])
    assert order.count("begin_sum") == 3  # the two weights of 1 MB, and the rest
    assert order[:2] == ["begin_sum", "matmul"]


def token_recipe(folder, count=253):
    """Each pixel is an id, and its own label. Some are ignored, so the ranks' terms differ in number."""
    pipeline = {"stages": [{"op": "batch", "size": 5}]}
    layers = [
        {"op": "flatten"},
        {"op": "embedding", "count": count, "features": 8, "shard": True},
        {"op": "transformer_block", "heads": 2, "hidden": 8, "dropout": 0.2},
        {"op": "dense", "units": 251, "shard": True},
    ]
    loss = {"op": "softmax_cross_entropy", "ignore_index": 7}
    keys = {"pipeline": pipeline, "eval_pipeline": pipeline, "layers": layers, "loss": loss}
    for prefix, rows in ("train", 21), ("t10k", 6):
        ids = np.random.default_rng(rows).choice(np.uint8([7, 7, 7, *range(0, 251, 10)]), (rows, 12, 1))
        write_split(folder / "data", prefix, ids, [0] * rows)
    return recipe(folder / "recipe.json", label_column="image", **keys), folder / "data"


@needs_mpi
def test_a_sharded_embedding_and_attention_with_ignored_labels(tmp_path):
    assert_tracks(3, *token_recipe(tmp_path), tmp_path)


@needs_mpi
def test_an_id_beyond_a_sharded_table_is_refused(tmp_path):
    path, data = token_recipe(tmp_path, count=99)
    _, errors = launch(2, HEADRACE, "train", path, "--data", data, "--out", tmp_path / "run", status=1)
    assert errors.count("headrace: error") == 1
    assert "embedding" in errors


def photos_with_a_bad_one(folder, **keys):
    data = photo_folder(folder / "photos", ["a", "b", "c"])
    (data / "b" / "3.png").write_bytes(b"not a picture")  # row 7, and so the second rank's
    return recipe(folder / "recipe.json", pipeline=stages(decode=True, batch=2) | keys), data


@needs_mpi
def test_a_skipped_row_may_leave_a_rank_without_any(tmp_path):
    assert_tracks(2, *photos_with_a_bad_one(tmp_path, on_error="skip"), tmp_path)


@needs_mpi
def test_the_failure_of_one_rank_is_told_once_and_leaves_the_last_checkpoint(tmp_path):
    path, data = photos_with_a_bad_one(tmp_path)
    flags = "--data", data, "--out", tmp_path / "run", "--save-every", 1
    _, errors = launch(2, HEADRACE, "train", path, *flags, status=1)
    (message,) = (line for line in errors.splitlines() if line.startswith("headrace"))
    assert message.startswith("headrace: error: rank 1: ")
    assert "3.png" in message
    assert read_checkpoint(tmp_path / "run" / "checkpoint.safetensors", whole=True)[0]["progress/step"] == 3


@needs_mpi
def test_a_loss_that_is_not_finite_is_told_once(tmp_path):
    path, data = recipe(tmp_path / "recipe.json", learning_rate=1e30), idx_folder(tmp_path / "data")
    _, errors = launch(2, HEADRACE, "train", path, "--data", data, "--out", tmp_path / "run", status=1)
    assert errors.count("headrace: error") == 1
    assert "finite" in errors


def signal_a_rank(number, path, data, out):
    """Signals the last of two ranks after a few steps. Gives the launcher's status and messages."""
    script = f'echo $$ > "{out}.$OMPI_COMM_WORLD_RANK"; exec "$@"'
    flags = "--data", data, "--out", out, "--log-every", 1, "--save-every", 2, "--shard-optimizer"
    with started(2, "sh", "-c", script, "sh", HEADRACE, "train", path, *flags) as launcher:
        for _ in range(5):
            launcher.stdout.readline()
        os.kill(int(Path(f"{out}.1").read_text()), number)
        _, errors = launcher.communicate(timeout=TIME_LIMIT)
    return launcher.returncode, errors


@needs_mpi
@pytest.mark.parametrize(("number", "words"), [(signal.SIGINT, "rank 1: "), (signal.SIGKILL, "signal 9")])
def test_a_run_whose_rank_is_stopped_resumes_on_another_number(tmp_path, number, words):
    path, data = normalised_recipe(tmp_path, epochs=10**5)
    status, errors = signal_a_rank(number, path, data, tmp_path / "run")
    assert status == 128 + number
    assert words in errors

    def steps_of(ranks, out, count):
        flags = "--data", data, "--out", out, "--json", "--log-every", 1, "--resume", "--no-record"
        with started(ranks, HEADRACE, "train", path, *flags) as launcher:
            reports = map(json.loads, launcher.stdout)
            return [next(line for line in reports if "step" in line) for _ in range(count)]

    saved = int(read_checkpoint(tmp_path / "run" / "checkpoint.safetensors", whole=True)[0]["progress/step"])
    assert saved >= 4
    assert_same_reports(steps_of(3, tmp_path / "run", 12), steps_of(1, tmp_path / "one", saved + 12)[saved:])


def test_several_ranks_without_the_plugin_are_an_error(tmp_path, monkeypatch):
    path, data = recipe(tmp_path / "recipe.json"), idx_folder(tmp_path / "data")
    monkeypatch.setattr("command.BUILD", Path(shutil.copy(HEADRACE, tmp_path)).parent)
    arguments = "train", path, "--data", data, "--out", tmp_path / "run", "--steps", 1
    errors = run(*arguments, status=1, env={"SLURM_STEP_NUM_TASKS": "2"}).stderr
    assert "SLURM_STEP_NUM_TASKS says that there are 2 ranks: cannot load" in errors
    assert "expected a number of ranks" in run(*arguments, status=2, env={"PMI_SIZE": "two"}).stderr
    assert not (tmp_path / "run").exists()
    run(*arguments, env={"OMPI_COMM_WORLD_SIZE": "1", "SLURM_NTASKS": "4"})
