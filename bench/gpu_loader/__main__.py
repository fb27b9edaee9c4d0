"""The photo recipe from records to tensors on the GPU, its peers, and a PyTorch loop that it feeds."""

import argparse
import dataclasses
import importlib.util
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import recipes
from bench.gpu_loader.job import Job
from bench.gpu_loader.measuring import Figures, ask_gpu, measure
from bench.machine import ROOT, cpu_model, separate_cores

HEADRACE = Path(os.environ.get("HEADRACE_BUILD", ROOT / "build")) / "headrace"
DATA = Path(os.environ.get("HEADRACE_TEST_DATA", ROOT.parent / "shared" / "data"))
PARTS = ["loader", "peers", "training"]

HOST_CORES, TRAINING_CORES = 8, 2
LEAST_RATE, MOST_GPU_MEGABYTES, LEAST_SHARE_OF_SYNTHETIC = 100_000, 2000, 0.95
MAIN, TRAINING = "Headrace, float32 NCHW", "PyTorch's ResNet-50, fed by Headrace"

NORMALIZE = {"op": "normalize", "mean": recipes.MEAN, "std": recipes.STD}
JITTER = {"op": "random_color_adjust", "brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1}
CUT_MIX = {
    "op": "cut_mix_batch",
    "image_batch_format": "nchw",
    "num_classes": 1000,
    "prob": 0.5,
    "mix_up_alpha": 0.8,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev gpu-bench loader --", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--photos", type=Path, default=DATA / "photos", help="JPEGs, in a folder for each class"
    )
    parser.add_argument("--gigabytes", type=float, default=4, help="of records, by repeating the photos")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=4, help="for each figure")
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tries the programs out"
    )
    parser.add_argument("--json", type=Path, help="also writes the figures there")
    return parser.parse_args()


def write_inputs(photos: Path, gigabytes: float, work: Path) -> tuple[Path, Path]:
    """The peers read links to the photos. In the records, each repeat is a copy."""
    originals = sorted(path for path in photos.glob("*/*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if not originals:
        sys.exit(f"{photos} has no JPEGs in folders; give --photos")
    repeats = math.ceil(gigabytes * 1e9 / sum(path.stat().st_size for path in originals))
    folder, records = work / "photos", work / "photos.mindrecord"
    for number, original in enumerate(originals):
        first = folder / original.parent.name / f"{number}-0.jpg"
        first.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, first)
        for repeat in range(1, repeats):
            first.with_name(f"{number}-{repeat}.jpg").hardlink_to(first)
    subprocess.run([HEADRACE, "convert", folder, records], check=True)
    return folder, records


def run_headrace(job: Job, steps: list[recipes.Op], cores: int, *later: recipes.Op) -> Figures:
    stages = [
        {"op": "shuffle"},
        {"op": "project", "columns": ["image", "label"]},
        {"op": "map", "column": "image", "transforms": [{"op": "decode"}, *steps]},
        {"op": "batch", "size": job.batch},
        *later,
    ]
    path = Path(job.records).with_name("pipeline.json")
    path.write_text(json.dumps({"source": {"op": "mindrecord", "path": job.records}, "stages": stages}))
    cpus = separate_cores()[:cores]
    flags = ["--json", "--device", job.device, "--threads", len(cpus), "--seconds", job.seconds]
    return measure([str(word) for word in (HEADRACE, "bench", path, *flags)], cpus)


def run_module(name: str, job: Job, cpus: list[int], *arguments: str) -> Figures:
    text = json.dumps(dataclasses.asdict(dataclasses.replace(job, cores=len(cpus))))
    return measure(
        [sys.executable, "-m", name if "." in name else f"bench.gpu_loader.{name}", text, *arguments], cpus
    )


def measure_loader(job: Job) -> Iterator[tuple[str, Figures]]:
    plain, geometry = recipes.after_decoding("train"), recipes.GEOMETRY["train"]
    yield MAIN, run_headrace(job, plain, HOST_CORES)
    yield "The same on 4 cores", run_headrace(job, plain, 4)
    yield "The same on 1 core", run_headrace(job, plain, 1)
    half = [*geometry, NORMALIZE, {"op": "type_cast", "dtype": "bfloat16"}]
    yield "Headrace, bfloat16 NHWC", run_headrace(job, half, HOST_CORES)
    heavy = [*geometry, JITTER, NORMALIZE, {"op": "hwc_to_chw"}, {"op": "random_erasing", "noise": True}]
    mix = {"op": "map", "columns": ["image", "label"], "transforms": [CUT_MIX]}
    yield "Headrace, with jitter, erasing and mixing", run_headrace(job, heavy, HOST_CORES, mix)
    yield (
        "Headrace on the CPU, not uploaded",
        run_headrace(dataclasses.replace(job, device="cpu"), plain, HOST_CORES),
    )


def measure_peers(job: Job) -> Iterator[tuple[str, Figures]]:
    cpus = sorted(os.sched_getaffinity(0))
    job = dataclasses.replace(job, seconds=3 * job.seconds)  # DataLoader's batches come in bursts
    yield "PyTorch's DataLoader", run_module("peers", job, cpus, "data_loader")
    yield "torchvision's GPU decoder", run_module("peers", job, cpus, "torchvision_decoder")
    has_dali = importlib.util.find_spec("nvidia") and importlib.util.find_spec("nvidia.dali")
    yield "DALI", run_module("peers", job, cpus, "dali") if has_dali else {"absent": "it is not installed"}


def measure_training(job: Job) -> Iterator[tuple[str, Figures]]:
    yield TRAINING, run_module("fed_training", job, separate_cores()[:TRAINING_CORES])


def describe(name: str, figures: Figures) -> str:
    if "samples_per_second" not in figures:
        return f"{name:44} no figure: {figures.get('failure') or figures['absent']}"
    rate, cpus, memory = figures["samples_per_second"], figures["cpus"], figures["gpu_megabytes"]
    return f"{name:44} {rate:9,.0f} images/s  {cpus:3} CPUs  {memory:6,.0f} MB on the GPU"


def judge(results: dict[str, Figures]) -> Iterator[tuple[bool, str]]:
    if rate := results.get(MAIN, {}).get("samples_per_second"):
        memory = results[MAIN]["gpu_megabytes"]
        yield rate >= LEAST_RATE, f"{rate:,.0f} images/s; the target is at least {LEAST_RATE:,}"
        yield (
            0 < memory < MOST_GPU_MEGABYTES,
            f"{memory:,.0f} MB on the GPU; the limit is {MOST_GPU_MEGABYTES:,}",
        )
    if rate := results.get(TRAINING, {}).get("samples_per_second"):
        synthetic = results[TRAINING]["synthetic"]
        text = f"{rate / synthetic:.1%} of {synthetic:,.0f} images/s on synthetic data"
        yield (
            rate >= LEAST_SHARE_OF_SYNTHETIC * synthetic,
            f"{text}; the target is {LEAST_SHARE_OF_SYNTHETIC:.0%}",
        )


def main() -> int:
    arguments = parse_arguments()
    machine = {"gpu": ask_gpu("name") if arguments.device == "cuda" else None, "cpu": cpu_model()}
    results: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as work:
        folder, records = write_inputs(arguments.photos, arguments.gigabytes, Path(work))
        size = f"{records.stat().st_size / 1e9:.1f} GB of records"
        print(f"{machine['gpu'] or 'No GPU'}; {machine['cpu']}; {size}; batches of {arguments.batch}")
        job = Job(str(folder), str(records), arguments.device, arguments.batch, 1, arguments.seconds)
        parts = {"loader": measure_loader, "peers": measure_peers, "training": measure_training}
        for part in arguments.only:
            for name, figures in parts[part](job):
                results[name] = figures
                print(describe(name, figures))
                if arguments.json:
                    arguments.json.write_text(json.dumps({**machine, "results": results}, indent=1))
    verdicts = list(judge(results))
    for is_met, text in verdicts:
        print(f"{'met' if is_met else 'MISSED'}: {text}")
    has_failed = any("failure" in figures for figures in results.values())
    return 1 if has_failed or not all(is_met for is_met, _ in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
