"""Small generated data sets, the two photo recipes, and reading what a pipeline gives."""

import gzip
import io
import struct
import tempfile
import zlib
from pathlib import Path

import numpy as np
from command import lines, pipeline, transforms
from PIL import Image

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
TO_TENSOR = [{"op": "normalize", "mean": MEAN, "std": STD}, "hwc_to_chw"]
TRAINING_RECIPE = transforms(
    "decode", {"op": "random_resized_crop", "size": 224}, "random_horizontal_flip", *TO_TENSOR
)
EVALUATION_RECIPE = transforms(
    "decode", {"op": "resize", "size": 256}, {"op": "center_crop", "size": 224}, *TO_TENSOR
)


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).integers(0, 256, shape, np.uint8)


def scene(height, width, seed=0):
    """RGB with smooth colour and some grain, which compresses much as a photo does."""
    coarse = Image.fromarray(noise(height // 24 + 2, width // 24 + 2, 3, seed=seed))
    smooth = np.asarray(coarse.resize((width, height), Image.BICUBIC))
    return (smooth * 0.7 + 20 + noise(height, width, 1, seed=seed) * 0.1).astype(np.uint8)


def encode(picture, format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(file, format, **options)
    return file.getvalue()


def write_files(folder, files):
    """`files` maps relative names to bytes."""
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    return folder


def picture_folder(folder, pictures):
    """One class, in the order given. Each picture is a file's bytes, or an array to save as PNG."""
    files = [picture if isinstance(picture, bytes) else encode(picture) for picture in pictures]
    return write_files(folder, {f"all/{i:04}.png": file for i, file in enumerate(files)})


def photo_folder(folder, count=10):
    """JPEGs of several sizes, in the classes cat, dog and émeu."""
    names = [f"{['cat', 'dog', 'émeu'][i % 3]}/{i}.jpg" for i in range(count)]
    return write_files(
        folder, {name: encode(scene(60 + 7 * i, 130 - 5 * i, i), "JPEG") for i, name in enumerate(names)}
    )


def idx(array):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


def mnist_folder(folder, images, labels=None, prefix="train", gzipped=False):
    """By default each row's label is its number."""
    labels = np.array(range(len(images)) if labels is None else labels, np.uint8)
    files = {f"{prefix}-images-idx3-ubyte": idx(images), f"{prefix}-labels-idx1-ubyte": idx(labels)}
    if gzipped:
        files = {name + ".gz": gzip.compress(contents) for name, contents in files.items()}
    return write_files(folder, files)


def digest(value):
    """How `cat` prints an array or bytes."""
    array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
    crc = zlib.crc32(array.tobytes())
    return {"dtype": array.dtype.name, "shape": list(array.shape), "crc32": f"{crc:08x}"}


def outputs(source, *stages, column="image", flags=(), **keys):
    """The arrays of one column, a line each."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        printed = lines("cat", pipeline(folder / "p.json", source, *stages, **keys), "--npy", folder, *flags)
        return [np.load(folder / f"{line}.{column}.npy") for line in range(len(printed))]


def largest_difference(got, want):
    assert got.shape == want.shape
    return np.abs(got.astype(float) - want).max()


def assert_same(got, want):
    """Two lists of arrays agree in length, types, shapes and values."""
    for index, (mine, theirs) in enumerate(zip(got, want, strict=True)):
        np.testing.assert_array_equal(mine, theirs, strict=True, err_msg=f"row {index}")
