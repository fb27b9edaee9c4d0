"""usage: python -m bench.gpu_loader.peers JOB NAME

The photo recipe in other loaders, each as far as float32 NCHW tensors on the device.
"""

import json
import random
import sys
from functools import partial
from pathlib import Path

import torch
import torchvision
from PIL import Image
from torch.utils.data import DataLoader, RandomSampler
from torchvision.transforms import v2

from bench import recipes
from bench.gpu_loader.job import Batches, Job
from bench.peers.timing import labelled_files

ENDLESS = 10**12

GEOMETRY = v2.Compose(
    [
        v2.RandomResizedCrop(recipes.SIDE, recipes.CROP_AREA, recipes.CROP_RATIO, antialias=True),
        v2.RandomHorizontalFlip(),
    ]
)
TO_FLOATS = v2.Compose([v2.ToDtype(torch.float32), v2.Normalize(recipes.MEAN, recipes.STD, inplace=True)])


def data_loader(job: Job) -> Batches:
    """Bytes cross to the device and are normalised there, which is the faster way."""
    decode = partial(torchvision.io.decode_image, mode="RGB")
    dataset = torchvision.datasets.ImageFolder(job.folder, GEOMETRY, loader=decode)
    sampler = RandomSampler(dataset, num_samples=ENDLESS)
    pins = job.device == "cuda"
    for images, _ in DataLoader(dataset, job.batch, sampler=sampler, num_workers=job.cores, pin_memory=pins):
        yield TO_FLOATS(images.to(job.device, non_blocking=True))


def torchvision_decoder(job: Job) -> Batches:
    """nvJPEG, on files that are in memory already. It refuses CMYK, so those are left out."""
    files = [file for file, _ in labelled_files(job.folder) if Path(file).stem.endswith("-0")]
    jpegs = [torchvision.io.read_file(file) for file in files if is_plain_jpeg(file)]
    while True:
        chosen = random.choices(jpegs, k=job.batch)
        pictures = torchvision.io.decode_jpeg(chosen, mode="RGB", device=job.device)
        yield TO_FLOATS(torch.stack([GEOMETRY(picture) for picture in pictures]))


def is_plain_jpeg(file: str) -> bool:
    with Image.open(file) as image:
        return image.format == "JPEG" and image.mode in ("RGB", "L")


def dali(job: Job) -> Batches:
    """As in its ResNet-50 example, with the crop fused into the decoder."""
    from nvidia.dali import Pipeline, fn

    on_gpu = job.device == "cuda"
    pipeline = Pipeline(batch_size=job.batch, num_threads=job.cores, device_id=0 if on_gpu else None)
    with pipeline:
        jpegs, labels = fn.readers.file(file_root=job.folder, random_shuffle=True)
        images = fn.decoders.image_random_crop(
            jpegs,
            device="mixed" if on_gpu else "cpu",
            random_area=recipes.CROP_AREA,
            random_aspect_ratio=recipes.CROP_RATIO,
            num_attempts=recipes.CROP_ATTEMPTS,
        )
        images = fn.resize(images, size=[recipes.SIDE, recipes.SIDE], antialias=True)
        images = fn.crop_mirror_normalize(
            images, mean=recipes.MEAN, std=recipes.STD, mirror=fn.random.coin_flip()
        )
        pipeline.set_outputs(images, labels)
    pipeline.build()
    while True:
        yield pipeline.run()[0]


PEERS = {peer.__name__: peer for peer in (data_loader, torchvision_decoder, dali)}

if __name__ == "__main__":
    torch.set_num_threads(1)
    given = Job.from_arguments()
    batches = PEERS[sys.argv[2]](given)
    print(json.dumps({"samples_per_second": given.rate_of(lambda: len(next(batches)))}))
