"""The clock of every peer.

A peer gives an endless stream of batches, so it never pays for the end of a short epoch. Its process lives
through all the rounds of a case. After each it writes its figures and stops its whole process group, so that
no worker runs or fills a queue on another contender's time; the harness continues it for the next round.

Each round starts with a warm-up that takes batches as fast as they come, which empties the prefetch queue.
The clock starts and stops as a batch arrives, so as much work is under way at one end as at the other.
"""

import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from pathlib import Path

WARM_UP_SECONDS = 1.0
WARM_UP_BATCHES = 8


@dataclass(frozen=True)
class Job:
    recipe: str
    folder: str
    threads: int
    seconds: float
    report_file: str


def labelled_files(folder: str) -> list[tuple[str, int]]:
    classes = sorted(Path(folder).iterdir())
    return [(str(file), label) for label, path in enumerate(classes) for file in sorted(path.iterdir())]


def take(batches: Iterator[Sized], least_seconds: float, least_batches: int) -> float:
    """Returns the samples a second."""
    samples = 0
    taken = 0
    seconds = 0.0
    start = time.perf_counter()
    while seconds < least_seconds or taken < least_batches:
        samples += len(next(batches))
        taken += 1
        seconds = time.perf_counter() - start
    return samples / seconds


def serve(make_batches: Callable[[Job], Iterator[Sized]], version: str) -> None:
    """Runs rounds of the job on the command line until the harness ends the process."""
    if os.getpgrp() != os.getpid():
        sys.exit("a peer stops its process group, so it must have one of its own; use ./dev bench")
    job = Job(**json.loads(sys.argv[1]))
    batches = make_batches(job)
    next(batches)  # may compile code or start workers, which would use up the first warm-up
    while True:
        take(batches, WARM_UP_SECONDS, WARM_UP_BATCHES)
        rate = take(batches, job.seconds, least_batches=1)
        Path(job.report_file).write_text(json.dumps({"samples_per_second": rate, "version": version}))
        os.killpg(os.getpid(), signal.SIGSTOP)
