"""Saving predictions over older ones."""

import numpy as np
import pytest
from faults import ALL_FAULTS, assert_no_leftovers, restorer, run_with_fault, sweep
from onnx_files import WEIGHT, linear, saved

ROWS = np.random.default_rng(0).normal(size=(700, 2))


@pytest.fixture
def output(tmp_path):
    path = tmp_path / "out/y.npy"
    path.parent.mkdir()
    path.write_bytes(b"old")
    return path


@pytest.fixture
def args(tmp_path, output):
    np.save(tmp_path / "x.npy", ROWS)
    model = saved(linear(), tmp_path / "m.onnx")
    return ["predict", model, "--input", tmp_path / "x.npy", "--output", output]


@pytest.mark.parametrize("fault", ALL_FAULTS)
def test_the_output_is_the_old_one_or_the_whole_new_one(tmp_path, args, output, fault):
    def check(trial):
        assert_no_leftovers(output.parent, trial)
        if trial.status == 0 or output.read_bytes() != b"old":
            np.testing.assert_allclose(np.load(output), np.maximum(ROWS @ WEIGHT, 0), atol=1e-5)

    sweep(tmp_path, args, fault, check, restorer(output.parent), sample=3)


def test_the_output_is_synced_before_it_gets_its_name(args, output):
    restore = restorer(output.parent)
    is_replaced_at_sync = []
    for number in range(1, 1 + run_with_fault(output.parent, args).totals.io_calls):
        restore()
        if run_with_fault(output.parent, args, f"kill {number}").call == "fsync":
            is_replaced_at_sync.append(output.read_bytes() != b"old")
    assert is_replaced_at_sync == [False, True]  # the file's, then its folder's
