"""PyTorch's DataLoader, as torchvision's "Performance considerations" advise: v2 transforms on uint8 tensors.

There is a worker process for each core. One core has none, which saves passing batches between processes.
RandAugment is no faster on Pillow's pictures than on tensors, once converting them is counted.
"""

from collections.abc import Iterator, Sized
from functools import partial

import torch
import torchvision
from torch.utils.data import DataLoader, RandomSampler
from torchvision.transforms import v2

from bench import recipes
from bench.peers.timing import Job, serve

ENDLESS = 10**12


def batches(job: Job) -> Iterator[Sized]:
    torch.set_num_threads(1)
    transform = v2.Compose(
        [
            v2.RandomResizedCrop(recipes.SIDE, recipes.CROP_AREA, recipes.CROP_RATIO, antialias=True),
            v2.RandomHorizontalFlip(),
            *([v2.RandAugment()] if job.recipe == recipes.RAND_AUGMENT else []),
            v2.ToDtype(torch.float32),
            v2.Normalize(recipes.MEAN, recipes.STD, inplace=True),
        ]
    )
    decode = partial(torchvision.io.decode_image, mode="RGB")
    dataset = torchvision.datasets.ImageFolder(job.folder, transform, loader=decode)
    loader = DataLoader(
        dataset,
        batch_size=recipes.BATCH,
        sampler=RandomSampler(dataset, num_samples=ENDLESS),
        num_workers=job.threads if job.threads > 1 else 0,
    )
    for images, _ in loader:
        yield images


if __name__ == "__main__":
    serve(batches, f"{torch.__version__}, torchvision {torchvision.__version__}")
