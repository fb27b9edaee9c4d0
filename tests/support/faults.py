"""Running a command again and again, each time with another of its calls made to fail.

HEADRACE_FAULTS=all tries every call; otherwise a sample is drawn, from HEADRACE_FAULTS_SEED.
"""

import os
import random
import re
import shutil
import signal
import subprocess
from collections import namedtuple
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from command import BUILD

IS_EXHAUSTIVE = os.environ.get("HEADRACE_FAULTS") == "all"
SEED = os.environ.get("HEADRACE_FAULTS_SEED", "0")
RANDOM_KILLS = FULL_DISKS = 200
HANG_SECONDS = 120

# A fault whose name ends in _from strikes one call and all later ones. `kill` comes just before an I/O call.
ALLOCATION_FAULTS = ["allocation", "allocations_from"]
READ_FAULTS = [*ALLOCATION_FAULTS, "io", "io_from"]
ALL_FAULTS = [*READ_FAULTS, "full_disk", "kill", "random_kill"]

# What a message must say. The C library gives EAGAIN for a thread that gets no memory.
CAUSES = {
    "allocation": "memory|cannot start a thread|Resource temporarily unavailable",
    "io": "input/output error|I/O error",
    "full_disk": "No space left|full disk|disk is full",
}

Totals = namedtuple("Totals", "allocations io_calls written_bytes live_blocks open_files microseconds")


def sanitizers():
    return re.search(r"^HEADRACE_SANITIZE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]


@dataclass
class Trial:
    plan: str
    status: int | None  # None after a hang
    stdout: str
    stderr: str
    call: str | None = None  # the one that was struck, such as "pwrite"
    stacks: dict = field(default_factory=dict)  # for "fired" and "crashed": (file, offset), innermost first
    totals: Totals | None = None

    @property
    def was_killed(self):
        return self.status == -signal.SIGKILL

    def libraries(self, event="fired"):
        """The names of the files on a stack, such as libjansson.so.4."""
        return [Path(file).name for file, _ in self.stacks.get(event, [])]

    def read_report(self, text):
        for line in text.splitlines():
            word, _, rest = line.partition(" ")
            if word == "totals":
                self.totals = Totals(*map(int, rest.split()))
            elif word in ("fired", "crashed"):
                stack = self.stacks[word] = []
                self.call = rest if word == "fired" else self.call
            elif (frame := re.match(r"(.+)\((.*)\)", line)) and not re.search("fault_injector|libasan", line):
                stack.append(frame.groups())


def run_with_fault(folder, args, plan="none", program="headrace", env=None):
    """One run, in which only files under `folder` are struck. See injector.h for `plan`."""
    if "thread" in sanitizers():
        pytest.skip("ThreadSanitizer does not let a library stand in front of it")
    folder = Path(folder).resolve()
    report = folder.with_name(folder.name + ".fault-report")
    variables = {
        **os.environ,
        "LD_PRELOAD": str(BUILD / "libfault_injector.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=99",
        "UBSAN_OPTIONS": "exitcode=99",
        "FAULT_FOLDER": str(folder),
        "FAULT_REPORT": str(report),
        "FAULT_PLAN": plan,
        **(env or {}),
    }
    command = [BUILD / program, *map(str, args)]
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=variables, timeout=HANG_SECONDS
        )
        trial = Trial(plan, result.returncode, result.stdout, result.stderr)
    except subprocess.TimeoutExpired:
        trial = Trial(plan, None, "", "")
    trial.read_report(report.read_text())
    report.unlink()
    return trial


def restorer(folder):
    """Returns a function that puts `folder` back as it is now, or removes it if it does not exist."""
    saved = folder.with_name(folder.name + ".saved")
    shutil.rmtree(saved, ignore_errors=True)
    if folder.exists():
        shutil.copytree(folder, saved)

    def restore():
        shutil.rmtree(folder, ignore_errors=True)
        if saved.exists():
            shutil.copytree(saved, folder)

    return restore


def assert_no_leftovers(folder, trial):
    """Only a kill, or an unlink that fails, may leave a hidden file that was being written."""
    if not trial.was_killed and trial.call != "unlink" and not trial.plan.startswith("io_from"):
        assert not list(folder.rglob(".*.partial")), "a partial file is left"


def plans_for(fault, totals, sample):
    draws = random.Random(f"{SEED} {fault}")
    if fault == "random_kill":
        # Timed from an I/O call, so that the moments stay spread over the run on a busy machine.
        gap = 1 + 4 * totals.microseconds // totals.io_calls
        return (f"kill {draws.randint(1, totals.io_calls)} {draws.randint(1, gap)}" for _ in iter(int, 1))
    if fault == "full_disk":
        sizes = range(1, totals.written_bytes)
        count = min(len(sizes), FULL_DISKS if IS_EXHAUSTIVE else sample)
        return [f"full_disk {size}" for size in [0, *sorted(draws.sample(sizes, count))]]
    numbers = range(1, 1 + (totals.allocations if fault in ALLOCATION_FAULTS else totals.io_calls))
    if not IS_EXHAUSTIVE:
        numbers = sorted(draws.sample(numbers, min(len(numbers), sample)))
    return [f"{fault} {number}" for number in numbers]


def check_ending(trial, fault, clean):
    """What holds for every command: no crash, hang or leak, and a failure is explained."""
    assert trial.status is not None, "it hangs"
    if trial.was_killed and "kill" in fault:
        return
    assert "LeakSanitizer" not in trial.stderr, "it leaks memory"
    assert trial.status in (0, 1, 2), f"it crashes with status {trial.status}"
    assert trial.totals.live_blocks <= clean.totals.live_blocks, "it leaks memory"
    assert trial.totals.open_files <= clean.totals.open_files, "it leaves a file open"
    if trial.status == 0:
        return
    assert trial.call and "kill" not in fault, "it fails without a fault"
    assert trial.status == 1, "it blames the user"
    messages = [line for line in trial.stderr.splitlines() if ": error: " in line]
    cause = next(words for start, words in CAUSES.items() if fault.startswith(start))
    assert len(messages) == 1 and re.search(cause, messages[0], re.IGNORECASE), "it does not tell the cause"


def is_janssons_abort(trial):
    """Jansson 2.14 fails an assertion if it has no memory for the letter after a long number."""
    innermost = [name for name in trial.libraries("crashed") if not name.startswith("libc.")][:1]
    by_jansson = any(name.startswith("libjansson") for name in trial.libraries()[:3])
    return by_jansson and trial.status == -signal.SIGABRT and innermost in ([], ["libjansson.so.4"])


def function_names(stack):
    ours = [(file, offset) for file, offset in stack if file.startswith(str(BUILD))]
    found = {}
    if ours:
        addresses = [hex(int(offset.rpartition("+")[2], 16) - 1) for _, offset in ours]
        words = subprocess.check_output(["addr2line", "-f", "-e", ours[0][0], *addresses], text=True)
        found = dict(zip(ours, words.splitlines()[::2], strict=True))
    return " < ".join(found.get(frame, f"{Path(frame[0]).name}({frame[1]})") for frame in stack)


def describe(problem, trials):
    first = trials[0]
    stacks = "".join(f"  {event}: {function_names(stack[:12])}\n" for event, stack in first.stacks.items())
    return (
        f"{problem} ({len(trials)} times; first '{first.plan}', {first.call})\n{stacks}{first.stderr[:1500]}"
    )


def sweep(folder, args, fault, check, reset=lambda: None, sample=8, exempt=lambda trial: False, **options):
    """Runs the command once without a fault, and then with `fault` at each place.

    `reset()` comes before each run, and `check(trial)` after it, to assert what the command printed and left.
    `exempt(trial)` excuses a known fault of another library. Returns the trials in which the fault struck.
    """
    reset()
    clean = run_with_fault(folder, args, **options)
    assert clean.status == 0, clean.stderr
    check(clean)
    struck, findings = [], {}
    wanted_kills = RANDOM_KILLS if IS_EXHAUSTIVE else sample
    for attempt, plan in enumerate(plans_for(fault, clean.totals, sample)):
        if fault == "random_kill" and (len(struck) == wanted_kills or attempt == 20 * wanted_kills):
            assert len(struck) == wanted_kills, "the kills come too late"
            break
        reset()
        trial = run_with_fault(folder, args, plan, **options)
        if trial.was_killed if "kill" in fault else trial.call:
            struck.append(trial)
        try:
            check_ending(trial, fault, clean)
            check(trial)
        except AssertionError as problem:
            if not exempt(trial) and not is_janssons_abort(trial):
                place = next(
                    (frame for frame in trial.stacks.get("fired", []) if ".so" not in frame[0]), None
                )
                words = (str(problem).splitlines() or ["a check fails"])[0][:200]
                findings.setdefault((words, place), []).append(trial)
    if findings:
        pytest.fail(
            "\n".join(describe(words, trials) for (words, _), trials in findings.items()), pytrace=False
        )
    assert struck, f"no {fault} struck"
    print(f"{fault}: {len(struck)} struck, {sum(trial.status != 0 for trial in struck)} ended the run")
    return struck
