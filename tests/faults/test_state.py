"""Resuming from a state and saving the next one over it."""

import pytest
from command import pipeline, run
from faults import ALL_FAULTS, assert_no_leftovers, restorer, sweep

BEFORE, DURING = 3, 4
INDEXED = [{"op": "shuffle"}, {"op": "batch", "size": 2}]
STREAM = [
    {"op": "filter", "column": "text", "length": True, "operator": ">", "value": 2},
    {"op": "bucket_batch_by_length", "column": "text", "bucket_boundaries": 6, "bucket_batch_sizes": 2},
    {"op": "shuffle", "buffer_size": 3},
]


@pytest.mark.parametrize("stages", [INDEXED, STREAM], ids=["indexed", "stream"])
@pytest.mark.parametrize("fault", ALL_FAULTS)
def test_no_row_is_lost(tmp_path, fault, stages):
    (tmp_path / "rows.txt").write_text("".join(f"{row}{'x' * (row % 7)}\n" for row in range(40)))
    command = ["cat", pipeline(tmp_path / "p.json", "rows.txt", *stages), "--threads", 2]
    whole = run(*command).stdout.splitlines()
    state = tmp_path / "out/state.json"
    state.parent.mkdir()
    run(*command, "--limit", BEFORE, "--save-state", state)
    old = state.read_bytes()

    def check(trial):
        printed = trial.stdout.splitlines()
        assert printed == whole[BEFORE : BEFORE + len(printed)], "the rows are wrong"
        assert trial.status != 0 or len(printed) == DURING, "rows are missing"
        assert_no_leftovers(state.parent, trial)
        if trial.status == 0 or state.read_bytes() != old:
            rest = run(*command, "--resume", state).stdout.splitlines()
            assert rest == whole[BEFORE + len(printed) :], "the state is not after the last row printed"

    args = [*command, "--resume", state, "--save-state", state, "--limit", DURING]
    sweep(tmp_path, args, fault, check, restorer(state.parent), sample=5)
