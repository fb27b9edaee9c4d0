"""The cases that have no peer: programs that measure Headrace against fixed limits, or against itself."""

import json
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

from bench import growth, inference, inputs, insight, ranks, recording, training
from bench.contenders import output_of
from bench.machine import ROOT, python_with_package
from bench.remote import remote_section
from bench.report import table, verdict

SCALE_RUNS = 9
IMPORT_RUNS = 15
MOST_IMPORT_MS = 50
TIME_IMPORT = "import numpy, time; t = time.perf_counter(); import headrace; print(time.perf_counter() - t)"


def run_program(name: str, *arguments: object) -> list[dict[str, Any]]:
    lines = output_of([str(ROOT / "build" / name), *map(str, arguments)]).splitlines()
    return [json.loads(line) for line in lines]


def scale_row(title: str, arguments: list[object], most_ms: float, most_mb: float | None = None) -> list[str]:
    runs = [run_program("scale", *arguments)[0] for _ in range(SCALE_RUNS)]
    times = [run["milliseconds"] for run in runs]
    memory = max(run["megabytes"] for run in runs)
    limits = f"{most_ms:g} ms" + (f", {most_mb:g} MB" if most_mb else "")
    slowest, met = verdict(max(times), "{:.1f} ms", most=most_ms)
    if most_mb and memory > most_mb:
        met = "**missed**"
    return [title, f"{statistics.median(times):.1f} ms", slowest, f"{memory:.0f} MB", limits, met]


def scale_section() -> str:
    indexed, filtered, records = (inputs.INPUTS / name for name in ("indexed", "filtered", "set.mindrecord"))
    run_program("scale", "save", "indexed", indexed)
    run_program("scale", "save", "filtered", filtered)
    run_program("scale", "write", records)
    rows = [
        scale_row("The first shuffled batch of a billion rows", ["start", "indexed"], 50, 50),
        scale_row("A resume at row 900 million", ["resume", "indexed", indexed], 50, 50),
        scale_row("The first batch, with a filter", ["start", "filtered"], 50, 50),
        scale_row("A resume at row 90 million, with a filter", ["resume", "filtered", filtered], 50, 50),
        scale_row("The first shuffled batch of ten million records", ["open", records], 1000),
    ]
    return f"## scale\n\n{table(['', 'Median', 'Slowest', 'Peak memory', 'Limit', ''], rows)}"


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "met" if value else "**missed**"
    return f"{value:.4g}" if isinstance(value, float) else str(value or "")


def bottlenecks_section(check: str) -> str:
    lines = run_program("bottlenecks", check)
    keys = [key for key in max(lines, key=len) if key != "check"]
    rows = [[cell(line.get(key)) for key in keys] for line in lines]
    return f"## {check}\n\n{table([key.replace('_', ' ') for key in keys], rows)}"


def import_section() -> str:
    """Each run is a new interpreter. The first is left out, because it may compile the package."""
    command = ["env", "-u", "PYTHONDONTWRITEBYTECODE", *python_with_package("tools"), "-c", TIME_IMPORT]
    times = [1000 * float(output_of(command)) for _ in range(1 + IMPORT_RUNS)][1:]
    median, met = verdict(statistics.median(times), "{:.1f} ms", most=MOST_IMPORT_MS)
    row = ["`import headrace`, after NumPy", median, f"{max(times):.1f} ms", f"{MOST_IMPORT_MS} ms", met]
    return f"## import\n\n{table(['', 'Median', 'Slowest', 'Limit', ''], [row])}"


SECTIONS: dict[str, Callable[[], str]] = {
    "scale": scale_section,
    "growth": growth.section,
    "import": import_section,
    "remote": remote_section,
    **training.SECTIONS,
    **inference.SECTIONS,
    "recording": recording.section,
    "insight": insight.section,
    "ranks": ranks.section,
    **{check: partial(bottlenecks_section, check) for check in ("verdicts", "autotune", "statistics")},
}
