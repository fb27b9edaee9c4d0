"""What recording costs: LeNet's whole training, and its start, with recording and without.

Runs alternate, and which comes first changes with each pair, so that a machine that drifts treats both alike.
"""

import statistics
import time
from collections.abc import Callable

from bench import inputs
from bench.contenders import output_of
from bench.machine import ROOT
from bench.report import table, verdict
from bench.training import cores, our_command, running
from bench.zoo import DATA_OF

PAIRS, EPOCHS = 9, 3
MOST_PERCENT = 2
RECIPE = ROOT / "models" / "lenet.json"


def seconds_to_train(flags: list[str]) -> float:
    command = our_command(RECIPE, DATA_OF["lenet"], "--epochs", EPOCHS, *flags)
    start = time.perf_counter()
    output_of(command)
    return time.perf_counter() - start


def seconds_to_first_step(flags: list[str]) -> float:
    command = our_command(RECIPE, DATA_OF["lenet"], "--log-every", 1, *flags)
    start = time.perf_counter()
    with running(command) as (_, next_step):
        next_step()
        return time.perf_counter() - start


def compare(measure: Callable[[list[str]], float]) -> tuple[list[str], float]:
    """The cells of a row, and the median of the pairs' differences in percent."""
    times: dict[bool, list[float]] = {True: [], False: []}
    for pair in range(PAIRS):
        for records in (True, False) if pair % 2 else (False, True):
            times[records].append(measure([] if records else ["--no-record"]))
    percents = [100 * (on / off - 1) for on, off in zip(times[True], times[False], strict=True)]
    medians = [f"{statistics.median(times[records]):.3f} s" for records in (False, True)]
    return [*medians, f"{min(percents):+.1f}% to {max(percents):+.1f}%"], statistics.median(percents)


def section() -> str:
    if not DATA_OF["lenet"].exists():
        return f"## recording\n\nNot measured: {DATA_OF['lenet']} is absent.\n"
    start, start_percent = compare(seconds_to_first_step)
    whole, percent = compare(seconds_to_train)
    seconds_to_train([])
    files = [path for path in (inputs.INPUTS / "run").rglob("*") if path.is_file()]
    size = sum(path.stat().st_size for path in files if path.suffix != ".safetensors")
    cost, met = verdict(percent, "{:+.1f}%", most=MOST_PERCENT)
    rows = [
        [f"{EPOCHS} epochs, from start to exit", *whole, cost, f"{MOST_PERCENT}%", met],
        ["From the start to the end of the first step", *start, f"{start_percent:+.1f}%", "", ""],
    ]
    header = ["LeNet", "Without", "Recording", "Range of the pairs", "Median cost", "Limit", ""]
    return (
        f"## recording\n\n{PAIRS} pairs of runs on {cores()} cores. "
        f"The recording takes {size / 1e6:.1f} MB.\n\n"
        f"{table(header, rows)}"
    )
