"""Writers and readers of one output at the same time, and what they make of a writer that has died."""

import fcntl
import os
import shutil
import signal
import time

import pytest
from command import failure, lines, pipeline, run
from conversions import contents, finish, kill_when, numbers, run_any, start
from faults import restorer

WAITING = "waiting for another writer"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def run_of(folder, first, count):
    return numbers(folder / f"{first}.json", first + count, {"op": "skip", "count": first})


def indexes(stdout):
    return [int(line.split()[1][:-1]) for line in stdout.splitlines()]


def hold(path):
    file = path.open("w")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def test_appends_at_the_same_time_all_count(tmp_path, out):
    run("convert", run_of(tmp_path, 0, 100), out / "x", "--shards", 3)
    with hold(out / ".x.lock"):
        writers = [start("convert", run_of(tmp_path, 100 * i, 100), out / "x", "--append") for i in (1, 2, 3)]
        assert all(WAITING in writer.stderr.readline() for writer in writers)
    assert [finish(writer).returncode for writer in writers] == [0, 0, 0]
    assert sorted(indexes(run("cat", out / "x").stdout)) == list(range(400))
    assert len(contents(out)) == 6


def test_of_two_conversions_one_finds_the_name_taken(tmp_path, out):
    with hold(out / ".x.lock"):
        writers = [start("convert", run_of(tmp_path, i, 9), out / "x", "--shards", 1 + i) for i in (0, 1)]
        assert all(WAITING in writer.stderr.readline() for writer in writers)
    results = [finish(writer) for writer in writers]
    winner = [result.returncode for result in results].index(0)
    assert "already exists" in results[1 - winner].stderr
    assert indexes(run("cat", out / "x").stdout) == list(range(winner, winner + 9))


def test_converting_in_place_reads_what_the_writer_before_it_left(tmp_path, out):
    run("convert", run_of(tmp_path, 0, 5), out / "x")
    run("convert", run_of(tmp_path, 5, 9), tmp_path / "x")
    with hold(out / ".x.lock"):
        writer = start("convert", out / "x", out / "x", "--force", "--shards", 2)
        assert WAITING in writer.stderr.readline()
        (tmp_path / "x").rename(out / "x")
    assert finish(writer).returncode == 0
    assert indexes(run("cat", out / "x").stdout) == list(range(5, 14))


def test_waiting_can_be_interrupted(tmp_path, out):
    with hold(out / ".x.lock"):
        writer = start("convert", run_of(tmp_path, 0, 5), out / "x")
        assert WAITING in writer.stderr.readline()
        writer.send_signal(signal.SIGTERM)
        assert finish(writer).returncode == 130
    assert list(contents(out)) == [".x.lock"]


@pytest.mark.parametrize(
    ("name", "read_as"), [("x", "x"), ("x.tar", "x.tar"), ("x.tfrecord", "x-*.tfrecord")]
)
def test_a_reader_gets_one_version(tmp_path, out, name, read_as):
    files = [run_of(tmp_path, 0, 80), run_of(tmp_path, 80, 80)]
    run("convert", files[0], out / name, "--shards", 20)
    for turn in range(1, 7):
        writer = start("convert", files[turn % 2], out / name, "--shards", 20, "--force")
        while writer.poll() is None:
            result = run_any("cat", out / read_as)
            if result.returncode == 0:
                assert indexes(result.stdout) in (list(range(80)), list(range(80, 160)))
            else:
                assert result.returncode == 1 and not result.stdout
        assert finish(writer).returncode == 0


def half_published(tmp_path, out, name, *flags):
    """Leaves `name` as a writer of the rows 9 to 14 does that dies after it has removed old files."""
    run("convert", run_of(tmp_path, 0, 9), out / name, "--shards", 3)
    args = ["convert", run_of(tmp_path, 9, 6), out / name, *flags]
    kill_when(lambda: len(contents(out, hidden=False)) == 1, out, args, restorer(out))
    assert (out / ".headrace-publishing").exists()
    return args


@pytest.mark.parametrize(
    ("name", "read_as"),
    [
        ("x.mindrecord", "x.mindrecord"),
        ("x.mindrecord", "x.mindrecord1"),
        ("x.mindrecord", "x.mindrecord?"),
        ("x.mindrecord", ""),
        ("x.tar", "x-*.tar"),
        ("x.lmdb", "x.lmdb"),
    ],
)
def test_a_reader_completes_a_set_under_any_of_its_names(tmp_path, out, name, read_as):
    half_published(tmp_path, out, name, "--force", "--shards", 2)
    moved = shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copy)
    assert indexes(run("cat", moved / read_as).stdout) == list(range(9, 15))
    assert not (moved / ".headrace-publishing").exists()


def test_files_that_were_changed_since_are_not_touched(tmp_path, out):
    run("convert", run_of(tmp_path, 50, 2), out / "other.tar")
    run("convert", run_of(tmp_path, 0, 9), out / "x", "--shards", 3)
    args = ["convert", run_of(tmp_path, 9, 6), out / "x", "--force", "--shards", 2]
    kill_when(lambda: not (out / "x1").exists(), out, args, restorer(out))
    (out / "x1").write_text("mine")
    before = contents(out)
    assert "x1 has been changed since; remove this file" in failure("cat", out / "x")
    assert "x1 has been changed since" in failure(*args)
    assert indexes(run("cat", out / "other.tar").stdout) == [50, 51]
    assert contents(out) == before


def linked_lmdb(tmp_path, out):
    """Moves out/x.lmdb elsewhere, and leaves a link to it."""
    elsewhere = (out / "x.lmdb").rename(tmp_path / "elsewhere")
    (out / "x.lmdb").symlink_to(elsewhere)
    return elsewhere


def test_a_list_removes_nothing_behind_a_link(tmp_path, out):
    run("convert", run_of(tmp_path, 0, 9), out / "x.lmdb")
    args = ["convert", run_of(tmp_path, 9, 6), out / "x.lmdb", "--force", "--shards", 2]
    written = out / ".headrace-publishing"

    def has_only_written_its_list():
        return written.exists() and written.stat().st_size and (out / "x.lmdb/data.mdb").exists()

    kill_when(has_only_written_its_list, out, args, restorer(out))
    elsewhere = linked_lmdb(tmp_path, out)
    before = contents(elsewhere)
    assert "x.lmdb/data.mdb, which lies behind a link" in failure("cat", out / "x.lmdb")
    assert contents(elsewhere) == before
    (out / "x.lmdb").unlink()
    assert indexes(run("cat", out / "x.lmdb").stdout) == list(range(9, 15))


def test_a_list_puts_its_own_file_in_place_behind_a_link(tmp_path, out):
    run("convert", run_of(tmp_path, 0, 9), out / "x.lmdb")
    args = ["convert", run_of(tmp_path, 9, 6), out / "x.lmdb", "--force"]
    kill_when(lambda: not (out / "x.lmdb/data.mdb").exists(), out, args, restorer(out))
    linked_lmdb(tmp_path, out)
    assert indexes(run("cat", out / "x.lmdb").stdout) == list(range(9, 15))


def test_an_append_that_had_added_its_rows_is_not_repeated_unawares(tmp_path, out):
    args = half_published(tmp_path, out, "x", "--append")
    assert indexes(run("cat", out / "x").stdout) == list(range(15))
    assert "after it had added its rows, so the set has 15. Nothing was appended" in failure(*args)
    run(*args)
    assert len(lines("cat", out / "x")) == 21


def test_only_the_files_of_dead_writers_are_removed(tmp_path, out):
    endless = pipeline(
        tmp_path / "p.json",
        {"op": "range", "count": 10**15},
        {"op": "filter", "column": "index", "value": -1},
    )
    living, dying = [start("convert", endless, out / name, "--threads", 1) for name in ("a.tar", "b.tar")]
    try:
        while len(list(out.glob("*.partial"))) < 2:
            assert living.poll() is None and dying.poll() is None
            time.sleep(0.005)
        dying.kill()
        finish(dying)
        elsewhere = [out / f".{name}.0123456789abcdef-1-0.partial" for name in ("recent", "ancient")]
        for file in [*elsewhere, out / ".notes.partial"]:
            file.touch()
            os.utime(file, (0, time.time() - (29 if "recent" in file.name else 31) * 24 * 3600))
        run("convert", run_of(tmp_path, 0, 3), out / "c.tar")
        assert sorted(file.name.split(".")[1] for file in out.glob("*.partial")) == ["a", "notes", "recent"]
    finally:
        living.kill()
        dying.kill()
        finish(living)


def test_the_lock_names_a_dead_writer_on_another_machine(tmp_path, out):
    (out / ".x.lock").write_text("0123456789abcdef-1")
    for owner in (1, 2):
        (out / f".x.0123456789abcdef-{owner}-0.partial").touch()
    run("convert", run_of(tmp_path, 0, 3), out / "x")
    assert sorted(contents(out)) == [".x.0123456789abcdef-2-0.partial", "x", "x.db"]
