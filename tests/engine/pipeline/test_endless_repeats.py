"""Endless repeats that are nested, or that run dry."""

import pytest
from binding import hr
from command import lines, pipeline
from draws import shuffled

ROWS = {"op": "range", "count": 12}
REPEAT, SHUFFLE = {"op": "repeat"}, {"op": "shuffle"}


def take(count):
    return {"op": "take", "count": count}


def below(limit):
    return {"op": "filter", "column": "index", "operator": "<", "value": limit}


@pytest.mark.parametrize(
    "inner", [[REPEAT], [below(12), REPEAT], [REPEAT | {"count": 2**24}]], ids=["indexed", "stream", "finite"]
)
def test_nested_repeats_draw_anew_in_each_epoch(tmp_path, inner):
    file = pipeline(tmp_path / "p.json", ROWS, SHUFFLE, *inner, take(12), REPEAT, take(24))
    rows = [row["index"] for row in lines("cat", file, "--epochs", 3)]
    passes = [tuple(rows[start : start + 12]) for start in range(0, 72, 12)]
    assert list(passes[0]) == shuffled(range(12), 0, 0)
    assert len(set(passes)) == 6
    assert all(sorted(order) == list(range(12)) for order in passes)


@pytest.mark.parametrize("passes", [-1, 10**6])
def test_one_repeat_gives_each_epoch_a_run_of_the_inputs(tmp_path, passes):
    file = pipeline(tmp_path / "p.json", ROWS, SHUFFLE, REPEAT | {"count": passes}, take(24))
    stride = 2**40 if passes < 0 else passes
    want = [row for epoch in (0, 1, stride, stride + 1) for row in shuffled(range(12), 0, epoch)]
    assert [row["index"] for row in lines("cat", file, "--epochs", 2)] == want


@pytest.mark.parametrize("after", [[], [{"op": "batch", "size": 8}]], ids=["rows", "batches"])
@pytest.mark.parametrize(("limits", "want"), [([0], 0), ([2], 3), ([2, 0], 3), ([2, 0, 1], 6)])
def test_the_length_leaves_out_a_repeat_that_runs_dry(tmp_path, limits, want, after):
    inputs = [{"source": ROWS, "stages": [below(limit), REPEAT, take(3)]} for limit in limits]
    file = pipeline(tmp_path / "p.json", {"op": "concat", "inputs": inputs}, *after)
    assert lines("inspect", file, "--json")[0]["rows"] == want
    assert hr.load(file).count() == len(lines("cat", file))


def test_a_vast_length_is_tested_only_at_its_start(tmp_path):
    for limit, want in (0, 0), (12, 10**15):
        file = pipeline(tmp_path / "p.json", ROWS, below(limit), REPEAT, take(10**15))
        assert lines("inspect", file, "--json")[0]["rows"] == want
