"""Trains the recipes of models/ as docs/models.md says, and prints a table of their results and times.

usage: python3 -m bench.zoo [NAME...]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from bench.machine import HEADRACE, ROOT, cpu_model

DATA = Path(os.environ.get("HEADRACE_TEST_DATA", ROOT.parent / "shared" / "data"))
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")

DATA_OF = {
    "lenet": FASHION_MNIST,
    "fashion_mnist": FASHION_MNIST,
    "mlp": DATA / "csv/titanic.csv",
    "cifar10": DATA / "cifar10-images",
    "vit": DATA / "cifar10-images",
    "resnet18": DATA / "photos",
    "resnet50": DATA / "photos",
    "mobilenet_v2": DATA / "photos",
    "sentiment_lstm": DATA / "text/sentiment",
    "gpt": DATA / "text/tinyshakespeare.txt",
    "spoken_digits": DATA / "audio/fsdd",
    "gcn": DATA / "graph",
}
SEEDS_OF = {"gcn": 10}


def train(name: str, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as out:
        flags = ["--data", DATA_OF[name], "--out", out, "--seed", seed, "--json"]
        command = [str(part) for part in (HEADRACE, "train", ROOT / "models" / f"{name}.json", *flags)]
        start = time.perf_counter()
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        return {**json.loads(lines[-1]), "seconds": time.perf_counter() - start}


def row(name: str) -> list[str]:
    runs = [train(name, seed) for seed in range(SEEDS_OF.get(name, 1))]

    def mean(key: str, form: str) -> str:
        return "none" if runs[0][key] is None else form.format(statistics.mean(run[key] for run in runs))

    accuracy = mean("accuracy", "{:.2%}")
    if len(runs) > 1:
        low, high = min(run["accuracy"] for run in runs), max(run["accuracy"] for run in runs)
        accuracy += f" ({low:.1%} to {high:.1%} over {len(runs)} seeds)"
    return [name, mean("loss", "{:.3f}"), mean("eval_loss", "{:.3f}"), accuracy, mean("seconds", "{:.1f} s")]


def main() -> int:
    names = sys.argv[1:] or list(DATA_OF)
    if not set(names) <= DATA_OF.keys():
        sys.exit(f"{__doc__}\nThe names are: {' '.join(DATA_OF)}")
    missing = [name for name in names if not DATA_OF[name].exists()]
    print(f"On {len(os.sched_getaffinity(0))} CPUs of {cpu_model()}\n")
    print("| Recipe | Loss | Held-out loss | Accuracy | Time |\n|---|---|---|---|---|", flush=True)
    for name in names:
        if name in missing:
            print(f"{name}: skipped, because {DATA_OF[name]} is absent", file=sys.stderr)
        else:
            print(f"| {' | '.join(row(name))} |", flush=True)
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
