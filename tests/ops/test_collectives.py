"""The collective operators from Python. The ranks run this file, and each checks its own results."""

import sys

import numpy as np
import pytest
from binding import ENVIRONMENT, hr
from command import ROOT
from ranks import launch, needs_mpi

# By rank. The largest of the second column is tied, and the first has a zero.
VALUES = np.float32([[[0, 5], [1, -2], [3, 4]], [[2, 5], [-1, 3], [2, 1]], [[4, 1], [2, 2], [-3, 6]]])
SEEDS = np.arange(1, 55, dtype=np.float32).reshape(3, 9, 2)


def on_ranks(count, function, status=0):
    paths = f"{ENVIRONMENT['PYTHONPATH']}:{ROOT / 'tests/support'}"
    return launch(
        count, sys.executable, __file__, function.__name__, status=status, env={"PYTHONPATH": paths}
    )


def expected(rank):
    """Each operator with its parameters, its result here, and the gradient of the sum over the ranks."""
    dy = SEEDS[:, :3].sum(0)
    for name, extreme in ("max", VALUES.max(0)), ("min", VALUES.min(0)):
        ties = extreme == VALUES
        yield "all_reduce", {"reduction": name}, extreme, dy * ties[rank] / ties.sum(0)
    yield "all_reduce", {}, VALUES.sum(0), dy
    yield "all_reduce", {"reduction": "prod"}, VALUES.prod(0), dy * np.delete(VALUES, rank, 0).prod(0)
    yield "all_gather", {}, VALUES.reshape(9, 2), SEEDS.sum(0)[3 * rank : 3 * rank + 3]
    yield "reduce_scatter", {}, VALUES.sum(0)[rank : rank + 1], SEEDS[:, 0]
    yield "broadcast", {"root": 1}, VALUES[1], dy * (rank == 1)


def check_operator(name, params, result, gradient):
    rank = hr.group().rank

    def apply(x):
        return getattr(hr.ops, name)(x, **params)

    slope = hr.grad(lambda x: hr.ops.reduce_sum(apply(x) * SEEDS[rank, : len(result)]))
    for run in lambda function: function, hr.jit:
        np.testing.assert_array_equal(run(apply)(hr.Tensor(VALUES[rank])).numpy(), result)
        np.testing.assert_allclose(run(slope)(hr.Tensor(VALUES[rank])).numpy(), gradient, rtol=1e-6)
    for dtype in np.int64, np.float16:
        np.testing.assert_array_equal(apply(hr.Tensor(VALUES[rank].astype(dtype))).numpy(), result)


def check_all():
    rank, world = hr.group()
    assert world == 3
    for case in expected(rank):
        check_operator(*case)
    with pytest.raises(hr.Error, match="another differs"):
        hr.ops.all_gather(hr.Tensor(np.zeros(rank + 1, np.float32)))
    with pytest.raises(hr.Error, match="a multiple of 3"):
        hr.ops.reduce_scatter(hr.Tensor(np.zeros(4, np.float32)))
    print(f"<{rank}>")


@needs_mpi
def test_values_and_gradients_on_three_ranks():
    output, _ = on_ranks(3, check_all)
    assert all(f"<{rank}>" in output for rank in range(3))


def leave_early():
    if hr.group().rank == 0:
        hr.ops.all_reduce(hr.Tensor(VALUES))


@needs_mpi
def test_a_rank_that_ends_early_does_not_leave_the_others_waiting():
    assert "rank 1 has ended, while others still need it" in on_ranks(2, leave_early, status=1)[1]


def test_a_process_that_is_alone_gets_its_own_tensor():
    assert hr.group() == (0, 1)
    for op in hr.ops.all_reduce, hr.ops.all_gather, hr.ops.reduce_scatter, hr.ops.broadcast:
        np.testing.assert_array_equal(op(hr.Tensor(VALUES)).numpy(), VALUES)
    with pytest.raises(hr.InvalidError, match="the last rank is 0"):
        hr.ops.broadcast(hr.Tensor(VALUES), root=1)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
