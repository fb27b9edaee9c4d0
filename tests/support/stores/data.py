"""A data set for the tests of stores."""

import numpy as np
from command import pipeline, run, transforms
from PIL import Image

ROWS = 240
CROP = transforms("decode", {"op": "random_resized_crop", "size": 16})


def write_sets(folder):
    """Some 14 MB of JPEGs in each format. Returns the folder of the sets."""
    rng = np.random.default_rng(0)
    for row in range(ROWS):
        path = folder / "photos" / str(row % 3) / f"{row}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (256, 256, 3), np.uint8)).save(path, quality=90)
    for name in ("set.mindrecord", "set.tar", "set.tfrecord"):
        (folder / "sets").mkdir(exist_ok=True)
        run("convert", folder / "photos", folder / "sets" / name, "--shards", 2)
    return folder / "sets"


def shuffled(folder, source, **keys):
    return pipeline(folder / "p.json", source, {"op": "shuffle"}, CROP, {"op": "batch", "size": 8}, **keys)


def mixed_faults(number, head):
    return {1: "drop", 4: "short", 7: "busy"}.get(number % 11)
