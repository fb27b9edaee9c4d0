"""Trains a small network on Fashion-MNIST, and goes on from its checkpoint if there is one.

python train_torch.py --checkpoint run.pt
torchrun --nproc-per-node 2 --master-addr 127.0.0.1 train_torch.py --checkpoint run.pt
"""

import argparse
import os
from pathlib import Path
from typing import Any

import headrace as hr
import torch
import torch.distributed as dist
from headrace.torch import DataLoader
from torch import nn

GLOBAL_BATCH = 64
STEPS_BETWEEN_SAVES = 200


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--rows", type=int, default=60_000, help="use only this many of each split")
    parser.add_argument("--stop-after", type=int, metavar="STEPS", help="save and stop, as if pre-empted")
    return parser.parse_args()


def read(args: argparse.Namespace, usage: str, *augmentations: hr.Transform) -> hr.Pipeline:
    rows = hr.fashion_mnist(args.data, usage=usage).take(args.rows)
    return rows.map("image", *augmentations, hr.to_tensor()).map("label", hr.type_cast("int64"))


def evaluate(model: Any, loader: DataLoader) -> tuple[int, int]:
    """The right answers and the rows, over all ranks."""
    counts = torch.zeros(2, dtype=torch.int64)
    with torch.no_grad():
        for images, labels in loader:
            if not loader.is_filler:
                counts += torch.tensor([(model(images).argmax(1) == labels).sum(), len(labels)])
    if dist.is_initialized():
        dist.all_reduce(counts)
    return int(counts[0]), int(counts[1])


def save(path: Path, epoch: int, parts: dict[str, Any]) -> None:
    unfinished = path.with_suffix(".tmp")
    torch.save({"epoch": epoch, **{name: part.state_dict() for name, part in parts.items()}}, unfinished)
    unfinished.replace(path)


def restore(path: Path, parts: dict[str, Any]) -> int:
    """Returns the epoch to go on with."""
    if not path.exists():
        return 0
    checkpoint = torch.load(path)
    for name, part in parts.items():
        part.load_state_dict(checkpoint[name])
    return int(checkpoint["epoch"])


def train(args: argparse.Namespace, rank: int, world: int) -> None:
    training_rows = read(args, "train", hr.random_horizontal_flip())
    loader = DataLoader(training_rows, batch_size=GLOBAL_BATCH // world, shuffle=True, tuples=True)
    test_loader = DataLoader(read(args, "test"), batch_size=GLOBAL_BATCH // world, tuples=True)

    torch.manual_seed(0)
    model = nn.Sequential(nn.Flatten(), nn.Linear(28 * 28, 128), nn.ReLU(), nn.Linear(128, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    parts = {"model": model, "optimizer": optimizer, "loader": loader}
    first_epoch = restore(args.checkpoint, parts)
    replica = nn.parallel.DistributedDataParallel(model) if world > 1 else model

    steps = 0
    for epoch in range(first_epoch, args.epochs):
        loader.set_epoch(epoch)
        for images, labels in loader:
            loss = nn.functional.cross_entropy(replica(images), labels, reduction="sum")
            weight = 0 if loader.is_filler else world / GLOBAL_BATCH  # every row counts alike, and once
            optimizer.zero_grad()
            (loss * weight).backward()
            optimizer.step()
            steps += 1
            if rank == 0 and (steps % STEPS_BETWEEN_SAVES == 0 or steps == args.stop_after):
                save(args.checkpoint, epoch, parts)
            if steps == args.stop_after:
                return
        right, rows = evaluate(model, test_loader)
        if rank == 0:
            save(args.checkpoint, epoch + 1, parts)
            print(f"epoch {epoch}: {right} of {rows} right")


def main() -> None:
    args = parse_arguments()
    if "WORLD_SIZE" not in os.environ:
        train(args, rank=0, world=1)
        return
    dist.init_process_group("gloo")
    train(args, dist.get_rank(), dist.get_world_size())
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
