"""A run that meets a fault leaves a whole checkpoint, from which it ends as if it had not."""

import itertools

import pytest
from command import run
from faults import ALL_FAULTS, assert_no_leftovers, restorer, run_with_fault, sweep
from training import idx_folder, read_checkpoint, recipe

NAME = "checkpoint.safetensors"
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


def tiny_run(folder, *flags):
    layers = [{"op": "flatten"}, {"op": "dense", "units": 3}]
    path = recipe(folder / "r.json", layers=layers)
    data = idx_folder(folder / "data", train=16, test=4)
    return ["train", path, "--data", data, "--out", folder / "out", "--threads", 1, *flags]


def saved_by(folder, args):
    """The checkpoint after the first epoch, which is left in place, and that after the second."""
    run(*args, env=ONE_THREAD)
    last = (folder / "out" / NAME).read_bytes()
    calls = run_with_fault(folder, args, env=ONE_THREAD).totals.io_calls
    for number in itertools.count(1, max(1, calls // 16)):
        for file in (folder / "out").iterdir():
            file.unlink()
        assert run_with_fault(folder, args, f"kill {number}", env=ONE_THREAD).was_killed
        if (folder / "out" / NAME).exists():
            assert read_checkpoint(folder / "out" / NAME)[1]["epoch"] == "1"
            for file in (folder / "out").glob(".*"):
                file.unlink()
            return (folder / "out" / NAME).read_bytes(), last


@pytest.mark.parametrize("recording", [["--no-record"], []], ids=["alone", "recorded"])
@pytest.mark.parametrize("fault", ALL_FAULTS)
def test_resuming_and_saving(tmp_path, fault, recording):
    old, new = saved_by(tmp_path, tiny_run(tmp_path, "--no-record"))
    out = tmp_path / "out"

    def check(trial):
        assert [file.name for file in out.glob("checkpoint*")] == [NAME], "the run started again"
        allowed = [new] if trial.status == 0 else [old, new]
        assert (out / NAME).read_bytes() in allowed, "the checkpoint is neither the old nor the new one"
        assert_no_leftovers(out, trial)

    args = tiny_run(tmp_path, "--resume", *recording)
    sweep(tmp_path, args, fault, check, restorer(out), sample=4, env=ONE_THREAD)


@pytest.mark.parametrize("fault", ["io", "io_from", "full_disk", "kill", "random_kill"])
def test_a_new_run_keeps_the_checkpoint_of_an_earlier_one(tmp_path, fault):
    run(*tiny_run(tmp_path, "--no-record", "--seed", 1), env=ONE_THREAD)
    out = tmp_path / "out"
    earlier = (out / NAME).read_bytes()

    def check(trial):
        assert earlier in [file.read_bytes() for file in out.glob("checkpoint*")], "the earlier one is lost"
        assert trial.status != 0 or read_checkpoint(out / NAME)[1]["epoch"] == "2"

    sweep(tmp_path, tiny_run(tmp_path, "--no-record"), fault, check, restorer(out), sample=4, env=ONE_THREAD)
