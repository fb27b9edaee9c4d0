"""MindSpore's C++ operators: the fused RandomCropDecodeResize, one map for a column, and a worker a core.

Batches come out as NumPy arrays, without a copy into MindSpore's tensors.
"""

from collections.abc import Iterator, Sized
from typing import Any

import mindspore
from mindspore import dataset
from mindspore.dataset import transforms, vision

from bench import recipes
from bench.peers.timing import Job, serve


def photos(folder: str) -> Any:
    operations = [
        vision.RandomCropDecodeResize(
            recipes.SIDE, recipes.CROP_AREA, recipes.CROP_RATIO, max_attempts=recipes.CROP_ATTEMPTS
        ),
        vision.RandomHorizontalFlip(),
        vision.Normalize(recipes.MEAN, recipes.STD),
        vision.HWC2CHW(),
    ]
    rows = dataset.ImageFolderDataset(folder, shuffle=True)
    return rows.map(operations, "image").batch(recipes.BATCH)


def mnist(folder: str) -> Any:
    operations = [
        vision.Rescale(1 / 255, 0),
        vision.Normalize([recipes.MNIST_MEAN], [recipes.MNIST_STD]),
        vision.HWC2CHW(),
    ]
    rows = dataset.MnistDataset(folder, usage="train", shuffle=False)
    rows = rows.map(operations, "image").map(transforms.TypeCast(mindspore.int32), "label")
    return rows.batch(recipes.MNIST_BATCH)


def batches(job: Job) -> Iterator[Sized]:
    dataset.config.set_num_parallel_workers(job.threads)
    epoch = mnist(job.folder) if job.recipe == "mnist" else photos(job.folder)
    for images, _ in epoch.repeat().create_tuple_iterator(num_epochs=1, output_numpy=True, do_copy=False):
        yield images


if __name__ == "__main__":
    serve(batches, mindspore.__version__)
