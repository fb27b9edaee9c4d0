"""Padding, filters and skipped rows: each row that is left counts once."""

import json
import math

import numpy as np
import pytest
from command import failure, lines, run
from training import idx_folder, photo_folder, read_checkpoint, recipe, stages, write_checkpoint

LAYERS = [{"op": "flatten"}, {"op": "dense", "units": 3}]
PADDED = {"op": "batch", "size": 7, "pad": True}


def evaluate(tmp_path, data, eval_pipeline, inputs):
    """With a model that gives every row the probabilities 1/2, 1/4 and 1/4."""
    weights = {"1.weight": np.zeros((3, inputs)), "1.bias": np.log([2.0, 1, 1])}
    path = recipe(tmp_path / "r.json", layers=LAYERS, eval_pipeline=eval_pipeline)
    start = write_checkpoint(tmp_path / "start.safetensors", weights)
    (report,) = lines("train", path, "--eval-data", data, "--from", start, "--epochs", 0, "--json")
    return report["accuracy"], report["eval_loss"]


def expected(right, rows):
    return pytest.approx(
        (right / rows, (right * math.log(2) + (rows - right) * math.log(4)) / rows), rel=1e-5
    )


@pytest.mark.parametrize(
    ("before", "right", "rows"),
    [([], 10, 30), ([{"op": "filter", "column": "label", "operator": "!=", "value": 1}], 10, 20)],
)
def test_padding_is_not_evaluated(tmp_path, before, right, rows):
    data = idx_folder(tmp_path / "data")
    assert evaluate(tmp_path, data, stages(*before, PADDED, batch=None), 64) == expected(right, rows)


@pytest.mark.parametrize("batch", [PADDED, {"op": "batch", "size": 2}])
def test_skipped_rows_are_not_evaluated(tmp_path, batch):
    data = photo_folder(tmp_path / "data", "abc")
    for name in "a/0.png", "a/1.png", "a/3.png":
        (data / name).write_bytes(b"text")
    eval_pipeline = {**stages(batch, decode=True, batch=None), "on_error": "skip"}
    assert evaluate(tmp_path, data, eval_pipeline, 192) == expected(1, 9)


@pytest.mark.parametrize("key", ["pipeline", "eval_pipeline"])
def test_padding_without_its_marks_is_refused(tmp_path, key):
    unmarked = stages(PADDED, {"op": "project", "columns": ["image", "label"]}, batch=None)
    path, data = recipe(tmp_path / "r.json", **{key: unmarked}), idx_folder(tmp_path / "data")
    message = failure("train", path, "--data", data, "--out", tmp_path / "out", status=2)
    assert f'r.json: {key}: it pads its batches but does not keep the bool column "_valid"' in message


@pytest.mark.parametrize(("epochs", "steps_by_epoch"), [(None, [9, 18, 24]), (2, [9, 18])])
def test_skipped_batches_do_not_shorten_a_run_of_steps(tmp_path, epochs, steps_by_epoch):
    data = photo_folder(tmp_path / "data", "abc")
    for name in "a/0.png", "a/1.png", "a/3.png":
        (data / name).write_bytes(b"text")
    singly = {**stages(decode=True, batch=1), "on_error": "skip"}
    path = recipe(tmp_path / "r.json", pipeline=singly, layers=LAYERS, epochs=epochs, steps=24)
    reports = lines("train", path, "--data", data, "--out", tmp_path / "out", "--json")
    assert [report["steps"] for report in reports] == steps_by_epoch
    assert reports[-1]["epoch"] == reports[-1]["epochs"] == len(steps_by_epoch)


def test_padding_and_a_filter_that_keeps_all_change_no_weight(tmp_path):
    data = idx_folder(tmp_path / "data")
    keep_all = {"op": "filter", "column": "label", "operator": "<", "value": 3}
    for name, steps in ("plain", stages(batch=7)), ("padded", stages(keep_all, PADDED, batch=None)):
        run("train", recipe(tmp_path / "r.json", pipeline=steps), "--data", data, "--out", tmp_path / name)
    want, got = (
        read_checkpoint(tmp_path / name / "checkpoint.safetensors")[0] for name in ("plain", "padded")
    )
    np.testing.assert_equal(got, want)


def test_a_bad_row_of_the_first_batch_is_listed_once_an_epoch(tmp_path):
    data, log = photo_folder(tmp_path / "data", "abc"), tmp_path / "bad.jsonl"
    (data / "a/0.png").write_bytes(b"text")
    path = recipe(tmp_path / "r.json", pipeline={**stages(decode=True), "on_error": "skip"})
    run("train", path, "--data", data, "--out", tmp_path / "out", "--bad-rows", log)
    assert [json.loads(line)["epoch"] for line in log.read_text().splitlines()] == [0, 1]
