"""Bad pictures under `skip` and `replace`, as the commands show them."""

import json
import os

import pytest
from command import failure, lines, pipeline, run, transforms
from samples import digest, encode, noise, picture_folder, write_files

DECODE, BATCH = transforms("decode"), {"op": "batch", "size": 4}
HAS_PIXELS = {"op": "filter", "column": "image", "length": True}
PICTURES = noise(10, 4, 4, 3)
BAD = {1, 6, 7}


def make_folder(path, bad=BAD):
    return picture_folder(path, [b"text" if i in bad else picture for i, picture in enumerate(PICTURES)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return make_folder(tmp_path_factory.mktemp("bad") / "set")


@pytest.fixture(scope="module", params=["folder", "records"])
def data(request, folder):
    if request.param == "folder":
        return folder
    run("convert", folder, folder.with_suffix(".mindrecord"), "--shards", 2)
    return folder.with_suffix(".mindrecord")


def rows(*args):
    """The numbers of the files in each batch; None for a row of zeros."""
    return [[int(name[4:8]) if name else None for name in line["file_name"]] for line in lines("cat", *args)]


def listed(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_skip_leaves_gaps_and_names_each_row_once_over_the_ranks(data, tmp_path):
    file, log = pipeline(tmp_path / "p.json", data, DECODE, BATCH, on_error="skip"), tmp_path / "bad.jsonl"
    assert rows(file) == [[0, 2, 3], [4, 5], [8, 9]]
    assert rows(file, "--shard", "0/2", "--bad-rows", log) == [[0], [4, 5], [8]]
    assert rows(file, "--shard", "1/2", "--bad-rows", log, "--epochs", 2) == 2 * [[2, 3], [], [9]]
    entries = listed(log)
    assert [(entry["epoch"], entry["rank"]) for entry in entries] == [(0, 0), (0, 1), (0, 1), (1, 1), (1, 1)]
    assert {entry["action"] for entry in entries} == {"skipped"}
    warnings = run("cat", file).stderr.splitlines()
    for number, warning, entry in zip(sorted(BAD), warnings, entries[:3], strict=True):
        assert warning == f"headrace: warning: skipped {entry['message']}"
        assert f"000{number}.png" in warning if data.is_dir() else "set.mindrecord" in warning
        assert "row" in warning and "not a JPEG, PNG" in warning


def test_with_pad_a_skipped_row_stays_as_zeros_and_so_do_its_copies(data, tmp_path):
    file = pipeline(
        tmp_path / "p.json", data, DECODE, {"op": "batch", "size": 6, "pad": True}, on_error="skip"
    )
    result = run("cat", file)
    first, last = map(json.loads, result.stdout.splitlines())
    assert first["_valid"] == [True, False, True, True, True, True]
    assert last["_valid"] == [False, False, True, True, False, False]
    want = PICTURES[:6].copy()
    want[1] = 0
    assert first["image"] == digest(want)
    assert len(result.stderr.splitlines()) == len(BAD)


def test_replace_fills_each_gap_with_a_good_row_on_any_ranks(data, tmp_path):
    file = pipeline(tmp_path / "p.json", data, DECODE, BATCH, on_error="replace")
    whole = rows(file, "--bad-rows", tmp_path / "bad.jsonl")
    flat = [number for batch in whole for number in batch]
    assert len(flat) == 10 and not BAD & set(flat)
    assert all(number == position for position, number in enumerate(flat) if position not in BAD)
    assert [entry["action"] for entry in listed(tmp_path / "bad.jsonl")] == 3 * ["replaced"]
    assert [line["image"] for line in lines("cat", file)] == [digest(PICTURES[batch]) for batch in whole]
    halves = [rows(file, "--shard", f"{rank}/2", "--threads", 1 + 4 * rank) for rank in range(2)]
    assert [left + right for left, right in zip(*halves, strict=True)] == whole


@pytest.mark.parametrize("on_error", ["skip", "replace"])
def test_after_a_failed_decision_the_next_row_moves_up(data, tmp_path, on_error):
    file = pipeline(tmp_path / "p.json", data, DECODE, HAS_PIXELS, BATCH, on_error=on_error)
    assert rows(file, "--bad-rows", tmp_path / "bad.jsonl") == [[0, 2, 3, 4], [5, 8, 9]]
    assert [entry["action"] for entry in listed(tmp_path / "bad.jsonl")] == 3 * ["skipped"]
    assert rows(file, "--shard", "1/2") == [[3, 4], [8, 9]]


@pytest.mark.parametrize("stages", [[], [HAS_PIXELS]])
def test_the_share_of_bad_rows_is_limited_in_each_epoch(folder, tmp_path, stages):
    file = pipeline(tmp_path / "p.json", folder, DECODE, *stages, on_error="skip", max_bad_share=0.3)
    assert len(lines("cat", file, "--epochs", 3)) == 3 * 7
    pipeline(file, folder, DECODE, *stages, on_error="skip", max_bad_share=0.29)
    assert len(lines("cat", file, status=1)) == 5
    message = failure("cat", file)
    assert "0007.png" in message and '3 bad of 10 rows, "max_bad_share" (0.29)' in message


def test_replace_ends_when_no_row_is_good(tmp_path):
    folder = make_folder(tmp_path / "set", bad=range(10))
    assert "max_bad_share" in failure(
        "cat", pipeline(tmp_path / "p.json", folder, DECODE, on_error="replace")
    )
    assert rows(
        pipeline(tmp_path / "p.json", folder, DECODE, BATCH, on_error="replace", max_bad_share=1)
    ) == [[], [], []]


def test_the_list_is_json_whatever_a_file_is_called(tmp_path):
    names = ['all/"é\n.png', os.fsdecode(b"all/\xff.png")]
    folder = write_files(tmp_path / "set", dict.fromkeys(names, b"text"))
    file = pipeline(tmp_path / "p.json", folder, DECODE, on_error="skip", max_bad_share=1)
    run("cat", file, "--bad-rows", tmp_path / "bad.jsonl")
    first, second = listed(tmp_path / "bad.jsonl")
    assert names[0] in first["message"] and "all/\\xff.png" in second["message"]


def test_a_list_that_cannot_be_written_ends_the_run(folder, tmp_path):
    file = pipeline(tmp_path / "p.json", folder, DECODE, on_error="skip")
    assert str(file) in failure("cat", file, "--bad-rows", file / "bad.jsonl")


CONVERTED = {
    "skip": ([DECODE], 7),
    "filter": (
        [
            {"op": "shuffle"},
            {"op": "filter", "column": "file_name", "text": ["all/0002.png", "all/0009.png"]},
        ],
        2,
    ),
    "nothing": ([{"op": "filter", "column": "label"}], 0),
    "an empty batch": ([DECODE, {"op": "batch", "size": 2}], 5),
    "pad": ([DECODE, HAS_PIXELS, {**BATCH, "pad": True}], 2),
    "flat_map": (
        [DECODE, {"op": "flat_map", "columns": "image"}, {"op": "project", "columns": ["image", "label"]}],
        28,
    ),
}


@pytest.mark.parametrize("shards", [1, 3, 8])
@pytest.mark.parametrize("case", CONVERTED)
def test_records_hold_what_is_left(folder, tmp_path, case, shards):
    stages, count = CONVERTED[case]
    file, records = (
        pipeline(tmp_path / "p.json", folder, *stages, on_error="skip"),
        tmp_path / "out.mindrecord",
    )
    assert f": {count} rows" in run("convert", file, records, "--shards", shards).stdout
    result = run("cat", records)
    assert (result.stdout, result.stderr) == (run("cat", file).stdout, "")


def join(op, *inputs, **keys):
    return {
        "op": op,
        "inputs": [{"source": {"path": str(path)}, "stages": stages} for path, *stages in inputs],
        **keys,
    }


VERIFIED = {
    "concat": lambda good, bad: [join("concat", [good], [bad])],
    "mix": lambda good, bad: [join("mix", [good], [bad], weights=[9, 1], stop="first")],
    "zip": lambda good, bad: [
        join(
            "zip", [good, {"op": "project", "columns": "label"}], [bad, {"op": "project", "columns": "image"}]
        )
    ],
    "filter": lambda good, bad: [bad, DECODE, HAS_PIXELS, BATCH],
    "flat_map": lambda good, bad: [bad, DECODE, {"op": "flat_map", "columns": "image"}],
    "endless": lambda good, bad: [bad, {"op": "repeat"}, {"op": "shuffle", "buffer_size": 3}],
}


@pytest.mark.parametrize("case", VERIFIED)
def test_verify_names_each_bad_row_once_through_joins_and_streams(folder, tmp_path, case):
    good = picture_folder(tmp_path / "good", list(PICTURES[:2]))
    result = run("verify", pipeline(tmp_path / "p.json", *VERIFIED[case](good, folder)), status=1)
    for number, line in zip(sorted(BAD), result.stdout.splitlines(), strict=True):
        assert f"000{number}.png" in line


def test_inspect_counts_a_stream_by_running_its_decisions(folder, tmp_path):
    def counts(*args):
        (report,) = lines("inspect", pipeline(tmp_path / "p.json", *args, on_error="skip"), "--json")
        return report["rows"], report.get("batches")

    assert counts(folder, DECODE, BATCH) == (10, 3)
    assert counts(folder, DECODE, HAS_PIXELS, BATCH) == (7, 2)
    assert counts(folder, DECODE, HAS_PIXELS, {**BATCH, "drop_remainder": True}) == (7, 1)
    assert counts(folder, DECODE, {"op": "flat_map", "columns": "image"}) == (28, None)
    assert counts(join("concat", [folder, DECODE, HAS_PIXELS], [folder, DECODE]), BATCH) == (17, 5)
    assert counts(folder, DECODE, HAS_PIXELS, {"op": "repeat"}, BATCH) == (None, None)
    assert counts(folder, {"op": "repeat"}, HAS_PIXELS, BATCH) == (None, None)
    assert counts(folder, {"op": "repeat"}, HAS_PIXELS, {"op": "take", "count": 13}, BATCH) == (13, 4)


def test_a_filter_by_label_and_a_project_open_no_picture(tmp_path):
    """A file of more than 2 GiB is an error when it is read."""
    folder = write_files(tmp_path / "set", {"a/0.png": encode(PICTURES[0]), "b/1.png": b""})
    os.truncate(folder / "b/1.png", 2**31 + 1)
    assert "1.png" in failure("cat", folder)
    by_label = pipeline(tmp_path / "p.json", folder, DECODE, {"op": "filter", "column": "label", "value": 0})
    assert [line["image"] for line in lines("cat", by_label)] == [digest(PICTURES[0])]
    labels = pipeline(tmp_path / "p.json", folder, DECODE, {"op": "project", "columns": "label"})
    assert lines("cat", labels) == [{"label": 0}, {"label": 1}]
