"""Photos from SeaweedFS on loopback. The pipeline has one core; the server and the proxy share another."""

import importlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from bench import inputs
from bench.machine import HEADRACE, ROOT, call_setup, pinned, separate_cores
from bench.report import table, verdict

ROWS, SHARDS, ROUNDS, RANKS, DELAY = 20_000, 8, 5, 4, 0.030
URL = "s3://data/photos/set.mindrecord"
TRANSFORMS = [
    {"op": "decode"},
    {"op": "random_resized_crop", "size": 224},
    {"op": "random_horizontal_flip"},
    {"op": "normalize", "mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]},
    {"op": "hwc_to_chw"},
]


def helper(name: str) -> Any:
    """The tests' own server and proxy."""
    if str(ROOT / "tests/support") not in sys.path:
        sys.path.append(str(ROOT / "tests/support"))
    return importlib.import_module(f"stores.{name}")


def write_pipeline(path: Path, source: object, *stages: object) -> Path:
    path.write_text(json.dumps({"source": {"path": str(source)}, "stages": stages}))
    return path


class Trial:
    def __init__(self, folder: Path, proxy: Any, settings: dict[str, str]) -> None:
        self.folder, self.proxy, self.environment = folder, proxy, {**os.environ, **settings}
        self.records = folder / "local" / "set.mindrecord"
        picture = {"op": "map", "column": "image", "transforms": TRANSFORMS}
        stages = [{"op": "block_shuffle"}, picture, {"op": "batch", "size": 64}]
        self.local = write_pipeline(folder / "local.json", self.records, *stages)
        self.remote = write_pipeline(folder / "remote.json", URL, *stages)

    def run(self, *arguments: object) -> str:
        command = pinned(1, HEADRACE, *arguments)
        return subprocess.run(
            command, env=self.environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def store(self, photos: Path) -> None:
        rows = [{"op": "repeat", "count": ROWS}, {"op": "take", "count": ROWS}]
        self.run(
            "convert",
            write_pipeline(self.folder / "rows.json", photos, *rows),
            self.records,
            "--shards",
            SHARDS,
        )
        self.run("convert", self.records, URL, "--shards", SHARDS)

    def empty_cache(self) -> None:
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        os.sync()
        self.proxy.take_bytes()

    def two_epochs(self, pipeline: Path, delay: float) -> tuple[float, float]:
        """Rows a second, from an empty cache. The first is all of the process that is not the second."""
        self.empty_cache()
        self.proxy.delay = delay
        start = time.perf_counter()
        figures = json.loads(self.run("bench", pipeline, "--threads", 1, "--epochs", 1, "--json"))
        return ROWS / (time.perf_counter() - start - figures["seconds"]), figures["samples_per_second"]

    def bytes_of_rank(self, rank: int) -> int:
        self.empty_cache()
        self.run("cat", self.remote, "--shard", f"{rank}/{RANKS}")
        return int(self.proxy.take_bytes())


def measure(trial: Trial, photos: Path) -> str:
    trial.store(photos)
    turns = [(trial.local, 0.0), (trial.remote, 0.0), (trial.remote, DELAY)]
    rounds = [[trial.two_epochs(*turn) for turn in turns] for _ in range(ROUNDS)]
    local, cached = (statistics.median(each[turn][1] for each in rounds) for turn in (0, 2))
    prompt, delayed = (statistics.median(each[turn][0] for each in rounds) for turn in (1, 2))
    share = statistics.mean(photo.stat().st_size for photo in inputs.find_jpegs(photos)) * ROWS / RANKS
    most = max(trial.bytes_of_rank(rank) for rank in range(RANKS))
    rows = [
        [
            f"First epoch, {DELAY * 1000:g} ms added",
            f"{delayed:,.0f}/s",
            f"{prompt:,.0f}/s with no delay",
            "at least 0.8x",
            *verdict(delayed / prompt, "{:.2f}x", least=0.8),
        ],
        [
            "Second epoch",
            f"{cached:,.0f}/s",
            f"{local:,.0f}/s from local records",
            "at least 0.95x",
            *verdict(cached / local, "{:.2f}x", least=0.95),
        ],
        [
            f"Largest download of {RANKS} ranks",
            f"{most / 1e6:,.0f} MB",
            f"{share / 1e6:,.0f} MB of photos",
            "at most 1.2x",
            *verdict(most / share, "{:.2f}x", most=1.2),
        ],
    ]
    return table([f"{ROWS:,} photos", "Measured", "Against", "Target", "Ratio", ""], rows)


def remote_section() -> str:
    photos = Path(os.environ.get("HEADRACE_TEST_DATA", ROOT.parent / "shared" / "data")) / "photos"
    weed, cores = call_setup("s3_server"), separate_cores()
    if not weed or len(cores) < 2 or not inputs.find_jpegs(photos):
        needs = "micromamba for SeaweedFS, two cores, and photos/ in HEADRACE_TEST_DATA"
        return f"## remote\n\nSkipped: it needs {needs}.\n"
    folder = inputs.INPUTS / "remote"
    (folder / "server").mkdir(parents=True)
    other_core = ["taskset", "--cpu-list", str(cores[1])]
    with helper("seaweed").Seaweed(weed, folder / "server", other_core) as server:
        all_cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, [cores[1]])  # the proxy's threads inherit it
        proxy = helper("proxy").Proxy(server.port)
        os.sched_setaffinity(0, all_cores)
        trial = Trial(folder, proxy, helper("settings").variables(proxy.url, folder))
        results = measure(trial, photos.resolve())
        proxy.close()
    shutil.rmtree(folder)
    return f"## remote\n\n{results}"
