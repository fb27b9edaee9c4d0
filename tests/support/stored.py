"""The arithmetic that the files in tests/promises/stored were made from. It must keep its results."""

import contextlib
import errno
import io
import json
import shutil
import tarfile
import time

import numpy as np
from command import ROOT, pipeline, transforms
from samples import mnist_folder
from stores.mock import MockStore

STORED = ROOT / "tests" / "promises" / "stored"
RECORDS = STORED / "records_1" / "set.mindrecord"


def copy_of(name, folder):
    """Tests work on copies, since even reading may write locks and indexes."""
    return shutil.copytree(STORED / name, folder / name)


def patch(path, old, new):
    contents = path.read_bytes()
    assert old in contents and len(old) == len(new)
    path.write_bytes(contents.replace(old, new))


# Rows. The record set also has each one's picture as the JPEG "photo", and that file's "photo_crc".

ROWS, CLASSES = 6, ["cat", "dog", "émeu"]
COLUMNS = {
    "image": ("uint8", [2, 2, 1]),
    "label": ("int32", []),
    "is odd": ("bool", []),
    "large": ("uint64", []),
    "quarters": ("float16", []),
    "boxes": ("float32", [-1, 4]),
    "grid": ("int16", [-1, -1]),
    "words": ("string", [-1]),
    "note": ("string", []),
}


def row(number):
    return {
        "image": ((np.arange(4) * (number + 3) * 37 + 11 * number) % 256).astype(np.uint8).reshape(2, 2, 1),
        "label": number % 3,
        "is odd": number % 2 == 1,
        "large": 2**63 + number,
        "quarters": number / 4,
        "boxes": np.arange(number % 3 * 4, dtype=np.float32).reshape(-1, 4) + number / 2,
        "grid": np.arange((number + 1) * (number % 2 + 1), dtype=np.int16).reshape(number + 1, -1) - 3,
        "words": [f"wörd {k}" for k in range(number % 3 + 1)],
        "note": f"row\0{number}",
    }


def picture(number):
    """Grey, with enough grain that its JPEG gets a seek entry."""
    y, x = np.mgrid[:32, :96]
    return (x + 3 * y + 5 * number + x * y * (x + number) % 31).astype(np.uint8)


# The disk cache. Of the file sources, only MNIST is known by its content and not by its files' times.

DIGITS = np.stack([np.arange(256).reshape(16, 16) * step % 256 for step in (0, 1, 7)]).astype(np.uint8)


def caching_pipeline(folder, cache):
    halving = transforms({"op": "rescale", "scale": 0.5, "shift": 1})
    source = mnist_folder(folder / "digits", DIGITS)
    return pipeline(folder / "p.json", source, halving, {"op": "cache", "path": str(cache)})


# The store cache and the offset index. A local file's index holds its time of change, which no copy has, so
# the stored ones are of objects. Those are known by their version and their address, so the port is fixed.

PORT = 28471
LONG_ROWS = 64


class FirstVersion(bytes):
    """The store tags an object with its hash."""

    def __hash__(self):
        return 1


@contextlib.contextmanager
def serving(name, contents):
    """Gives the object's URL. The tests of another build may have the port for a moment."""
    deadline = time.monotonic() + 120
    while True:
        try:
            store = MockStore(PORT)
            break
        except OSError as refusal:
            if refusal.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise
            time.sleep(0.1)
    store.objects[name] = FirstVersion(contents)
    with store:
        try:
            yield f"http://127.0.0.1:{PORT}/web/{name}"
        finally:
            store.shutdown()


def short_lines(word):
    return [f"{word} {number}" for number in range(600)]


def long_text(number):
    """These make a file that is large enough for its index to be saved."""
    return chr(ord("a") + number % 26) * (66000 + 3 * number)


def long_file(extension):
    rows = [(number, long_text(number)) for number in range(LONG_ROWS)]
    if extension == "txt":
        return "".join(f"{text}\n" for _, text in rows).encode()
    if extension == "csv":
        return ("number,text\n" + "".join(f"{number},{text}\n" for number, text in rows)).encode()
    if extension == "jsonl":
        return "".join(json.dumps({"number": number, "text": text}) + "\n" for number, text in rows).encode()
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for number, text in rows:
            member = tarfile.TarInfo(f"{number}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return file.getvalue()


# By extension and the version of that format's pass. An index of an earlier pass has to be made again.
INDEXES, OUTDATED_INDEXES = ["csv_3", "jsonl_3", "tar_2", "txt_1"], ["csv_2", "jsonl_1", "jsonl_2", "tar_1"]

# The run: one dense layer on the record set's "image", stopped within its second epoch.

BATCH, STEPS, STOPPED_AFTER, RATE, MOMENTUM = 2, 9, 4, 0.5, 0.9
STAGES = [
    {"op": "project", "columns": ["image", "label"]},
    transforms({"op": "rescale", "scale": 1 / 256, "shift": -0.5}),
    {"op": "batch", "size": BATCH},
]
RECIPE = {
    "pipeline": {"stages": STAGES},
    "eval_pipeline": {"stages": STAGES},
    "layers": [{"op": "flatten"}, {"op": "dense", "name": "head", "units": 3}],
    "loss": {"op": "softmax_cross_entropy"},
    "optimizer": {"op": "momentum", "momentum": MOMENTUM},
    "learning_rate": RATE,
    "epochs": STEPS * BATCH // ROWS,
}
INPUTS = np.stack([row(number)["image"] for number in range(ROWS)]).astype(np.float32) / 256 - 0.5
FIRST_WEIGHTS = {"head.weight": np.arange(12).reshape(3, 4) % 5 / 4 - 0.5, "head.bias": np.arange(3) / 8}


def scores(weights, inputs=INPUTS):
    return inputs.reshape(-1, 4) @ weights["head.weight"].T + weights["head.bias"]


def trained(steps):
    """The weights after that many steps, and each step's loss."""
    weights, velocities, losses = dict(FIRST_WEIGHTS), dict.fromkeys(FIRST_WEIGHTS, 0), []
    for step in range(steps):
        numbers = np.arange(step * BATCH, (step + 1) * BATCH) % ROWS
        chances, wanted = np.exp(scores(weights, INPUTS[numbers])), np.eye(3)[numbers % 3]
        chances /= chances.sum(axis=1, keepdims=True)
        losses.append(-(wanted * np.log(chances)).sum() / BATCH)
        error = (chances - wanted) / BATCH
        gradients = {"head.weight": error.T @ INPUTS[numbers].reshape(-1, 4), "head.bias": error.sum(axis=0)}
        for name, gradient in gradients.items():
            velocities[name] = MOMENTUM * velocities[name] + gradient
            weights[name] = weights[name] - RATE * velocities[name]
    return weights, losses
