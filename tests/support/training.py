"""Small data sets, recipes and checkpoints for the tests of `headrace train`."""

import json
import struct

import numpy as np
from PIL import Image

SIDE = 8


def pictures(labels, seed, side=SIDE):
    """Noise with a bright band, whose row tells the label."""
    images = np.random.default_rng(seed).integers(0, 100, (len(labels), side, side), dtype=np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[2 * label % side] += 150
    return images


def write_split(folder, prefix, images, labels):
    folder.mkdir(exist_ok=True)
    header = struct.pack(">4I", 0x803, *images.shape)
    (folder / f"{prefix}-images-idx3-ubyte").write_bytes(header + images.tobytes())
    header = struct.pack(">2I", 0x801, len(labels))
    (folder / f"{prefix}-labels-idx1-ubyte").write_bytes(header + bytes(labels))


def idx_folder(folder, train=100, test=30, side=SIDE):
    for prefix, rows in ("train", train), ("t10k", test):
        labels = [row % 3 for row in range(rows)]
        write_split(folder, prefix, pictures(labels, rows, side), labels)
    return folder


def photo_folder(folder, classes):
    for label, name in enumerate(classes):
        (folder / name).mkdir(parents=True)
        for index, image in enumerate(pictures([label] * 4, label)):
            Image.fromarray(image).save(folder / name / f"{index}.png")
    return folder


def stages(*after, decode=False, batch=16):
    transforms = [{"op": "rescale", "scale": 1 / 255, "shift": 0}, {"op": "hwc_to_chw"}]
    transforms = [{"op": "decode"}, *transforms] if decode else transforms
    prepare = {"op": "map", "column": "image", "transforms": transforms}
    return {"stages": [prepare, *after, *([{"op": "batch", "size": batch}] if batch else [])]}


def layers(units=3):
    return [
        {"op": "conv2d", "filters": 4, "size": 3, "padding": 1},
        {"op": "relu"},
        {"op": "max_pool2d", "size": 2},
        {"op": "flatten"},
        {"op": "dense", "units": units},
    ]


def recipe(path, decode=False, **changes):
    keys = {
        "pipeline": stages({"op": "shuffle"}, decode=decode),
        "eval_pipeline": stages(decode=decode),
        "layers": layers(),
        "loss": {"op": "softmax_cross_entropy"},
        "optimizer": {"op": "momentum"},
        "learning_rate": 0.05,
        "epochs": 2,
    }
    path.write_text(json.dumps({**keys, **changes}))
    return path


STORED_TYPES = {"F32": "<f4", "F64": "<f8", "I64": "<i8", "U64": "<u8", "U8": "u1"}


def read_checkpoint(path, whole=False):
    """Returns the weights by name, or with `whole` all that the run has saved; and the metadata."""
    contents = path.read_bytes()
    (length,) = struct.unpack_from("<Q", contents)
    header, data = json.loads(contents[8 : 8 + length]), contents[8 + length :]
    metadata = header.pop("__metadata__")
    arrays = {}
    for name, entry in header.items():
        elements = np.frombuffer(data[slice(*entry["data_offsets"])], STORED_TYPES[entry["dtype"]])
        if whole or "/" not in name:
            arrays[name] = elements.reshape(entry["shape"])
    return arrays, metadata


def write_checkpoint(path, arrays, metadata=None):
    header, data = {"__metadata__": metadata or {}}, b""
    for name, array in arrays.items():
        dtype = "I64" if name.endswith("num_batches_tracked") else "F32"
        stored = array.astype(STORED_TYPES[dtype]).tobytes()
        offsets = [len(data), len(data) + len(stored)]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += stored
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path
