"""A state written in version 1, of three kinds of file source. Every later release must open it."""

from pathlib import Path

import numpy as np
from command import lines, pipeline, run
from draws import shuffled
from samples import mnist_folder, picture_folder

STATE = Path(__file__).parent / "stored_states" / "indexed.json"


def test_it_goes_on_after_the_first_batch_of_the_second_epoch(tmp_path):
    digits = mnist_folder(tmp_path / "digits", np.arange(40, dtype=np.uint8).reshape(10, 2, 2))
    folder = picture_folder(tmp_path / "folder", [b"file %d" % i for i in range(10)])
    run("convert", folder, tmp_path / "set.mindrecord")
    inputs = [
        {"source": {"path": str(path)}, "stages": [{"op": "project", "columns": column}]}
        for path, column in [(digits, "label"), (folder, "file_name"), ("set.mindrecord", "image")]
    ]
    stages = {"op": "shuffle"}, {"op": "batch", "size": 4}
    file = pipeline(tmp_path / "p.json", {"op": "zip", "inputs": inputs}, *stages, seed=7)

    order = shuffled(range(10), 7, 1)
    got = [line["label"] for line in lines("cat", file, "--epochs", 2, "--resume", STATE)]
    assert got == [order[4:8], order[8:]]
