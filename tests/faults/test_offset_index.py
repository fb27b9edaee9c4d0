"""A fault while an offset index is made or read never changes the rows, then or later."""

import json

import pytest
from command import pipeline, run
from faults import ALL_FAULTS, READ_FAULTS, assert_no_leftovers, sweep

ROWS, SHOWN = 520, 3  # of 8 kB, since only a file of 4 MiB gets an index


def sweep_index(folder, fault, keeps_index):
    (folder / "rows.csv").write_text("id,text\n" + "".join(f"{row},{'x' * 8100}\n" for row in range(ROWS)))
    stages = [{"op": "skip", "count": ROWS - SHOWN}, {"op": "project", "columns": ["id"]}]
    args = ["cat", pipeline(folder / "p.json", "rows.csv", *stages, on_error="skip"), "--threads", 1]
    env = {"XDG_CACHE_HOME": str(folder / "user")}
    wanted = "".join(json.dumps({"id": row}) + "\n" for row in range(ROWS - SHOWN, ROWS))

    def indexes():
        return [*folder.glob(".*.offsets"), *folder.glob("user/headrace/offsets/[!.]*")]

    run(*args, env=env)
    (path,) = indexes()
    whole = path.read_bytes()

    def reset():
        for file in [*indexes(), *folder.rglob(".*.partial")]:
            file.unlink()
        if keeps_index:
            path.write_bytes(whole)

    def check(trial):
        if trial.status == 0 and "skipped" not in trial.stderr:
            assert trial.stdout == wanted, "the rows are wrong"
        assert set(trial.stdout.splitlines()) <= set(wanted.splitlines()), "the rows are wrong"
        assert all(file.read_bytes() == whole for file in indexes()), "the index is wrong"
        assert indexes() or not keeps_index, "the index is lost"
        assert_no_leftovers(folder, trial)

    return sweep(folder, args, fault, check, reset, sample=6, env=env)


@pytest.mark.parametrize("fault", ALL_FAULTS)
def test_making(tmp_path, fault):
    sweep_index(tmp_path, fault, keeps_index=False)


@pytest.mark.parametrize("fault", READ_FAULTS)
def test_reading(tmp_path, fault):
    sweep_index(tmp_path, fault, keeps_index=True)
