"""ResNet-18 on two ranks of one core each, against one such rank, at the same global batch."""

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from bench.machine import HEADRACE, ROOT, separate_cores
from bench.report import table, verdict
from bench.training import UNPINNED, Model, running, write_recipe
from bench.zoo import DATA_OF

ROUNDS, WARM_UP_STEPS, TIMED_STEPS = 3, 2, 8
MODEL = Model("resnet18", 1, least_ratio=1.8)
SETUPS: dict[str, tuple[int, list[str]]] = {
    "One rank": (1, []),
    "Two ranks": (2, []),
    "Two ranks, `--shard-optimizer`": (2, ["--shard-optimizer"]),
}


def command_for(ranks: int, flags: list[str], folder: Path) -> list[str]:
    """Each rank is confined to a core of its own, with its pipeline."""
    train = [
        HEADRACE,
        "train",
        folder / "recipe.json",
        "--data",
        DATA_OF[MODEL.name],
        "--out",
        folder / "run",
    ]
    train += ["--threads", "1", "--json", "--log-every", "1", *flags]
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    launcher += ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
    apps = [
        part for core in separate_cores()[:ranks] for part in (":", "-n", 1, "taskset", "-c", core, *train)
    ]
    return [*UNPINNED, *launcher, *map(str, apps[1:])]


def steps_per_second(ranks: int, flags: list[str], folder: Path) -> float:
    shutil.rmtree(folder / "run", ignore_errors=True)
    steps = WARM_UP_STEPS + TIMED_STEPS
    with running(command_for(ranks, [*flags, "--steps", str(steps)], folder)) as (launcher, next_step):
        times = []
        for _ in range(steps):
            next_step()
            times.append(time.perf_counter())
        os.waitid(os.P_PID, launcher, os.WEXITED | os.WNOWAIT)  # killed, it would leave its ranks behind
    return TIMED_STEPS / (times[-1] - times[WARM_UP_STEPS - 1])


def section() -> str:
    if not DATA_OF[MODEL.name].exists():
        return f"## ranks\n\nNot measured: {DATA_OF[MODEL.name]} is absent.\n"
    if len(separate_cores()) < 2 or not shutil.which("mpirun"):
        return "## ranks\n\nNot measured: it needs two cores and Open MPI.\n"
    rates: dict[str, list[float]] = {name: [] for name in SETUPS}
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        batch = write_recipe(MODEL, Path(folder))["pipeline"]["stages"][-1]["size"]
        for _ in range(ROUNDS):
            for name, (ranks, flags) in SETUPS.items():
                rates[name].append(batch * steps_per_second(ranks, flags, Path(folder)))
    rows = []
    for name, own in rates.items():
        ratio = statistics.median(rate / alone for rate, alone in zip(own, rates["One rank"], strict=True))
        shown, met = verdict(ratio, "{:.2f}x", least=MODEL.least_ratio)
        judged = [shown, f"{MODEL.least_ratio}x", met] if SETUPS[name][0] > 1 else ["", "", ""]
        rows.append([name, f"{statistics.median(own):.1f}", f"{min(own):.1f} to {max(own):.1f}", *judged])
    header = ["ResNet-18", "Pictures/s", "Range", "Against one", "Target", ""]
    return (
        f"## ranks\n\n{ROUNDS} rounds of {TIMED_STEPS} steps at a batch of {batch}.\n\n{table(header, rows)}"
    )
