"""ResNet-18 with public weights, in float32 and in int8, beside ONNX Runtime on the same files and cores."""

import csv
import json
import math
import os
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.contenders import output_of
from bench.machine import HEADRACE, ROOT, WORK, pinned, python_of, separate_cores
from bench.report import table, verdict

FOLDER = WORK / "inference"
FLOAT32, INT8 = FOLDER / "float32.onnx", FOLDER / "int8.onnx"
PHOTOS = Path(os.environ.get("HEADRACE_TEST_DATA", ROOT.parent / "shared" / "data")) / "photos"
ROUNDS, SECONDS, BATCHES, CLASSES = 3, 0.7, (1, 16), 1000
LEAST_OF_PEER, LEAST_OF_FLOAT32, MOST_SIZE, MOST_POINTS = 0.9, 1.5, 0.255, 1

PREPROCESSING = [
    {"op": "decode"},
    {"op": "resize", "size": 235, "interpolation": "bicubic"},
    {"op": "center_crop", "size": 224},
    {"op": "normalize", "mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]},
    {"op": "hwc_to_chw"},
]


def peer(*arguments: object) -> list[str]:
    return [str(python_of("torch")), str(ROOT / "bench" / "peers" / "resnet_onnx.py"), *map(str, arguments)]


def half_of_photos(half: int) -> Path:
    """A pipeline of every second photo, with a folder for each of ImageNet's classes so that labels match."""
    folder = FOLDER / f"half-{half}"
    shutil.rmtree(folder, ignore_errors=True)
    for label in range(CLASSES):
        (folder / f"{label:03}").mkdir(parents=True)
    with (PHOTOS / "classes.tsv").open() as file:
        for row in list(csv.DictReader(file, delimiter="\t"))[half::2]:
            for photo in (PHOTOS / row["wnid"]).iterdir():
                shutil.copy(photo, folder / f"{int(row['imagenet_index']):03}")
    stages = [{"op": "map", "column": "image", "transforms": PREPROCESSING}, {"op": "batch", "size": 8}]
    path = folder.with_suffix(".json")
    path.write_text(json.dumps({"source": {"op": "image_folder", "path": folder.name}, "stages": stages}))
    return path


def quantize(calibrated: Path, scored: Path) -> Any:
    flags = ["--calibrate", calibrated, "--eval", scored, "--force", "--json"]
    return json.loads(output_of(list(map(str, [HEADRACE, "model", "quantize", FLOAT32, INT8, *flags]))))


def quality_table() -> str:
    """Each half is scored by the model that was calibrated on the other."""
    halves = [half_of_photos(0), half_of_photos(1)]
    reports = [quantize(*halves), quantize(*reversed(halves))]
    before, after = (
        100 * statistics.mean(r[side]["accuracy"] for r in reports) for side in ("before", "after")
    )
    error = 100 * math.hypot(*(r["accuracy_change_error"] for r in reports)) / 2
    same = 100 * statistics.mean(r["same_class"] for r in reports)
    sizes = [path.stat().st_size for path in (FLOAT32, INT8)]
    change, met = verdict(after - before, "{:+.2f} points", least=-MOST_POINTS - 1e-6)
    count = sum(r["rows"] for r in reports)
    rows = [
        [
            "File",
            *(f"{size / 1e6:.2f} MB" for size in sizes),
            *verdict(sizes[1] / sizes[0], "{:.3f}x", most=MOST_SIZE),
        ],
        [
            f"Top-1 on {count} photos",
            f"{before:.2f}%",
            f"{after:.2f}%",
            f"{change}, standard error {error:.2f}",
            met,
        ],
        ["The same top class", "", f"{same:.2f}%", "", ""],
    ]
    return table(["", "float32", "int8", "Change", ""], rows)


def speed_row(batch: int, cores: int) -> list[str]:
    commands = [
        pinned(cores, *program, model, batch, cores, SECONDS)
        for model in (FLOAT32, INT8)
        for program in ([str(ROOT / "build" / "inference")], peer("time"))
    ]
    rounds = [
        [batch / json.loads(output_of(command))["seconds"] for command in commands] for _ in range(ROUNDS)
    ]
    ours, theirs, ours_int8, theirs_int8 = map(statistics.median, zip(*rounds, strict=True))
    return [
        str(batch),
        str(cores),
        *(f"{speed:.1f}" for speed in (ours, theirs)),
        *verdict(ours / theirs, "{:.2f}x", least=LEAST_OF_PEER),
        *(f"{speed:.1f}" for speed in (ours_int8, theirs_int8)),
        *verdict(ours_int8 / ours, "{:.2f}x", least=LEAST_OF_FLOAT32),
    ]


def inference_section() -> str:
    if not PHOTOS.exists():
        return "## inference\n\nSkipped: the photos are absent."
    FOLDER.mkdir(parents=True, exist_ok=True)
    output_of(peer("export", FLOAT32))
    quality = quality_table()
    rows = [speed_row(batch, cores) for batch in BATCHES for cores in (1, 2)[: len(separate_cores())]]
    titles = [
        "Batch",
        "Cores",
        "float32",
        "ONNX Runtime",
        "Ratio",
        "",
        "int8",
        "ONNX Runtime",
        "Of our float32",
        "",
    ]
    return f"## inference\n\nResNet-18, in pictures a second.\n\n{table(titles, rows)}\n\n{quality}"


SECTIONS: dict[str, Callable[[], str]] = {"inference": inference_section}
