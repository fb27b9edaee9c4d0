"""usage: python -m bench.gpu_loader.fed_training JOB

PyTorch's ResNet-50 (eager, channels last, bfloat16 autocast) on one synthetic batch, and then fed from JPEG
records. The two take turns, so that a change of the GPU's clock meets both.
"""

import json
import statistics
from collections.abc import Callable, Iterator

import headrace as hr
import torch
import torchvision
from headrace.torch import DataLoader

from bench import recipes
from bench.gpu_loader.job import Job

ROUNDS = 2
Batch = tuple[torch.Tensor, torch.Tensor]


def fed_batches(job: Job) -> Iterator[Batch]:
    steps = [
        hr.decode(),
        hr.random_resized_crop(recipes.SIDE),
        hr.random_horizontal_flip(),
        hr.normalize(mean=recipes.MEAN, std=recipes.STD),
        hr.type_cast("bfloat16"),
    ]
    rows = hr.mindrecord(job.records).map("image", *steps).map("label", hr.type_cast("int64"))
    loader = DataLoader(
        rows.project(["image", "label"]),
        job.batch,
        shuffle=True,
        drop_last=True,
        num_workers=1,
        tuples=True,
        device="cuda" if job.device == "cuda" else "cpu",
    )
    while True:
        for images, labels in loader:
            yield images.permute(0, 3, 1, 2), labels  # NHWC is channels last already


def resnet_step(job: Job, compiled: bool = False) -> Callable[[torch.Tensor, torch.Tensor], int]:
    torch.backends.cudnn.benchmark = True
    model = torchvision.models.resnet50().to(job.device, memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    forward = torch.compile(model) if compiled else model

    def train(images: torch.Tensor, labels: torch.Tensor) -> int:
        with torch.autocast(job.device, torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(forward(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return len(images)

    return train


def synthetic_batch(job: Job) -> Batch:
    shape = job.batch, recipes.SIDE, recipes.SIDE, 3
    images = torch.randn(shape, device=job.device, dtype=torch.bfloat16).permute(0, 3, 1, 2)
    return images, torch.randint(1000, (job.batch,), device=job.device)


def main(job: Job) -> None:
    train, (images, labels) = resnet_step(job), synthetic_batch(job)
    batches = fed_batches(job)
    synthetic, fed = [], []
    for _ in range(ROUNDS):
        synthetic.append(job.rate_of(lambda: train(images, labels)))
        fed.append(job.rate_of(lambda: train(*next(batches))))
    print(json.dumps({"synthetic": statistics.mean(synthetic), "samples_per_second": statistics.mean(fed)}))


if __name__ == "__main__":
    main(Job.from_arguments())
