"""Whatever strikes convert, append or index, the output is the old data or the whole new data."""

import pytest
from command import lines, run
from conversions import EVERY_ROW, contents, kill_after, large_rows, numbers, photos, run_any
from faults import ALL_FAULTS, IS_EXHAUSTIVE, assert_no_leftovers, restorer, sweep

PENDING = "will be in place when Headrace next opens it"


def replacing(name, old_shards, *flags):
    def prepare(folder, out):
        if old_shards:
            run("convert", photos(folder / "old", range(3)), out / name, "--shards", old_shards)
        return ["convert", photos(folder / "new", range(3, 7)), out / name, *flags]

    return prepare


def indexing(folder, out):
    run("convert", photos(folder / "old", range(4)), out / "x.mindrecord", "--shards", 3)
    (out / "x.mindrecord0.seek").unlink()
    (out / "x.mindrecord2.seek").write_bytes(b"damaged")
    return ["index", out / "x.mindrecord"]


def streaming(name):
    def prepare(folder, out):
        odd = {"op": "filter", "column": "index", "value": [1, 3, 5, 7]}
        return ["convert", numbers(folder / "p.json", 8, odd), out / name, "--shards", 2, *EVERY_ROW]

    return prepare


def paging(folder, out):
    source = large_rows(folder / "new", [4.1, 4.1, 0.1, 0.1, 0.1])
    return ["convert", source, out / "x.mindrecord", "--shards", 2, *EVERY_ROW]


def continuing(folder, out):
    args = paging(folder, out)
    kill_after(0.6, out, [*args, "--threads", 1], restorer(out))
    assert (out / ".x.mindrecord.checkpoint").exists()
    for file in out.glob(".*.partial"):
        file.unlink()
    return args


JOBS = {
    "force_3_to_2": replacing("x.mindrecord", 3, "--force", "--shards", 2),
    "append_2": replacing("x.mindrecord", 2, "--append"),
    "index": indexing,
    "checkpoints": paging,
    "continuing": continuing,
    "fresh": replacing("x.mindrecord", 0, "--shards", 2),
    "force_1_to_2": replacing("x.mindrecord", 1, "--force", "--shards", 2),
    "force_2_to_1": replacing("x.mindrecord", 2, "--force"),
    "append_1_checkpoints": replacing("x.mindrecord", 1, "--append", *EVERY_ROW),
    "unknown_length": streaming("x.mindrecord"),
    "tar_2_to_2_checkpoints": replacing("x.tar", 2, "--force", "--shards", 2, *EVERY_ROW),
    "tfrecord_3_to_1": replacing("x.tfrecord", 3, "--force"),
    "lmdb_3_to_2": replacing("x.lmdb", 3, "--force", "--shards", 2),
}
SAMPLED_JOBS = ["force_3_to_2", "append_2", "index", "append_1_checkpoints", "tar_2_to_2_checkpoints"]


class Outcomes:
    """What a job's output folder may hold, from before it and after an unbroken run."""

    def __init__(self, args, out):
        self.args, self.out, self.set = args, out, args[1] if args[0] == "index" else args[2]
        self.reset = restorer(out)
        self.old = contents(out, hidden=False)
        rows = lines("cat", self.set) if "--append" in args else []
        rows += lines("cat", args[1])
        run(*args)
        assert lines("cat", self.set) == rows
        self.new = contents(out)
        assert self.new != self.old

    def check(self, trial):
        is_pending = PENDING in trial.stderr
        found = contents(self.out, hidden=False)
        assert found.items() <= self.old.items() or found.items() <= self.new.items(), "a mix is visible"
        if not is_pending:
            assert_no_leftovers(self.out, trial)
        if (self.out / ".headrace-publishing").exists():
            reader = run_any("cat", self.set, "--limit", 1)
            assert reader.returncode == 0 or not self.old, f"a reader fails: {reader.stderr}"
            found = contents(self.out, hidden=False)
        if trial.status == 0 or is_pending:
            assert found == self.new, "the new data is not there"
        elif trial.was_killed:
            assert found in (self.old, self.new), "it is neither the old data nor the new"
        else:
            assert found == self.old, "the old data is not there"
        if found != contents(self.out):
            self.check_repetition(trial, found)

    def check_repetition(self, trial, found):
        """The same command finishes the work, and removes whatever hidden files there are."""
        result = run_any(*self.args)
        if trial.status == 0 and "--append" in self.args and result.returncode == 0:
            return  # the first had said that it was done, so this was another
        assert result.returncode == 0 or found == self.new, f"it cannot be repeated: {result.stderr}"
        assert contents(self.out) == self.new, "repeating it leaves other files"


@pytest.mark.parametrize("fault", ALL_FAULTS)
@pytest.mark.parametrize("job", JOBS if IS_EXHAUSTIVE else SAMPLED_JOBS)
def test_old_or_whole_new(tmp_path, job, fault):
    out = tmp_path / "out"
    out.mkdir()
    outcomes = Outcomes([*JOBS[job](tmp_path, out), "--threads", 1], out)
    sweep(tmp_path, outcomes.args, fault, outcomes.check, outcomes.reset, sample=3)
