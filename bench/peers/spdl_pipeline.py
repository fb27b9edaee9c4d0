"""SPDL, arranged as in its ImageNet example: a thread decodes a whole batch with spdl.io, which is FFmpeg.

FFmpeg's filters crop, resize and flip before they convert the colour. PyTorch then normalises the batch.
"""

import random
from collections.abc import Iterator, Sized
from importlib import metadata
from typing import Any

import spdl.io
import torch
from spdl.pipeline import PipelineBuilder
from torchvision.transforms import RandomResizedCrop

from bench import recipes
from bench.peers.timing import Job, labelled_files, serve

MEAN = torch.tensor(recipes.MEAN).view(3, 1, 1)
SCALE = 1 / torch.tensor(recipes.STD).view(3, 1, 1)


def shuffled_forever(files: list[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    while True:
        random.shuffle(files)
        yield from files


def decode(path: str) -> Any:
    packets = spdl.io.demux_image(path)
    outline = torch.empty(0, packets.height, packets.width)
    top, left, height, width = RandomResizedCrop.get_params(outline, recipes.CROP_AREA, recipes.CROP_RATIO)
    filters = [f"crop={width}:{height}:{left}:{top}"]
    if random.random() < 0.5:
        filters.append("hflip")
    filters += [f"scale={recipes.SIDE}:{recipes.SIDE}:flags=bilinear", "format=pix_fmts=rgb24"]
    return spdl.io.decode_packets(packets, filter_desc=",".join(filters))


def load_batch(files: list[tuple[str, int]]) -> tuple[Any, Any]:
    frames = [decode(path) for path, _ in files]
    pixels = spdl.io.to_torch(spdl.io.convert_frames(frames)).permute(0, 3, 1, 2)
    images = pixels.to(torch.float32, memory_format=torch.contiguous_format)
    return images.sub_(MEAN).mul_(SCALE), torch.tensor([label for _, label in files])


def batches(job: Job) -> Iterator[Sized]:
    torch.set_num_threads(1)
    pipeline = (
        PipelineBuilder()
        .add_source(shuffled_forever(labelled_files(job.folder)))
        .aggregate(recipes.BATCH)
        .pipe(load_batch, concurrency=job.threads)
        .add_sink(buffer_size=3)
        .build(num_threads=job.threads)
    )
    with pipeline.auto_stop():
        for images, _ in pipeline:
            yield images


if __name__ == "__main__":
    ffmpeg = spdl.io.utils.get_ffmpeg_versions()["libavcodec"]
    serve(batches, f"{metadata.version('spdl')}, libavcodec {'.'.join(map(str, ffmpeg))}")
