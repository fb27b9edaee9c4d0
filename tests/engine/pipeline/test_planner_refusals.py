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
