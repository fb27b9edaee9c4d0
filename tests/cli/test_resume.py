"""`cat --save-state` and `--resume`."""

import json
import shutil

import pytest
from command import failure, lines, pipeline, run, transforms
from samples import encode, mnist_folder, noise, picture_folder

SHUFFLE, BATCH = {"op": "shuffle"}, {"op": "batch", "size": 4}
NOT_THREE = {"op": "filter", "column": "index", "operator": "!=", "value": 3}


def numbers(count):
    return {"op": "range", "count": count}


def indexes(*args):
    return [line["index"] for line in lines("cat", *args)]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.json"


def test_limit_counts_this_call_and_epochs_count_from_the_start(tmp_path, state):
    file = pipeline(tmp_path / "p.json", numbers(7), NOT_THREE, BATCH)
    first, last, both = [0, 1, 2, 4], [5, 6], ["--resume", state, "--save-state", state]
    assert indexes(file, "--limit", 0, "--save-state", state) == []
    assert indexes(file, "--limit", 1, *both) == [first]
    assert indexes(file, "--limit", 1, *both) == [last]
    assert indexes(file, "--resume", state) == []
    assert indexes(file, "--epochs", 3, "--limit", 3, *both) == [first, last, first]
    assert indexes(file, "--epochs", 2, *both) == []
    assert indexes(file, "--epochs", 3, *both) == [last]
    assert indexes(file, "--epochs", 4, *both) == [first, last]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.json", "state.json"]


def test_four_ranks_save_one_state_and_five_go_on(tmp_path, state):
    file = pipeline(tmp_path / "p.json", numbers(12), NOT_THREE, BATCH)
    saved = set()
    for rank, number in enumerate([0, 1, 2, 4]):
        assert indexes(file, "--shard", f"{rank}/4", "--limit", 1, "--save-state", state) == [[number]]
        saved.add(state.read_text())
    assert len(saved) == 1
    got = [indexes(file, "--shard", f"{rank}/5", "--resume", state) for rank in range(5)]
    assert got == [[[], []], [[5], [9]], [[6], []], [[7], [10]], [[8], [11]]]


def test_without_batches_the_ranks_take_turns_from_where_they_resume(tmp_path, state):
    file = pipeline(tmp_path / "p.json", numbers(10))
    assert indexes(file, "--shard", "0/2", "--limit", 2, "--save-state", state) == [0, 2]
    assert indexes(file, "--shard", "0/3", "--resume", state) == [4, 7]


@pytest.mark.parametrize("remedy", ["skip", "repair"])
def test_a_run_that_a_bad_picture_ended_goes_on(tmp_path, state, remedy):
    good = encode(noise(4, 4, 3))
    folder = picture_folder(tmp_path / "set", [good, good, good, b"text", good])
    stages = transforms("decode"), {"op": "batch", "size": 2}
    file = pipeline(tmp_path / "p.json", folder, *stages)
    assert len(lines("cat", file, "--save-state", state, status=1)) == 1
    if remedy == "skip":
        pipeline(file, folder, *stages, on_error="skip")
    else:
        (folder / "all/0003.png").write_bytes(good)
    got = [[int(name[4:8]) for name in line["file_name"]] for line in lines("cat", file, "--resume", state)]
    assert got == ([[2], [4]] if remedy == "skip" else [[2, 3], [4]])


def joined(*counts, op="concat", **keys):
    return {"op": op, "inputs": [{"source": numbers(count)} for count in counts], **keys}


IS_SET = {"op": "filter", "column": "index"}

DIFFERENCES = {
    "seed": ({"seed": 1}, {"seed": 2}, ["its seed is 1, but here it is 2"]),
    "added stage": ({}, {"stages": [SHUFFLE]}, ["absent", "shuffle"]),
    "order": ({"stages": [SHUFFLE, BATCH]}, {"stages": [BATCH, SHUFFLE]}, ["shuffle", "batch"]),
    "parameter": ({"stages": [BATCH]}, {"stages": [{**BATCH, "size": 5}]}, ['"size": 4', '"size": 5']),
    "a zero": ({"stages": [IS_SET]}, {"stages": [{**IS_SET, "value": 0}]}, ['"value": 0']),
    "rows": ({}, {"source": numbers(11)}, ["of 10 rows, but the data has 11"]),
    "a join": ({}, {"source": joined(5, 5)}, ["concat"]),
    "inputs": ({"source": joined(5, 5)}, {"source": joined(5, 5, 5)}, ["of 2 inputs, but here there are 3"]),
    "an input": ({"source": joined(4, 6)}, {"source": joined(4, 7)}, ["inputs[1]", "of 6 rows"]),
    "weights": (
        {"source": joined(5, 5, op="mix", weights=[1, 2])},
        {"source": joined(5, 5, op="mix", weights=[1, 3])},
        ["[1, 2]", "[1, 3]"],
    ),
}


@pytest.mark.parametrize("difference", DIFFERENCES)
def test_another_pipeline_is_refused_with_the_difference(tmp_path, state, difference):
    before, after, words = DIFFERENCES[difference]
    file = tmp_path / "p.json"
    file.write_text(json.dumps({"source": numbers(10), **before}))
    run("cat", file, "--limit", 1, "--save-state", state)
    saved = state.read_text()
    file.write_text(json.dumps({"source": numbers(10), **after}))
    message = failure("cat", file, "--resume", state, "--save-state", state, status=2)
    assert all(word in message for word in [str(state), *words]), message
    assert state.read_text() == saved


def test_one_changed_pixel_is_refused_also_in_records(tmp_path, state):
    images = noise(40, 2, 2)
    first = mnist_folder(tmp_path / "first", images)
    images[1, 0, 0] ^= 1
    second = mnist_folder(tmp_path / "second", images)
    for folder in first, second:
        run("convert", folder, f"{folder}.mindrecord")
    for suffix in "", ".mindrecord":
        run("cat", f"{first}{suffix}", "--limit", 1, "--save-state", state)
        assert "data with other content" in failure("cat", f"{second}{suffix}", "--resume", state, status=2)


def test_paths_shards_threads_caches_and_the_grouping_of_transforms_may_change(tmp_path, state):
    folder = picture_folder(tmp_path / "set", list(noise(10, 6, 6, 3)))
    crop = {"op": "random_crop", "size": 3}
    file = pipeline(tmp_path / "p.json", folder, SHUFFLE, transforms("decode", crop), BATCH)
    want = lines("cat", file, "--epochs", 2)[2:]
    run("cat", file, "--limit", 2, "--save-state", state)
    run("convert", folder, tmp_path / "set.mindrecord", "--shards", 3)
    for data in shutil.move(folder, tmp_path / "moved"), tmp_path / "set.mindrecord":
        stages = SHUFFLE, transforms("decode"), {"op": "cache"}, transforms(crop), BATCH
        pipeline(file, data, *stages, {"op": "prefetch", "size": 1}, on_error="replace")
        assert lines("cat", file, "--epochs", 2, "--resume", state, "--threads", 5, "--memory", 9) == want


DAMAGE = {
    "empty": (lambda text: "", 1, "damaged"),
    "cut off": (lambda text: text[:-30], 1, "damaged"),
    "position": (lambda text: text.replace('"taken": 600', '"taken": 601'), 1, "checksum"),
    "buffers": (lambda text: text.replace('"numbers": "0', '"numbers": "1'), 1, "checksum"),
    "letters": (lambda text: text.replace('"numbers": "0', '"numbers": "z'), 1, "not numbers"),
    "lost buffers": (lambda text: text.replace('"buffers"', '"bufers"'), 1, "checksum"),
    "lost epoch": (lambda text: text.replace('"epoch"', '"epic"'), 1, "epoch"),
    "later version": (lambda text: text.replace('"version": 1', '"version": 2'), 1, "of version 2"),
    "other JSON": (lambda text: "[]", 2, "not a saved state"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_state_is_named(tmp_path, state, damage):
    change, status, words = DAMAGE[damage]
    file = pipeline(tmp_path / "p.json", numbers(1000), NOT_THREE)
    run("cat", file, "--limit", 600, "--save-state", state)
    state.write_text(change(state.read_text()))
    message = failure("cat", file, "--resume", state, status=status)
    assert str(state) in message and words in message


def test_a_state_that_cannot_be_read_or_saved_is_a_failure(tmp_path, state):
    file = pipeline(tmp_path / "p.json", numbers(3))
    assert str(state) in failure("cat", file, "--resume", state)
    assert str(file) in failure("cat", file, "--save-state", file / "state.json")
