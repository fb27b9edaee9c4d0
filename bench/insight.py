"""The dashboard against its limits. bench/insight_figures.py measures, where there is a browser."""

import json
import statistics

from bench import inputs
from bench.contenders import output_of
from bench.machine import ROOT, call_setup, python_of
from bench.report import table, verdict

FORMS = {"s": "{:.3f} s", "MB": "{:.0f} MB"}
FIGURES = [
    ("first_answer", "From the start to the page and the first list of 100 runs", 0.3, "s"),
    ("curve_drawn", "From the start to a drawn curve of a million points, with its spike", 1, "s"),
    ("zoom_drawn", "A zoom to half of that curve", 1, "s"),
    ("peak_megabytes", "Peak memory: 100 runs of 10 curves of 20,000 points, each curve fetched", 200, "MB"),
]


def section() -> str:
    call_setup("need_packages", "chromium", "chromium-driver")
    program = [
        str(python_of("browser")),
        str(ROOT / "bench/insight_figures.py"),
        str(inputs.INPUTS / "insight"),
    ]
    measured = json.loads(output_of(["env", f"PYTHONPATH={ROOT / 'tests/support'}", *program]))
    rows = []
    for key, title, most, unit in FIGURES:
        form = FORMS[unit]
        worst, met = verdict(max(measured[key]), form, most=most)
        rows.append([title, form.format(statistics.median(measured[key])), worst, f"{most:g} {unit}", met])
    return f"## insight\n\n{table(['', 'Median', 'Worst', 'Limit', ''], rows)}"
