"""ResNet-50 in bfloat16 from records beside PyTorch, and LeNet's and the GPT's quality beside the CPU's."""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.gpu_loader.__main__ import DATA, HEADRACE, run_module, write_inputs
from bench.gpu_loader.job import Job
from bench.gpu_loader.measuring import Figures, ask_gpu, measure
from bench.machine import ROOT, cpu_model

PARTS = ["resnet", "quality", "compiled"]
LEAST_SPEEDUP, MOST_WAITING, MOST_EXTRA_LOSS = 1.1, 0.01, 0.03
OURS, RECORDED, EAGER = "ResNet-50 from records", "The same, recorded", "PyTorch, eager, synthetic"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
QUALITY_DATA = {
    "lenet": FASHION_MNIST if FASHION_MNIST.exists() else DATA / FASHION_MNIST.name,
    "gpt": DATA / "text/tinyshakespeare.txt",
}
CPUS = sorted(os.sched_getaffinity(0))
Results = Iterator[tuple[str, Figures]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev gpu-bench training --", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--photos", type=Path, default=DATA / "photos", help="in a folder for each class")
    parser.add_argument("--gigabytes", type=float, default=3, help="of records, which make one epoch")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=4, help="for each figure of PyTorch")
    parser.add_argument("--steps", type=int, help="shortens the runs for quality, to try the program out")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tries it out")
    parser.add_argument("--json", type=Path, help="also writes the figures there")
    return parser.parse_args()


def train(recipe: Path, data: Path | str, out: Path, *flags: object) -> Figures:
    """The report of the last epoch."""
    command = [
        HEADRACE,
        "train",
        recipe,
        "--data",
        data,
        "--out",
        out,
        "--json",
        "--threads",
        min(len(CPUS), 8),
        *flags,
    ]
    return measure(list(map(str, command)), CPUS)


def measure_resnet(job: Job, work: Path) -> Results:
    keys = json.loads((ROOT / "models/resnet50.json").read_text())
    keys["pipeline"]["stages"][-1] = {"op": "batch", "size": job.batch, "drop_remainder": True}
    recipe = work / "resnet50.json"
    recipe.write_text(json.dumps(keys))
    flags = "--device", job.device, "--precision", "bfloat16", "--epochs", 2  # the first also tunes
    yield OURS, train(recipe, job.records, work / "plain", *flags, "--no-record")
    figures = train(recipe, job.records, work / "recorded", *flags)
    if "failure" not in figures:
        profile = json.loads((work / "recorded/profile.json").read_text())
        figures["waiting"] = profile["seconds"]["waiting"] / profile["seconds"]["total"]
        figures["operators"] = profile["operators"]
    yield RECORDED, figures
    yield EAGER, run_module("bench.gpu_training.peer", job, CPUS, "eager")


def measure_quality(arguments: argparse.Namespace, work: Path) -> Results:
    flags = ["--no-record", *(["--steps", arguments.steps] if arguments.steps else [])]
    runs = {"the CPU": ["--device", "cpu"], "float32": ["--device", arguments.device]}
    runs["bfloat16"] = [*runs["float32"], "--precision", "bfloat16"]
    for model, data in QUALITY_DATA.items():
        for name, own in runs.items():
            yield (
                f"{model}, {name}",
                train(ROOT / f"models/{model}.json", data, work / f"{model} {name}", *flags, *own),
            )


def measure_all(arguments: argparse.Namespace, work: Path) -> Results:
    job = Job("", "", arguments.device, arguments.batch, 1, arguments.seconds)
    if "resnet" in arguments.only:
        _, records = write_inputs(arguments.photos, arguments.gigabytes, work)
        yield from measure_resnet(dataclasses.replace(job, records=str(records)), work)
    if "quality" in arguments.only:
        yield from measure_quality(arguments, work)
    if "compiled" in arguments.only:
        yield (
            "PyTorch, torch.compile, synthetic",
            run_module("bench.gpu_training.peer", job, CPUS, "compiled"),
        )


def describe(figures: Figures) -> str:
    if "failure" in figures:
        return f"FAILED: {figures['failure']}"
    text = f"{figures['samples_per_second']:,.0f} samples a second"
    if figures.get("accuracy") is not None:
        text += f", held-out loss {figures['eval_loss']:.3f}, accuracy {figures['accuracy']:.1%}"
    return text


def judge(results: dict[str, Figures]) -> Iterator[tuple[bool, str]]:
    if OURS in results and EAGER in results:
        speedup = results[OURS]["samples_per_second"] / results[EAGER]["samples_per_second"]
        yield speedup >= LEAST_SPEEDUP, f"{speedup:.2f} times PyTorch eager; the target is {LEAST_SPEEDUP}"
    if RECORDED in results:
        waiting = results[RECORDED]["waiting"]
        yield (
            waiting < MOST_WAITING,
            f"waiting for data {waiting:.2%} of the time; the limit is {MOST_WAITING:.0%}",
        )
    for name, figures in results.items():
        on_cpu = results.get(f"{name.split(',')[0]}, the CPU")
        if on_cpu and on_cpu is not figures:
            extra = figures["eval_loss"] / on_cpu["eval_loss"] - 1
            yield (
                extra < MOST_EXTRA_LOSS,
                f"{name}: the CPU's held-out loss {extra:+.1%}; the limit is {MOST_EXTRA_LOSS:+.0%}",
            )


def main() -> int:
    arguments = parse_arguments()
    machine = {"gpu": ask_gpu("name") if arguments.device == "cuda" else None, "cpu": cpu_model()}
    print(f"{machine['gpu'] or 'No GPU'}; {machine['cpu']}; ResNet-50 in batches of {arguments.batch}")
    results: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as work:
        for name, figures in measure_all(arguments, Path(work)):
            results[name] = figures
            print(f"{name}: {describe(figures)}")
            if arguments.json:
                arguments.json.write_text(json.dumps({**machine, "results": results}, indent=1))
    finished = {name: figures for name, figures in results.items() if "failure" not in figures}
    verdicts = list(judge(finished))
    for is_met, text in verdicts:
        print(f"{'met' if is_met else 'MISSED'}: {text}")
    return 0 if finished == results and all(is_met for is_met, _ in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
