"""A state written in version 1, of three kinds of file source. Every later release must open it."""

import json

import numpy as np
from command import failure, lines, pipeline
from draws import shuffled
from samples import mnist_folder, picture_folder
from stored import STORED

STATE = STORED / "state_1" / "indexed.json"


def test_it_goes_on_after_the_first_batch_of_the_second_epoch(tmp_path):
    digits = mnist_folder(tmp_path / "digits", np.arange(40, dtype=np.uint8).reshape(10, 2, 2))
    folder = picture_folder(tmp_path / "folder", [b"file %d" % i for i in range(10)])
    records = STATE.with_name("set.mindrecord")  # of that folder; a new conversion may get another set_id
    inputs = [
        {"source": {"path": str(path)}, "stages": [{"op": "project", "columns": column}]}
        for path, column in [(digits, "label"), (folder, "file_name"), (records, "image")]
    ]
    stages = {"op": "shuffle"}, {"op": "batch", "size": 4}
    file = pipeline(tmp_path / "p.json", {"op": "zip", "inputs": inputs}, *stages, seed=7)

    order = shuffled(range(10), 7, 1)
    got = [line["label"] for line in lines("cat", file, "--epochs", 2, "--resume", STATE)]
    assert got == [order[4:8], order[8:]]

    later = tmp_path / "later.json"
    later.write_text(json.dumps({**json.loads(STATE.read_text()), "version": 2}))
    assert "the state is of version 2" in failure("cat", file, "--resume", later)
