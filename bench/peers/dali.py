"""DALI's CPU operators, arranged as in its ResNet-50 example: the random crop is fused into the decoder."""

from collections.abc import Iterator, Sized
from typing import Any

from nvidia import dali
from nvidia.dali import fn

from bench import recipes
from bench.peers.timing import Job, serve


def training_images(jpegs: Any) -> Any:
    images = fn.decoders.image_random_crop(
        jpegs,
        device="cpu",
        random_area=recipes.CROP_AREA,
        random_aspect_ratio=recipes.CROP_RATIO,
        num_attempts=recipes.CROP_ATTEMPTS,
    )
    images = fn.resize(images, size=[recipes.SIDE, recipes.SIDE], antialias=True)
    return fn.crop_mirror_normalize(images, mean=recipes.MEAN, std=recipes.STD, mirror=fn.random.coin_flip())


def evaluation_images(jpegs: Any) -> Any:
    images = fn.decoders.image(jpegs, device="cpu")
    # Fused, so that only the pixels that the crop keeps are resized.
    images = fn.resize_crop_mirror(
        images, resize_shorter=recipes.EVAL_SHORTER_SIDE, crop=[recipes.SIDE, recipes.SIDE], antialias=True
    )
    return fn.crop_mirror_normalize(images, mean=recipes.MEAN, std=recipes.STD)


def batches(job: Job) -> Iterator[Sized]:
    training = job.recipe == "train"
    pipeline = dali.Pipeline(batch_size=recipes.BATCH, num_threads=job.threads, device_id=None)
    with pipeline:
        jpegs, labels = fn.readers.file(file_root=job.folder, random_shuffle=training)
        pipeline.set_outputs(training_images(jpegs) if training else evaluation_images(jpegs), labels)
    pipeline.build()
    while True:
        images, _ = pipeline.run()
        yield images


if __name__ == "__main__":
    serve(batches, dali.__version__)
