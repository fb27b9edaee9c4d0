"""What the manual's examples take for granted: files in the working folder, and names in Python."""

import contextlib
import types
from pathlib import Path

import numpy as np
from binding import hr
from manual import blocks_in
from samples import MEAN, STD, encode, mnist_folder, noise, photo_folder, scene, write_files
from sounds import clip_folder, signal


def make_files(folder):
    photo_folder(folder / "photos", 3)
    hr.load(folder / "photos").convert(folder / "photos.mindrecord")
    mnist_folder(folder / "MNIST_Data/train", noise(4, 28, 28))
    clip_folder(folder / "clips", [signal(3000)])
    np.save(folder / "x.npy", noise(4, 2))
    np.save(folder / "y.npy", noise(4))
    files = {
        "reviews.txt": b"a good film\n",
        "vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\nfilm\n",
        "train.csv": b"id,breed\nrex,pug\nbo,collie\n",
        "pictures/rex.jpg": encode(scene(32, 32), "JPEG"),
        "pictures/bo.jpg": encode(scene(32, 32), "JPEG"),
    }
    return write_files(folder, files)


def small_training():
    x = noise(32, 4).astype(np.float32) / 255
    batches = hr.from_arrays({"image": x, "label": x[:, :3].argmax(1)}).batch(16)
    model = hr.Model(hr.nn.Dense(3), "softmax_cross_entropy", hr.optim.sgd(0.1))
    return {"example": x, "batches": batches, "training": batches, "test": batches, "model": model}


def make_parquet():
    import pyarrow.parquet

    table = pyarrow.table({"image": [b"one", b"two"], "label": [3, None]})
    Path("food101").mkdir()
    pyarrow.parquet.write_table(table, "food101/train-00000-of-00001.parquet")


def for_python():
    with contextlib.suppress(
        ImportError
    ):  # PyTorch's environment has no pyarrow, and runs no block that needs it
        make_parquet()
    rows = hr.from_items([{"text": "A", "a": 2, "b": 3, "image": noise(4, 4), "label": 1, "x": 0.5}])
    return {"rows": rows, "samples": [(encode(scene(32, 32), "JPEG"), np.zeros((1, 4), np.float32))] * 20}


def for_recording():
    network = types.SimpleNamespace(fc=types.SimpleNamespace(weight=np.ones(3)))
    loader = small_training()["batches"]
    return {"loader": loader, "network": network, "train_on": lambda batch: 0.5, "evaluate": lambda: 0.9}


def for_weights():
    layers, example = (
        [{"op": "dense", "units": 4}, {"op": "dense", "name": "fc", "units": 2}],
        np.ones((1, 3), "f"),
    )
    hr.save_weights("model.safetensors", hr.nn.Layers(layers).build(example).state_dict())
    return {"layers": layers, "example": example}


def for_predicting():
    import safetensors.torch
    import torch

    return {"torch": torch, "safetensors": safetensors, "model": torch.nn.Linear(2, 2), "x": torch.ones(1, 2)}


NAMES = {
    "distributed.md": small_training,
    "graphs.md": lambda: {"x": np.ones((3, 2), "f"), "y": np.ones((3, 1), "f")},
    "migration.md": lambda: {"MEAN": MEAN, "STD": STD},
    "predicting.md": for_predicting,
    "python.md": for_python,
    "recording.md": for_recording,
    "training-from-code.md": small_training,
    "weights.md": for_weights,
}


def runnable_python(page, modules=()):
    return [block for block in blocks_in("python", [page]) if not block.why_skipped(modules)]


def run_python(page, blocks, folder):
    """The blocks of a page share their names."""
    with contextlib.chdir(make_files(folder)):
        names = {"hr": hr, **NAMES.get(page.name, dict)()}
        for block in blocks:
            exec(compile("\n" * block.line + block.code, page, "exec"), names)
