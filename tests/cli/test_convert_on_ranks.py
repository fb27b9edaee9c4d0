"""`convert` under mpirun, against the same command in one process."""

import os
import signal
import time

import numpy as np
import pytest
from command import BUILD, pipeline, run, transforms
from ranks import TIME_LIMIT, launch, needs_mpi, started
from samples import photo_folder, write_files

pytestmark = needs_mpi
CONVERT = BUILD / "headrace", "convert"
FILTER = {"op": "filter", "column": "label", "value": 1}
DECODE = transforms("decode")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def made(folder):
    folder.mkdir()
    return folder


@pytest.fixture
def photos(tmp_path):
    return photo_folder(tmp_path / "photos", 14)


@pytest.mark.parametrize(
    ("name", "ranks", "shards", "stages"),
    [
        ("a.mindrecord", 2, 5, [{"op": "shuffle"}]),
        ("a.mindrecord", 3, 2, [FILTER]),
        ("a.tfrecord", 2, 7, [FILTER]),
        ("a.tar", 3, 4, [DECODE, {"op": "batch", "size": 1}]),
    ],
)
def test_ranks_replace_a_set_by_the_files_of_one_process(photos, tmp_path, name, ranks, shards, stages):
    file = pipeline(tmp_path / "p.json", photos, *stages)
    one, many = made(tmp_path / "one"), made(tmp_path / "many")
    alone = run("convert", file, one / name, "--shards", shards)
    run("convert", photos, many / name, "--shards", 9)
    output, errors = launch(ranks, *CONVERT, file, many / name, "--shards", shards, "--force")
    assert contents(many) == contents(one)
    assert output.split()[1:3] == alone.stdout.split()[1:3]
    assert output.count("\n") == 1
    assert errors.count("have a shard to write") == (ranks > shards)


def test_all_shards_take_the_page_size_that_one_late_row_needs(tmp_path):
    rng = np.random.default_rng(0)
    sizes = [300_000] * 59 + [9_000_000]
    write_files(tmp_path / "in", {f"a/{i:02}.png": rng.bytes(size) for i, size in enumerate(sizes)})
    _, errors = launch(2, *CONVERT, tmp_path / "in", tmp_path / "a.mindrecord", "--shards", 2)
    assert errors.count("stored 60 that cannot be decoded") == 1
    assert run("cat", tmp_path / "a.mindrecord").stdout == run("cat", tmp_path / "in").stdout


def test_with_fixed_sizes_a_large_set_has_the_bytes_of_one_process(tmp_path):
    rng = np.random.default_rng(0)
    write_files(tmp_path / "in", {f"a/{i:02}.png": rng.bytes(400_000 + i) for i in range(50)})
    one, many = made(tmp_path / "one"), made(tmp_path / "many")
    flags = "--shards", 3, "--page-size", 1 << 20, "--header-size", 1 << 15
    run("convert", tmp_path / "in", one / "a.mindrecord", *flags)
    launch(2, *CONVERT, tmp_path / "in", many / "a.mindrecord", *flags)
    assert contents(many) == contents(one)


@pytest.mark.parametrize("name", ["a.mindrecord", "a.tfrecord", "a.tar"])
def test_bad_rows_are_skipped_and_listed_as_by_one_process(photos, tmp_path, name):
    files = sorted(photos.glob("*/*"))
    for file in [*files[:5], files[8], files[-1]]:  # all of rank 0's, and some of the others'
        file.write_bytes(b"no picture")
    file = pipeline(tmp_path / "p.json", photos, DECODE, on_error="skip", max_bad_share=1)
    one, many = made(tmp_path / "one"), made(tmp_path / "many")
    alone = run("convert", file, one / name, "--shards", 3, "--bad-rows", one / "bad")
    output, errors = launch(3, *CONVERT, file, many / name, "--shards", 3, "--bad-rows", many / "bad")
    assert ": 7 rows" in output
    assert errors == alone.stderr
    assert (many / "bad").read_text() == (one / "bad").read_text()
    assert run("cat", many / name).stdout == run("cat", file).stdout


def test_the_share_of_bad_rows_is_that_of_all_ranks(photos, tmp_path):
    for file in sorted(photos.glob("*/*"))[::7]:
        file.write_bytes(b"no picture")
    file = pipeline(tmp_path / "p.json", photos, DECODE, on_error="skip", max_bad_share=0.1)
    _, errors = launch(2, *CONVERT, file, tmp_path / "a.tar", "--shards", 2, status=1)
    assert 'with 2 bad of 14 rows, "max_bad_share" (0.1) is passed' in errors


@pytest.fixture
def old_set(photos, tmp_path):
    """Its path. It must be as it was after the test."""
    path = made(tmp_path / "out") / "a.mindrecord"
    run("convert", photos, path, "--shards", 2)
    before = contents(path.parent)
    yield path
    assert {name: data for name, data in contents(path.parent).items() if name[0] != "."} == before


ONE_PIXEL = transforms("decode", {"op": "resize", "size": [1, 1]})
FOR_HOURS = {"op": "repeat", "count": 10**8}


def test_a_failure_on_one_rank_stops_another_that_has_hours_to_go(photos, old_set, tmp_path):
    write_files(tmp_path / "bad", {"cat/0.jpg": b"no picture"})
    inputs = [{"source": {"path": str(path)}, "stages": [FOR_HOURS]} for path in (photos, tmp_path / "bad")]
    inputs[0]["stages"].append({"op": "take", "count": 10**8})
    file = pipeline(tmp_path / "p.json", {"op": "concat", "inputs": inputs}, ONE_PIXEL)
    _, errors = launch(2, *CONVERT, file, old_set, "--shards", 2, "--force", status=1)
    assert errors.count("headrace: error") == 1
    assert "rank 1: " in errors
    assert "0.jpg" in errors
    assert not list(old_set.parent.glob(".*"))


def test_a_killed_rank_ends_the_job(photos, old_set, tmp_path):
    file = pipeline(tmp_path / "p.json", photos, FOR_HOURS, ONE_PIXEL)
    script = f'echo $$ > "{tmp_path}/pid$OMPI_COMM_WORLD_RANK"; exec "$@"'
    out = old_set.with_name("b.tar")
    with started(2, "sh", "-c", script, "sh", *CONVERT, file, out, "--shards", 2) as launcher:
        deadline = time.monotonic() + TIME_LIMIT
        while len(list(out.parent.glob(".b*"))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        os.kill(int((tmp_path / "pid1").read_text()), signal.SIGKILL)
        _, errors = launcher.communicate(timeout=TIME_LIMIT)
    assert "signal 9" in errors


@pytest.mark.parametrize(
    ("script", "status", "words"),
    [
        (
            'exec "$@" "out$OMPI_COMM_WORLD_RANK.tar"',
            2,
            "rank 1: its pipeline, data, output or options are not",
        ),
        (
            'mkdir $OMPI_COMM_WORLD_RANK; cd $OMPI_COMM_WORLD_RANK; exec "$@" a.tar',
            1,
            "the ranks must share it",
        ),
    ],
)
def test_ranks_that_differ_are_refused(photos, tmp_path, script, status, words):
    shell = "sh", "-c", f'cd "{tmp_path}"; {script}', "sh"
    _, errors = launch(2, *shell, *CONVERT, "--shards", 2, photos, status=status)
    assert errors.count(words) == 1
    assert not list(tmp_path.rglob("*.tar*"))


def test_what_cannot_be_divided_is_done_once(photos, tmp_path):
    out = tmp_path / "a.mindrecord"
    run("convert", photos, out, "--shards", 2)
    _, errors = launch(2, *CONVERT, photos, out, "--append")
    assert errors.count("rank 0 converts alone: appending") == 1
    assert run("cat", out).stdout == 2 * run("cat", photos).stdout

    run("convert", photos, tmp_path / "a.tar.gz")
    _, errors = launch(2, *CONVERT, tmp_path / "a.tar.gz", tmp_path / "b.mindrecord", "--shards", 2)
    assert errors.count("rank 0 converts alone: the input is a stream") == 1
    assert run("cat", tmp_path / "b.mindrecord").stdout == run("cat", photos).stdout
