"""The faults really strike, only where they should, and a sweep finds known flaws."""

import pytest
from faults import ALL_FAULTS, restorer, run_with_fault, sweep

OLD, NEW = "old", "0123456789"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "from").write_text(NEW)
    (tmp_path / "out/to").write_text(OLD)
    return tmp_path


def copy(folder, plan, watched="."):
    return run_with_fault(
        folder / watched, [folder / "from", folder / "out/to", "none"], plan, "careless_copy"
    )


def sweep_copy(folder, fault, flaw):
    def check(trial):
        allowed = [NEW] if trial.status == 0 else [OLD, NEW]
        assert (folder / "out/to").read_text() in allowed, "it is torn"

    args = [folder / "from", folder / "out/to", flaw]
    return sweep(folder, args, fault, check, restorer(folder / "out"), sample=7, program="careless_copy")


def test_it_counts_what_the_program_does(folder):
    totals = copy(folder, "none").totals
    assert (totals.allocations, totals.io_calls, totals.written_bytes, totals.open_files) == (2, 7, 10, 0)


def test_each_call_is_struck_in_turn(folder):
    calls = [trial.call for trial in sweep_copy(folder, "io", "none")]
    assert calls == ["open", "read", "close", "open", "write", "close", "rename"]


def test_only_the_folder_is_struck(folder):
    assert copy(folder, "none", "out").totals.io_calls == 4
    (folder / "ou").mkdir()
    trial = copy(folder, "io_from 1", "ou")
    assert (trial.status, trial.call) == (0, None)


def test_a_fault_may_last(folder):
    assert copy(folder, "io 3").status == 0  # the close after reading
    assert copy(folder, "io_from 3").status == 1


def test_a_full_disk_takes_what_fits(folder):
    assert "No space left" in copy(folder, "full_disk 4").stderr
    assert (folder / "out/to.partial").read_text() == "0123"


def test_a_kill_comes_before_its_call(folder):
    assert copy(folder, "kill 7").was_killed
    assert [(folder / "out" / name).read_text() for name in ("to", "to.partial")] == [OLD, NEW]


@pytest.mark.parametrize("fault", [fault for fault in ALL_FAULTS if fault != "random_kill"])
def test_a_careful_program_passes(folder, fault):
    assert any(trial.status != 0 for trial in sweep_copy(folder, fault, "none"))


@pytest.mark.parametrize(
    ("flaw", "fault", "finding"),
    [
        ("trusts_malloc", "allocation", "it crashes"),
        ("leaks", "allocation", "it leaks memory"),
        ("keeps_a_file_open", "io", "it leaves a file open"),
        ("hides_the_cause", "io", "it does not tell the cause"),
        ("trusts_one_write", "full_disk", "it is torn"),
        ("writes_in_place", "kill", "it is torn"),
    ],
)
def test_a_flaw_is_found(folder, flaw, fault, finding):
    with pytest.raises(pytest.fail.Exception, match=finding):
        sweep_copy(folder, fault, flaw)


@pytest.mark.parametrize(("fault", "total"), [("allocation", "allocations"), ("full_disk", "written_bytes")])
def test_the_calls_of_a_library_count_too(folder, fault, total):
    (folder / "rows.csv").write_text("a\n1\n")
    args = ["convert", folder / "rows.csv", folder / "out/rows.mindrecord"]
    reset = restorer(folder / "out")
    count = getattr(run_with_fault(folder, args).totals, total)

    def is_in_sqlite(number):
        reset()
        return any(
            "sqlite" in name for name in run_with_fault(folder, args, f"{fault} {number}").libraries()[:1]
        )

    assert any(is_in_sqlite(count * tenths // 10) for tenths in range(9, 0, -1))
