"""How CPU time and peak memory grow with ten times the rows, shards or columns.

Each job is one process on one thread, and a figure is the least of its runs. A job has to touch ten times as
much, so it may cost ten times as much; the limit leaves room for sorting and for the processor's caches.
"""

import io
import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from bench import inputs
from bench.contenders import output_of
from bench.machine import HEADRACE, ROOT
from bench.report import table, verdict

RUNS = 3
MOST_GROWTH = 15


@dataclass(frozen=True)
class Size:
    rows: int
    shards: int
    columns: int


AXES = {
    "rows": (Size(10_000, 1, 4), Size(100_000, 1, 4)),
    "shards": (Size(1_000, 100, 4), Size(10_000, 1_000, 4)),
    "columns": (Size(5, 1, 2_000), Size(5, 1, 20_000)),
}


def rows_of_shard(size: Size, shard: int) -> Iterator[dict[str, int]]:
    for row in range(shard, size.rows, size.shards):
        yield {f"column {column}": row + column for column in range(size.columns)}


def write_csv(folder: Path, size: Size) -> Path:
    for shard in range(size.shards):
        rows = list(rows_of_shard(size, shard))
        lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
        (folder / f"{shard}.csv").write_text("\n".join(lines) + "\n")
    return folder / "*.csv"


def write_jsonl(folder: Path, size: Size) -> Path:
    for shard in range(size.shards):
        (folder / f"{shard}.jsonl").write_text(
            "".join(json.dumps(row) + "\n" for row in rows_of_shard(size, shard))
        )
    return folder / "*.jsonl"


def write_pictures(folder: Path, size: Size) -> Path:
    """A shard is a class."""
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "JPEG")
    for row in range(size.rows):
        path = folder / str(row % size.shards) / f"{row}.jpg"
        path.parent.mkdir(exist_ok=True)
        if row % 1000 == 0:  # a file can have only so many links
            original = path
            path.write_bytes(picture.getvalue())
        else:
            os.link(original, path)
    return folder


WRITERS: dict[str, Callable[[Path, Size], Path]] = {
    "CSV": write_csv,
    "JSON Lines": write_jsonl,
    "Image folder": write_pictures,
}
CONVERTED = {"Records": "set.mindrecord", "TFRecord": "set.tfrecord", "Tar": "set.tar"}

Cost = tuple[float, float]  # CPU milliseconds, and peak megabytes


def cost_of(folder: Path, *arguments: object) -> Cost:
    runs = []
    for _ in range(RUNS):
        for index in folder.glob(".*.offsets"):
            index.unlink()
        command = [ROOT / "build" / "scale", "cost", HEADRACE, *arguments, "--threads", 1]
        runs.append(json.loads(output_of(list(map(str, command))).splitlines()[-1]))
    return min(run["milliseconds"] for run in runs), min(run["megabytes"] for run in runs)


def measure(name: str, size: Size) -> dict[str, Cost]:
    """Our formats are converted to, from CSV. The others are converted from, to records."""
    folder = inputs.INPUTS / "growth"
    (folder / "data").mkdir(parents=True)
    source = WRITERS.get(name, write_csv)(folder / "data", size)
    output = folder / CONVERTED.get(name, "set.mindrecord")
    costs = {"convert": cost_of(source.parent, "convert", source, output, "--shards", size.shards, "--force")}
    source = output if name in CONVERTED else source
    costs["open"] = cost_of(source.parent, "cat", source, "--limit", 1)
    costs["epoch"] = cost_of(source.parent, "bench", source, "--epochs", 1)
    shutil.rmtree(folder)
    return costs


def rows_for(name: str, axis: str) -> Iterator[list[str]]:
    small, large = (measure(name, size) for size in AXES[axis])
    for job in small:
        (time, memory), (later_time, later_memory) = small[job], large[job]
        growth, met = verdict(max(later_time / time, later_memory / memory), "{:.1f}x", most=MOST_GROWTH)
        times, memories = f"{time:.0f}, {later_time:.0f} ms", f"{memory:.0f}, {later_memory:.0f} MB"
        yield [name, axis, job, times, memories, growth, met]


def section() -> str:
    rows = [
        row
        for name in [*CONVERTED, *WRITERS]
        for axis in AXES
        if (name, axis) != ("Image folder", "columns")
        for row in rows_for(name, axis)
    ]
    header = ["", "Ten times the", "Job", "CPU time", "Peak memory", f"Growth, of {MOST_GROWTH}x at most", ""]
    return f"## growth\n\n{table(header, rows)}"
