"""Pipeline.convert() under mpirun."""

import sys

from binding import ENVIRONMENT
from command import lines
from ranks import launch, needs_mpi

SCRIPT = """
import sys
import numpy as np
import headrace as hr

rank, _ = hr.group()
numbers = hr.from_arrays({"x": np.arange(11)})
if rank == 1:
    assert numbers.convert(f"{sys.argv[1]}/alone.mindrecord", shards=2) == 11
joint = f"{sys.argv[1]}/joint.mindrecord"
assert numbers.convert(joint, shards=2, all_ranks=True) == 11
try:
    numbers.convert(joint, shards=2, all_ranks=True)
except hr.Error as error:
    print("already exists" in str(error))
assert numbers.skip(2).convert(joint, shards=3, force=True, all_ranks=True) == 9
"""


@needs_mpi
def test_one_rank_converts_alone_and_all_go_on_after_a_joint_failure(tmp_path):
    output, _ = launch(2, sys.executable, "-c", SCRIPT, tmp_path, env=ENVIRONMENT)
    assert output.count("True") == 2
    assert [row["x"] for row in lines("cat", tmp_path / "alone.mindrecord")] == list(range(11))
    assert [row["x"] for row in lines("cat", tmp_path / "joint.mindrecord")] == list(range(2, 11))
