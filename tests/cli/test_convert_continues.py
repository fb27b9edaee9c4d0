"""A conversion that was interrupted goes on from its checkpoint."""

import gzip
import json
import os
import re
import resource
import signal
import subprocess
import time

import pytest
from command import BUILD, failure, lines, pipeline, run
from conversions import (
    EVERY_ROW,
    contents,
    edit_pipeline,
    finish,
    kill_after,
    large_rows,
    numbers,
    photos,
    start,
)
from faults import restorer

ODD = {"op": "filter", "column": "index", "value": list(range(1, 24, 2))}


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def rows_kept(result):
    return int(re.search(r"continuing from a checkpoint, after (\d+) rows", result.stderr)[1])


def compressed_table(folder):
    text = "a,b\n" + "".join(f"{row},x{row}\n" for row in range(12))
    (folder / "t.csv.gz").write_bytes(gzip.compress(text.encode()))
    return folder / "t.csv.gz"


INPUTS = {
    "photos": lambda folder: photos(folder / "in", range(9)),
    "pages": lambda folder: large_rows(folder / "in", [4.1, 4.1, *[0.2] * 10]),
    "outgrown_pages": lambda folder: large_rows(folder / "in", [*[0.9] * 10, 0.1, 0.1, 0.1, 9, 0.1]),
    "filtered": lambda folder: numbers(folder / "p.json", 24, ODD, {"op": "shuffle", "buffer_size": 4}),
    "batches": lambda folder: numbers(folder / "p.json", 35, {"op": "shuffle"}, {"op": "batch", "size": 3}),
    "stream": compressed_table,
}


@pytest.mark.parametrize(
    ("source", "name", "shards"),
    [
        ("photos", "x.mindrecord", 3),
        ("pages", "x.mindrecord", 1),
        ("pages", "x.mindrecord", 4),
        ("outgrown_pages", "x.mindrecord", 4),
        ("filtered", "x.mindrecord", 1),
        ("filtered", "x.mindrecord", 3),
        ("stream", "x.mindrecord", 2),
        ("batches", "x.tfrecord", 1),
        ("photos", "x.tar", 2),
        ("filtered", "x.tar.gz", 2),
        ("batches", "x.tfrecord.zst", 6),
    ],
)
def test_it_ends_with_the_bytes_of_an_unbroken_run(tmp_path, out, source, name, shards):
    args = ["convert", INPUTS[source](tmp_path), out / name, "--shards", shards]
    reset = restorer(out)
    run(*args)
    assert lines("cat", out / name) == lines("cat", args[1])
    unbroken = contents(out)
    assert kill_after(0.6, out, [*args, *EVERY_ROW], reset) == unbroken
    assert not contents(out, hidden=False)
    assert rows_kept(run(*args, "--threads", 3)) > 0
    assert contents(out) == unbroken


def test_an_append_continues_unless_the_set_has_changed(tmp_path, out):
    source, records = photos(tmp_path / "in", range(9)), out / "x.mindrecord"
    run("convert", source, records, "--shards", 2)
    args, reset = ["convert", source, records, "--append", *EVERY_ROW], restorer(out)
    unbroken = kill_after(0.5, out, args, reset)
    assert rows_kept(run(*args)) > 0
    assert contents(out) == unbroken
    assert lines("cat", records) == 2 * lines("cat", source)

    kill_after(0.5, out, args, reset)
    (out / ".x.mindrecord.lock").unlink()
    for name, data in unbroken.items():
        (out / name).write_bytes(data)
    assert "starting afresh, without the checkpoint: the set has changed" in run(*args).stderr
    assert lines("cat", records) == 3 * lines("cat", source)


def flip_a_byte(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


CHANGES = {
    "the input has changed": lambda folder: os.utime(folder / "in/a/00.jpg", (1, 1)),
    "the state is of another pipeline: its seed": lambda folder: edit_pipeline(folder / "p.json", seed=2),
    "the pipeline has changed": lambda folder: edit_pipeline(
        folder / "p.json", source={"op": "image_folder", "path": "in", "extensions": ["jpg"]}
    ),
    '"on_error" has changed': lambda folder: edit_pipeline(folder / "p.json", on_error="replace"),
    "the options have changed": lambda folder: ["--shards", 2],
    '"resume" is "never"': lambda folder: ["--resume", "never"],
    "it is damaged": lambda folder: flip_a_byte(folder / "out/.x.checkpoint"),
    "it is of another version": lambda folder: (folder / "out/.x.checkpoint").write_text(
        "headrace checkpoint 2\n" + 99 * " "
    ),
    "its file": lambda folder: os.truncate(folder / "out/.x.checkpoint-1", 9),
}


@pytest.mark.parametrize("cause", CHANGES)
def test_another_conversion_starts_afresh(tmp_path, out, cause):
    file = pipeline(
        tmp_path / "p.json", photos(tmp_path / "in", range(6)), {"op": "shuffle"}, on_error="skip"
    )
    kill_after(0.6, out, ["convert", file, out / "x", *EVERY_ROW], restorer(out))
    flags = CHANGES[cause](tmp_path)
    result = run("convert", file, out / "x", *(flags if isinstance(flags, list) else []))
    assert f"starting afresh, without the checkpoint: {cause}" in result.stderr
    assert lines("cat", out / "x") == lines("cat", file)
    assert contents(out) == contents(out, hidden=False)


def test_it_goes_past_the_bad_row_that_ended_it(tmp_path, out):
    table = tmp_path / "t.jsonl"
    table.write_text("".join("{\n" if row == 7 else f'{{"a": {row}}}\n' for row in range(10)))
    args = ["convert", pipeline(tmp_path / "p.json", {"op": "jsonl", "path": "t.jsonl"}), out / "x"]
    assert "row 7" in failure(*args)
    assert not contents(out)
    assert f"to give it up, remove {out}/.x.checkpoint*" in run(*args, *EVERY_ROW, status=1).stderr
    edit_pipeline(args[1], on_error="skip")
    assert rows_kept(run(*args)) == 7
    assert [row["a"] for row in lines("cat", out / "x")] == [0, 1, 2, 3, 4, 5, 6, 8, 9]


def test_bad_rows_and_other_files_are_counted_across_the_break(tmp_path, out):
    source = large_rows(tmp_path / "in", [0.001] * 12)
    args = ["convert", source, out / "x", *EVERY_ROW]
    kill_after(0.5, out, args, restorer(out))
    result = run(*args)
    assert rows_kept(result) > 0
    assert re.search(r"stored 12 that cannot be decoded; the first is .*a/00.png", result.stderr)
    assert "12 rows" in result.stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_signal(tmp_path, out, stop):
    args = ["convert", numbers(tmp_path / "p.json", 50000), out / "x", "--shards", 2]
    process = start(*args, *EVERY_ROW)
    while not (out / ".x.checkpoint").exists():
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(stop)
    assert finish(process).returncode in (130, -signal.SIGKILL)
    assert rows_kept(run(*args)) > 0
    assert run("cat", out / "x").stdout == "".join(json.dumps({"index": i}) + "\n" for i in range(50000))
    assert sorted(contents(out)) == ["x0", "x0.db", "x1", "x1.db"]


def test_a_file_that_cannot_grow(tmp_path, out):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500000, 500000))

    args = ["convert", large_rows(tmp_path / "in", [0.1] * 8), out / "x.tar", *EVERY_ROW]
    command = [BUILD / "headrace", *map(str, args)]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit, restore_signals=False)
    assert result.returncode == 1 and "File too large" in result.stderr
    assert rows_kept(run(*args)) == 4
    assert lines("cat", out / "x.tar") == lines("cat", args[1])


@pytest.mark.parametrize("name", ["x.parquet", "x.CSV", "x.jsonl.gz"])
def test_the_ending_of_another_format_is_refused(tmp_path, out, name):
    file = numbers(tmp_path / "p.json", 3)
    assert "does not write that format" in failure("convert", file, out / name, status=2)
    assert not contents(out)
    run("convert", file, out / name, "--format", "mindrecord")
