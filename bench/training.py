"""Training beside PyTorch, in float32: ours from its pipeline, and PyTorch from ready tensors.

Both start from the same weights and the same batch, and must agree on its loss. Each prints a line every few
steps, and is timed from outside, from the end of a warm-up to the last line. They take turns within a round.
"""

import json
import math
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import inputs
from bench.contenders import output_of
from bench.machine import HEADRACE, ROOT, pinned, python_of, separate_cores
from bench.report import table, verdict
from bench.zoo import DATA_OF

ROUNDS, SECONDS, WARM_UP_SECONDS, LEAST_LINES = 3, 5.0, 1.0, 4
START_RUNS, MOST_START_SECONDS = 9, 0.2
MOST_MEMORY_RATIO = 0.7
READY_BATCHES = 2

# Some machines pin OpenBLAS to an old kernel. Only the benchmark's own processes are freed of that.
UNPINNED = ["env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"]
# PyTorch frees its tensors at every step, and page faults are costly in a virtual machine.
KEEPING_PAGES = ["env", "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=8000000000"]
PRINT_KERNEL = """
import ctypes, os
name = ctypes.CDLL(os.environ.get("HEADRACE_OPENBLAS") or "libopenblas.so.0").openblas_get_corename
name.restype = ctypes.c_char_p
print(name().decode())
"""


@dataclass(frozen=True)
class Model:
    name: str
    log_every: int
    least_ratio: float
    layouts: tuple[str, ...] = ("contiguous", "channels_last")

    def setups(self) -> dict[str, tuple[list[str], str]]:
        """PyTorch's, each with what precedes its command, and its layout. The best of them counts."""
        tuned = {f"{layout}, malloc tuned": (KEEPING_PAGES, layout) for layout in self.layouts}
        return {"as it comes": ([], self.layouts[0]), **tuned}


MODELS = [Model("lenet", 50, 2), Model("resnet18", 1, 1), Model("gpt", 5, 1, ("contiguous",))]


@dataclass(frozen=True)
class Turn:
    steps_per_second: float
    megabytes: float
    first_line: dict[str, Any]


def cores() -> int:
    return min(2, len(separate_cores()))


def confined(*command: object) -> list[str]:
    return [*UNPINNED, *pinned(cores(), *command)]


def our_command(recipe: Path, data: Path, *flags: object) -> list[str]:
    shutil.rmtree(out := inputs.INPUTS / "run", ignore_errors=True)
    return confined(
        HEADRACE, "train", recipe, "--data", data, "--out", out, "--threads", cores(), "--json", *flags
    )


@contextmanager
def running(command: list[str]) -> Iterator[tuple[int, Callable[[], dict[str, Any]]]]:
    """The process's id, and a function that waits for its next step."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:

        def next_step() -> dict[str, Any]:
            assert process.stdout
            line: dict[str, Any] = json.loads(process.stdout.readline() or "{}")
            if line.get("loss") is None or not math.isfinite(line["loss"]):
                sys.exit(f"no step with a finite loss came from: {' '.join(command)}")
            return line

        try:
            yield process.pid, next_step
        finally:
            process.kill()


def take_turn(command: list[str]) -> Turn:
    with running(command) as (pid, next_step):

        def steps_per_second(
            line: dict[str, Any], seconds: float, count: int
        ) -> tuple[float, dict[str, Any]]:
            start, first = time.perf_counter(), line["step"]
            while count > 0 or time.perf_counter() - start < seconds:
                line, count = next_step(), count - 1
            return (line["step"] - first) / (time.perf_counter() - start), line

        first_line = next_step()
        _, warm = steps_per_second(first_line, WARM_UP_SECONDS, 1)
        rate, _ = steps_per_second(warm, SECONDS, LEAST_LINES)
        kilobytes = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
        return Turn(rate, int(kilobytes) * 1024 / 1e6, first_line)


def write_recipe(model: Model, folder: Path) -> dict[str, Any]:
    """With one long epoch of whole batches, so that nothing is saved or evaluated while the clock runs."""
    recipe: dict[str, Any] = json.loads((ROOT / "models" / f"{model.name}.json").read_text())
    *stages, batch = recipe["pipeline"]["stages"]
    recipe["pipeline"]["stages"] = [*stages, {"op": "repeat", "count": 1000}, batch]
    # The lower rate stands in for the warm-up.
    recipe |= {"epochs": 1, "schedule": {"op": "constant"}, "learning_rate": recipe["learning_rate"] / 10}
    (folder / "recipe.json").write_text(json.dumps(recipe))
    return recipe


def write_batches(recipe: dict[str, Any], data: Path, folder: Path) -> None:
    source = {**recipe["pipeline"].get("source", {}), "path": str(data)}
    (file := folder / "pipeline.json").write_text(json.dumps({**recipe["pipeline"], "source": source}))
    text = output_of([str(HEADRACE), "cat", str(file), "--limit", str(READY_BATCHES), "--npy", str(folder)])

    def column(name: str) -> list[Any]:
        values = [json.loads(line)[name] for line in text.splitlines()]
        return [
            item if isinstance(item, list) else np.load(folder / f"{i}.{name}.npy")
            for i, item in enumerate(values)
        ]

    np.savez(
        folder / "batches.npz", inputs=column(recipe.get("input_column", "image")), labels=column("label")
    )


def write_first_weights(data: Path, folder: Path) -> float:
    """Returns our loss on the first batch."""
    flags = "--steps", 1, "--learning-rate", 1e-30, "--log-every", 1  # too small to move a weight
    first_line = output_of(our_command(folder / "recipe.json", data, *flags)).splitlines()[0]
    contents = (inputs.INPUTS / "run" / "checkpoint.safetensors").read_bytes()
    start = 8 + int.from_bytes(contents[:8], "little")
    weights = {
        name: np.frombuffer(memoryview(contents)[start:][slice(*entry["data_offsets"])], "<f4").reshape(
            entry["shape"]
        )
        for name, entry in json.loads(contents[8:start]).items()
        if name.endswith(("weight", "bias")) and "/" not in name
    }
    np.savez(folder / "weights.npz", allow_pickle=False, **weights)
    return float(json.loads(first_line)["loss"])


def take_rounds(model: Model, folder: Path) -> dict[str, list[Turn]]:
    data = DATA_OF[model.name]
    our_loss = write_first_weights(data, folder)
    peer = python_of("torch"), "-m", "bench.peers.torch_training", model.name, folder
    turns: dict[str, list[Turn]] = {name: [] for name in ("ours", *model.setups())}
    for _ in range(ROUNDS):
        turns["ours"].append(
            take_turn(our_command(folder / "recipe.json", data, "--log-every", model.log_every))
        )
        for name, (prefix, layout) in model.setups().items():
            turns[name].append(turn := take_turn(confined(*prefix, *peer, layout, cores(), model.log_every)))
            if abs(turn.first_line["loss"] - our_loss) > 1e-3:
                sys.exit(
                    f"{model.name}: the first loss is {our_loss}, but PyTorch's {turn.first_line['loss']}"
                )
    return turns


def model_section(model: Model) -> str:
    if not DATA_OF[model.name].exists():
        return f"## train-{model.name}\n\nNot measured: {DATA_OF[model.name]} is absent.\n"
    (folder := inputs.INPUTS / model.name).mkdir()
    recipe = write_recipe(model, folder)
    write_batches(recipe, DATA_OF[model.name], folder)
    turns = take_rounds(model, folder)
    batch = recipe["pipeline"]["stages"][-1]["size"]
    rates = {name: [batch * turn.steps_per_second for turn in taken] for name, taken in turns.items()}
    rate = {name: statistics.median(values) for name, values in rates.items()}
    memory = {name: max(turn.megabytes for turn in taken) for name, taken in turns.items()}
    rows = [
        [
            "Headrace" if name == "ours" else f"PyTorch ({taken[0].first_line['version']}), {name}",
            f"{rate[name]:,.1f}",
            f"{min(rates[name]):,.1f} to {max(rates[name]):,.1f}",
            f"{memory[name]:,.0f} MB",
        ]
        for name, taken in turns.items()
    ]
    speed_ratio = rate["ours"] / max(rate[name] for name in model.setups())
    memory_ratio = memory["ours"] / min(memory[name] for name in model.setups())
    at_rest = turns["as it comes"][0].first_line["megabytes_after_import"]
    targets = [
        [
            "Speed",
            f"at least {model.least_ratio:g}x",
            *verdict(speed_ratio, "{:.2f}x", least=model.least_ratio),
        ],
        [
            "Memory",
            f"at most {MOST_MEMORY_RATIO:g}x",
            *verdict(memory_ratio, "{:.2f}x", most=MOST_MEMORY_RATIO),
        ],
    ]
    kernel = output_of([*UNPINNED, sys.executable, "-c", PRINT_KERNEL]).strip()
    return (
        f"## train-{model.name}\n\nBatches of {batch} on {cores()} cores, in {ROUNDS} rounds. "
        f"The first losses agree. OpenBLAS chooses its {kernel} kernel. "
        f"PyTorch has {at_rest:,.0f} MB once it is imported.\n\n"
        f"{table(['', 'Samples a second', 'Range', 'Peak memory'], rows)}\n"
        f"{table(['Beside the best of PyTorch', 'Target', 'Measured', ''], targets)}"
    )


def seconds_to_first_step(data: Path) -> float:
    command = our_command(ROOT / "models" / "lenet.json", data, "--log-every", 1)
    start = time.perf_counter()
    with running(command) as (_, next_step):
        next_step()
        return time.perf_counter() - start


def start_section() -> str:
    inputs.write_mnist(unpacked := inputs.INPUTS / "unpacked")
    rows = []
    for title, data in ("as installed, in gzip", DATA_OF["lenet"]), ("unpacked", unpacked):
        times = [seconds_to_first_step(data) for _ in range(START_RUNS)]
        median, met = verdict(statistics.median(times), "{:.3f} s", most=MOST_START_SECONDS)
        rows.append([f"Fashion-MNIST {title}", median, f"{max(times):.3f} s", f"{MOST_START_SECONDS} s", met])
    header = ["From process start to the end of LeNet's first step", "Median", "Slowest", "Limit", ""]
    return f"## train-start\n\n{table(header, rows)}"


SECTIONS: dict[str, Callable[[], str]] = {
    **{f"train-{model.name}": partial(model_section, model) for model in MODELS},
    "train-start": start_section,
}
