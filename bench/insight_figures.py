"""usage: insight_figures.py SCRATCH_FOLDER, with tests/support on the path. Prints lists of figures as JSON.

Each round starts a new server, on files that are in the page cache. The browser is open already."""

import json
import os
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from chromium import Tab, start_chromium
from dashboard import Dashboard
from event_files import NAME, long_curve, write

ROUNDS = 5
SPIKE_STEP, SPIKE = 654_321, 50
RUNS, CURVES, POINTS = 100, 10, 20_000
SHOWS_SPIKE = (
    f"chart.data.datasets.some(line => line.data.some(p => p.x === {SPIKE_STEP} && p.y === {SPIKE}))"
)


def write_inputs(scratch: Path) -> None:
    noise = np.random.default_rng(0).random(1_000_000)
    path = write(scratch / "many/0", *(long_curve(f"curve/{i}", noise[:POINTS]) for i in range(CURVES)))
    for run in range(1, RUNS):
        (scratch / f"many/{run}").mkdir()
        os.link(path, scratch / f"many/{run}" / NAME)
    noise[SPIKE_STEP - 1] = SPIKE
    write(scratch / "long", long_curve("loss", noise))


def measure_many(folder: Path) -> dict[str, float]:
    start = time.perf_counter()
    with Dashboard(folder) as served:
        assert served.request("/").status == 200
        served.json("runs")
        first_answer = time.perf_counter() - start
        runs = served.catch_up()["runs"]
        assert len(runs) == RUNS
        for run in runs:
            for curve in range(CURVES):
                assert served.json("curve", run=run["name"], name=f"curve/{curve}")["count"] == POINTS
        return {"first_answer": first_answer, "peak_megabytes": served.peak_megabytes()}


def wait_until_painted(tab: Any, condition: str) -> None:
    tab.chart(".curves", f"{condition} && {SHOWS_SPIKE}")
    tab.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")


def measure_long(folder: Path, tab: Any) -> dict[str, float]:
    start = time.perf_counter()
    with Dashboard(folder) as served:
        tab.driver.get(served.url)
        wait_until_painted(tab, "chart.scales.x.max === 1e6")
        drawn = time.perf_counter()
        tab.script("address.set('zoom:loss', ['step', '400000', '900000'])")
        wait_until_painted(tab, "chart.scales.x.max === 9e5")
        zoomed = time.perf_counter()
        tab.driver.get("about:blank")
    return {"curve_drawn": drawn - start, "zoom_drawn": zoomed - drawn}


def main() -> None:
    scratch = Path(sys.argv[1])
    write_inputs(scratch)
    rounds = [measure_many(scratch / "many") for _ in range(ROUNDS)]
    with start_chromium(scratch) as driver:
        tab = Tab(driver, scratch)
        measure_long(scratch / "long", tab)  # a new browser is still starting its own processes
        rounds += [measure_long(scratch / "long", tab) for _ in range(ROUNDS)]
    figures = defaultdict(list)
    for each in rounds:
        for key, value in each.items():
            figures[key].append(value)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
