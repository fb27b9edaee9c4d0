"""The same few arrays in each format of weights."""

import json
import tempfile
from pathlib import Path

import numpy as np
from command import run
from fuzzing import joined
from training import write_checkpoint

ARRAYS = {"dense.weight": np.float32([[1, 2, 3], [4, 5, 6]]), "norm.num_batches_tracked": np.int64(7)}


def seeds():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        metadata = {"headrace_checkpoint": "2", "classes": '["cat", "dog"]'}
        stored = write_checkpoint(folder / "in.safetensors", ARRAYS, metadata)
        run("model", "convert", stored, folder / "out.ckpt")
        np.savez(folder / "plain.npz", **ARRAYS)
        np.savez_compressed(folder / "packed.npz", turned=np.asfortranarray(ARRAYS["dense.weight"], ">f8"))
        yield from (path.read_bytes() for path in sorted(folder.iterdir()))
        yield joined(json.dumps({"weight_map": dict.fromkeys(ARRAYS, "shard")}).encode(), stored.read_bytes())
