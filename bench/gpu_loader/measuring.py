"""Running one contender in a process of its own, on some cores, while the GPU's memory is watched."""

import json
import os
import shutil
import subprocess
import time
from typing import Any

from bench.machine import ROOT

Figures = dict[str, Any]

LONGEST_RUN_SECONDS = 150


def ask_gpu(field: str) -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    command = ["nvidia-smi", "--id=0", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def _gpu_megabytes() -> float:
    return float(ask_gpu("memory.used") or 0) * (1 << 20) / 1e6


def measure(command: list[str], cpus: list[int]) -> Figures:
    """The JSON that the command prints last, and the most GPU memory that it added, with CUDA's own."""
    idle = peak = _gpu_megabytes()
    deadline = time.monotonic() + LONGEST_RUN_SECONDS
    process = subprocess.Popen(
        command,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cpus),
    )
    while True:
        try:
            output, messages = process.communicate(timeout=1)
            break
        except subprocess.TimeoutExpired:
            peak = max(peak, _gpu_megabytes())
            if time.monotonic() > deadline:
                process.kill()
                return {"failure": f"it took more than {LONGEST_RUN_SECONDS} s"}
    if process.returncode != 0:
        return {"failure": (messages.strip() or f"exit status {process.returncode}")[-1500:]}
    return {**json.loads(output.splitlines()[-1]), "cpus": len(cpus), "gpu_megabytes": peak - idle}
