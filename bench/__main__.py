"""Measures Headrace beside other data loaders, and prints Markdown tables.

The contenders of a case read the same files, from the page cache: the photos, repeated by hard links to
thousands of rows, each decoded afresh. They take turns within each round, so a machine that drifts treats all
alike, and each is pinned to the same cores with all its threads and children. A rate is the median of the
rounds, and a ratio is one of medians from the same run.

Every round has a warm-up that is not timed, and no clock starts with batches waiting. Headrace is timed by
`headrace bench`, over whole epochs from empty queues. The peers and the libjpeg-turbo baseline are timed in
their steady state, without the cost of starting: see bench/peers/timing.py and bench/turbo_crop.c.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

from bench import inputs, machine, report
from bench.cases import CASES, DUELS, Case
from bench.contenders import CONTENDERS, Task
from bench.programs import SECTIONS
from bench.results import Result


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cases = [*(case.name for case in CASES), *SECTIONS]
    contenders = list(CONTENDERS)
    data = Path(os.environ.get("HEADRACE_TEST_DATA", machine.ROOT.parent / "shared" / "data"))
    add = parser.add_argument
    add("--cases", nargs="+", choices=cases, default=cases, metavar="CASE", help="of %(choices)s")
    add(
        "--contenders",
        nargs="+",
        choices=contenders,
        default=contenders,
        metavar="NAME",
        help="of %(choices)s",
    )
    add("--cores", nargs="+", type=int, metavar="N", help="by default 1 and 2; some cases take only 1")
    add("--rounds", type=int, default=3, help="default: %(default)s")
    add("--seconds", type=float, default=10, help="the least length of a round; default: %(default)s")
    add("--photos", type=Path, default=data / "photos", help="a folder of JPEGs; default: %(default)s")
    arguments = parser.parse_args()

    if arguments.rounds < 1 or arguments.seconds <= 0 or min(arguments.cores or [1]) < 1:
        parser.error("--rounds, --seconds and --cores must be positive")
    without_photos = {"mnist", *SECTIONS, *(duel.name for duel in DUELS if not duel.needs_photos)}
    if not set(arguments.cases) <= without_photos and not inputs.find_jpegs(arguments.photos):
        parser.error(
            f"no JPEGs in {arguments.photos}; give --photos FOLDER, or set HEADRACE_TEST_DATA to a folder "
            f"that holds photos/. These cases run without them: {' '.join(sorted(without_photos))}"
        )
    return arguments


def core_counts(case: Case, asked: list[int] | None) -> list[int]:
    available = len(machine.separate_cores())
    counts = list(case.cores) if asked is None or case.cores == (1,) else asked
    if max(counts) > available:
        print(f"{case.name}: leaving out counts above this machine's {available} cores", file=sys.stderr)
    return [count for count in counts if count <= available and (asked is None or count in asked)]


def run_turn(result: Result, name: str, task: Task) -> None:
    """A contender that fails is reported and left out, and the others go on."""
    os.sync()  # so that no one's writing lands in this round
    try:
        figures = CONTENDERS[name].run_round(task)
    except subprocess.CalledProcessError as error:
        cause = (error.stderr or "").strip() or str(error)
        print(f"{result.name}: {name} failed:\n{cause}", file=sys.stderr)
        result.failures[name] = cause.splitlines()[-1]
        result.rounds.pop(name, None)
        return
    print(f"{result.name}: {name} {figures['samples_per_second']:,.0f}/s", file=sys.stderr)
    result.rounds.setdefault(name, []).append(figures)


def measure(case: Case, cores: int, names: list[str], arguments: argparse.Namespace) -> Result:
    task = Task(case.recipe, inputs.data_folder(case.data, arguments.photos), cores, arguments.seconds)
    result = Result(case, cores)
    try:
        for _ in range(arguments.rounds):
            for name in names:
                if name not in result.failures:
                    run_turn(result, name, task)
    finally:
        for name in names:
            CONTENDERS[name].close()
    return result


def main() -> int:
    arguments = parse_arguments()
    shutil.rmtree(inputs.INPUTS, ignore_errors=True)
    inputs.INPUTS.mkdir(parents=True)
    figures_file = machine.WORK / time.strftime("figures-%Y%m%d-%H%M%S.json")
    setting = {
        "cpu": machine.cpu_model(),
        "revision": machine.revision(),
        "photos": str(arguments.photos),
        "rounds": arguments.rounds,
        "seconds": arguments.seconds,
    }
    print("# Headrace {revision} on {cpu}\n\nRounds: {rounds}, of {seconds:g} s or more.\n".format(**setting))

    results = []
    for case in CASES:
        names = [name for name in case.contenders if name in arguments.contenders]
        if case.name not in arguments.cases or not names:
            continue
        for cores in core_counts(case, arguments.cores):
            results.append(measure(case, cores, names, arguments))
            # Printed and saved as they come, so that a run that is cut short keeps what it has.
            print(report.result_section(results[-1]), flush=True)
            figures = {**setting, "results": [asdict(result) for result in results]}
            figures_file.write_text(json.dumps(figures, indent=1))
    programs = [name for name in SECTIONS if name in arguments.cases]
    for name in programs:
        print(SECTIONS[name](), flush=True)
    shutil.rmtree(inputs.INPUTS)
    if programs and not results:
        return 0
    if not results:
        sys.exit("./dev bench: no chosen case has those contenders and core counts")

    print(report.rivals_section(results))
    print(report.targets_section(results))
    print(f"The figures are in {figures_file}", file=sys.stderr)
    return 1 if any(result.failures for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
