"""FFCV, arranged as in its ImageNet example, from a file of its own format that is written before the rounds.

Its writer cannot keep a JPEG's bytes. The photos are stored at their full size and its default quality.
"""

from collections.abc import Iterator, Sized
from importlib import metadata
from pathlib import Path

import numpy as np
from ffcv import transforms
from ffcv.fields import IntField, RGBImageField
from ffcv.fields.decoders import IntDecoder, RandomResizedCropRGBImageDecoder
from ffcv.loader import Loader, OrderOption
from ffcv.writer import DatasetWriter
from torchvision.datasets import ImageFolder

from bench import recipes
from bench.peers.timing import Job, serve

# The loader starts its thread anew for each epoch, so make the epochs long.
PASSES_IN_AN_EPOCH = 100


def batches(job: Job) -> Iterator[Sized]:
    photos = ImageFolder(job.folder)
    path = Path(job.folder).with_suffix(".ffcv")
    if not path.exists():
        fields = {"image": RGBImageField(write_mode="jpg"), "label": IntField()}
        DatasetWriter(str(path), fields, num_workers=job.threads).from_indexed_dataset(photos)

    image_steps = [
        RandomResizedCropRGBImageDecoder((recipes.SIDE, recipes.SIDE), recipes.CROP_AREA, recipes.CROP_RATIO),
        transforms.RandomHorizontalFlip(),
        transforms.NormalizeImage(np.array(recipes.MEAN), np.array(recipes.STD), np.float32),
        transforms.ToTensor(),
        transforms.ToTorchImage(),
    ]
    loader = Loader(
        str(path),
        batch_size=recipes.BATCH,
        num_workers=job.threads,
        order=OrderOption.RANDOM,
        os_cache=True,
        indices=np.tile(np.arange(len(photos)), PASSES_IN_AN_EPOCH),
        pipelines={"image": image_steps, "label": [IntDecoder(), transforms.ToTensor()]},
    )
    while True:
        for images, _ in loader:
            yield images


if __name__ == "__main__":
    serve(batches, metadata.version("ffcv"))
