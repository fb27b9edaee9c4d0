"""Gives each fuzz target its seeds, and the inputs that once found a fault."""

import subprocess

import pytest
from command import BUILD
from fuzzing import TARGETS, write_inputs


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_survives_its_inputs(target, tmp_path):
    inputs = write_inputs(target, tmp_path)
    assert inputs
    result = subprocess.run([BUILD / f"fuzz_{target}", *inputs], capture_output=True, timeout=300)
    assert result.returncode == 0, result.stderr[-4000:].decode(errors="replace")
