"""Checkpoints and the run folder."""

import json

import numpy as np
import pytest
from command import failure, lines, run
from dashboard import Dashboard
from stored import BATCH, RECIPE, RECORDS, ROWS, STEPS, STOPPED_AFTER, STORED, copy_of, patch, trained
from training import idx_folder, read_checkpoint, recipe


@pytest.fixture
def folder(tmp_path):
    return copy_of("run_1", tmp_path)


def resuming(folder):
    (folder.parent / "recipe.json").write_text(json.dumps(RECIPE))
    return "train", folder.parent / "recipe.json", "--data", RECORDS, "--out", folder, "--resume"


def assert_losses(dashboard, steps):
    curve = dashboard.values("train/loss")
    assert [step for step, _ in curve] == list(range(1, steps + 1))
    np.testing.assert_allclose([loss for _, loss in curve], trained(steps)[1], rtol=1e-5)


def test_the_dashboard_shows_the_run(folder):
    with Dashboard(folder) as dashboard:
        dashboard.catch_up()
        assert_losses(dashboard, STOPPED_AFTER)
        lineage = dashboard.json("document", run=".", name="run.json")
        for file in [*folder.glob("*.json"), *folder.glob("samples/*.png")]:
            assert dashboard.ask("document", run=".", name=file.relative_to(folder)).body == file.read_bytes()
    assert (lineage["state"], lineage["step"], lineage["recipe"]) == ("stopped", STOPPED_AFTER, RECIPE)


@pytest.mark.parametrize("name", ["checkpoint_2", "run_1"])
def test_a_run_goes_on_within_its_epoch(tmp_path, name):
    """A fresh start would have other weights, and a lost velocity or sum would show in the results."""
    folder = copy_of(name, tmp_path)
    reports = lines(*resuming(folder), "--json")
    want, losses = trained(STEPS)
    by_epoch = np.reshape(losses, (-1, ROWS // BATCH)).mean(axis=1)
    assert [report["loss"] for report in reports] == pytest.approx(by_epoch[1:], rel=1e-5)
    got, _ = read_checkpoint(folder / "checkpoint.safetensors")
    assert got.keys() == want.keys()
    for key in want:
        np.testing.assert_allclose(got[key], want[key], atol=1e-5)


def test_its_recording_goes_on_too(folder):
    run(*resuming(folder))
    lineage = json.loads((folder / "run.json").read_text())
    assert (lineage["resumes"], lineage["step"]) == (1, STEPS)
    with Dashboard(folder) as dashboard:
        dashboard.catch_up()
        assert_losses(dashboard, STEPS)


def test_a_recording_of_a_later_version_is_set_aside_whole(folder):
    patch(folder / "run.json", b'"version":1', b'"version":2')
    before = {file.name: file.read_bytes() for file in [*folder.glob("*.json"), *folder.glob("events.*")]}
    assert "the recording of an earlier run is kept in" in run(*resuming(folder)).stderr
    assert {name: (folder / "earlier.1" / name).read_bytes() for name in before} == before


def test_a_checkpoint_of_a_later_version(folder):
    checkpoint = folder / "checkpoint.safetensors"
    patch(checkpoint, b'"headrace_checkpoint":"2"', b'"headrace_checkpoint":"3"')
    before = checkpoint.read_bytes()
    assert "the checkpoint has version 3" in failure(*resuming(folder))
    assert checkpoint.read_bytes() == before


def test_a_checkpoint_of_version_1(tmp_path):
    stored, data = STORED / "checkpoint_1" / "checkpoint.safetensors", idx_folder(tmp_path / "data")
    (report,) = lines("eval", stored, "--data", data, "--json")
    # As the release that wrote it reported.
    assert (report["eval_loss"], report["accuracy"]) == (pytest.approx(0.00787839, rel=1e-4), 1)

    command = ["train", recipe(tmp_path / "r.json"), "--data", data, "--out", tmp_path / "out"]
    run(*command)
    got, want = read_checkpoint(tmp_path / "out" / "checkpoint.safetensors")[0], read_checkpoint(stored)[0]
    for name, weight in want.items():
        np.testing.assert_allclose(got[name], weight, atol=1e-4)

    (tmp_path / "out" / "checkpoint.safetensors").write_bytes(stored.read_bytes())
    assert "it holds only weights" in failure(*command, "--resume", status=2)
