"""Pipelines that the planner refuses, because they would give wrong rows without a sign."""

import pytest
from command import failure, lines, pipeline, transforms
from samples import noise, picture_folder


def test_a_replacement_never_comes_from_another_part_of_a_split(tmp_path):
    (tmp_path / "numbers.txt").write_text("0\nx\n2\n3\n4\n5\n")
    source = {"op": "text_file", "path": "numbers.txt"}
    parse = transforms({"op": "to_number", "data_type": "int32"}, column="text")
    batch, split = {"op": "batch", "size": 2}, {"op": "split", "part": 0, "randomize": False}

    file = pipeline(tmp_path / "p.json", source, parse, split | {"sizes": [2, 4]}, batch, on_error="replace")
    assert lines("cat", file) == [{"text": [0, 0]}]
    file = pipeline(tmp_path / "p.json", source, parse, batch, split | {"sizes": [1, 2]}, on_error="skip")
    assert lines("cat", file) == [{"text": [0]}]
    file = pipeline(tmp_path / "p.json", source, parse, batch, split | {"sizes": [1, 2]}, on_error="replace")
    assert 'the parts would share rows; put it before "batch"' in failure("cat", file, status=2)


@pytest.mark.parametrize(
    "cut",
    [
        {"op": "take", "count": 1},
        {"op": "skip", "count": 1},
        {"op": "shard", "num_shards": 2, "shard_id": 0},
        {"op": "subset_sampler", "indices": [0]},
    ],
    ids=lambda cut: cut["op"],
)
def test_a_replacement_never_comes_from_a_batch_that_is_left_out(tmp_path, cut):
    source, batch = {"op": "range", "count": 4}, {"op": "batch", "size": 2}
    file = pipeline(tmp_path / "p.json", source, batch, cut, on_error="replace")
    assert 'the batches that it leaves out; put it before "batch"' in failure("cat", file, status=2)


@pytest.mark.parametrize(
    ("before", "count"),
    [
        ([], 2),
        ([{"op": "repeat"}], 1),
        ([{"op": "filter", "column": "index", "operator": "<", "value": 9}], 1),
    ],
    ids=["all batches", "repeat", "stream"],
)
def test_a_take_of_batches_that_cannot_leak_is_allowed(tmp_path, before, count):
    stages = [*before, {"op": "batch", "size": 2}, {"op": "take", "count": count}]
    file = pipeline(tmp_path / "p.json", {"op": "range", "count": 4}, *stages, on_error="replace")
    assert [row["index"] for row in lines("cat", file)] == [[0, 1], [2, 3]][:count]


@pytest.mark.parametrize("between", ["concat", "duplicate"])
def test_a_crop_is_refused_however_the_channels_came_first(tmp_path, between):
    folder = picture_folder(tmp_path / "set", list(noise(1, 4, 4, 3)))
    inputs = [
        {"source": {"path": str(folder)}, "stages": [transforms("decode", *steps)]}
        for steps in ([], ["hwc_to_chw"])
    ]
    before = {
        "concat": [{"op": "concat", "inputs": inputs}],
        "duplicate": [folder, transforms("decode", "hwc_to_chw", "duplicate")],
    }[between]
    file = pipeline(tmp_path / "p.json", *before, transforms({"op": "center_crop", "size": 2}))
    assert "center_crop: it takes the channels last" in failure("cat", file, status=2)
