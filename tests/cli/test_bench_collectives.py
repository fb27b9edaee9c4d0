"""`headrace bench --collectives`."""

import json

import pytest
from command import BUILD, failure
from ranks import launch, needs_mpi

BUS_FACTORS = {"all_reduce": 4 / 3, "all_gather": 2 / 3, "reduce_scatter": 2 / 3, "broadcast": 1}


@needs_mpi
def test_three_ranks_report_each_operator_and_size_once():
    flags = "--collectives", "--json", "--max-bytes", 1024, "--seconds", 1e-6
    output, _ = launch(3, BUILD / "headrace", "bench", *flags)
    results = [json.loads(line) for line in output.splitlines()]
    sizes = 264, 1032  # 256 and 1024, rounded up to whole float32 for three
    assert [(r["op"], r["bytes"], r["ranks"]) for r in results] == [
        (op, size, 3) for op in BUS_FACTORS for size in sizes
    ]
    for result in results:
        want = BUS_FACTORS[result["op"]] * result["bytes"] / result["seconds"]
        assert result["bus_bytes_per_second"] == pytest.approx(want, rel=1e-3, abs=1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "bench needs INPUT, or --collectives"),
        (["--collectives", "photos"], "takes no INPUT"),
        (["--collectives", "--epochs", 2], "--epochs is not for --collectives"),
        (["--collectives", "--max-bytes", 3], "must be from 256"),
        (["photos", "--max-bytes", 300], "is for --collectives"),
    ],
)
def test_wrong_usage(arguments, words):
    assert words in failure("bench", *arguments, status=2)
