"""The checkout, the processor, and installing what a contender needs."""

import os
import platform
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADRACE = ROOT / "build" / "headrace"
TURBO_CROP = ROOT / "build" / "turbo_crop"
WORK = ROOT / "build" / "bench"


def call_setup(function: str, *arguments: str) -> str:
    """Calls a function of scripts/setup.sh and returns what it prints."""
    command = ["bash", "-c", 'source scripts/setup.sh && "$@"', "setup", function, *arguments]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def need_packages(*names: str) -> None:
    if names:
        call_setup("need_packages", *names)


@cache
def python_of(environment: str) -> Path:
    return Path(call_setup("python_env", environment)) / "bin" / "python"


def python_with_package(environment: str) -> list[str]:
    """The start of a command that can import the built package."""
    return ["env", f"PYTHONPATH={ROOT / 'build' / 'python'}", str(python_of(environment))]


def separate_cores() -> list[int]:
    """One of the CPUs that we may use from each physical core, since two hyper-threads are not two cores."""
    first_of_core: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        first_of_core.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(first_of_core.values())


def pinned(cores: int, *command: object) -> list[str]:
    """The command, confined to that many cores with all its threads and children."""
    cpus = ",".join(map(str, separate_cores()[:cores]))
    return ["taskset", "--cpu-list", cpus, *map(str, command)]


def cpu_model() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == "model name":
            return value.strip()
    return platform.machine()


def revision() -> str:
    if not (ROOT / ".git").exists():
        return "unknown"
    command = ["git", "describe", "--always", "--dirty"]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True).stdout.strip()
