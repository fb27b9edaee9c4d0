"""What each contender's process is told, and how it is timed."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch

WARM_UP_SECONDS, WARM_UP_BATCHES = 1.5, 8


@dataclass(frozen=True)
class Job:
    folder: str
    records: str
    device: str
    batch: int
    cores: int
    seconds: float

    @staticmethod
    def from_arguments() -> "Job":
        return Job(**json.loads(sys.argv[1]))

    def synchronize(self) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def rate_of(self, step: Callable[[], int]) -> float:
        """Pictures a second. The GPU is idle when the clock starts and when it stops."""
        step()  # may compile code or start workers
        self._repeat(step, WARM_UP_SECONDS, WARM_UP_BATCHES)
        return self._repeat(step, self.seconds, 1)

    def _repeat(self, step: Callable[[], int], least_seconds: float, least_steps: int) -> float:
        self.synchronize()
        start, pictures, steps = time.perf_counter(), 0, 0
        while steps < least_steps or time.perf_counter() - start < least_seconds:
            pictures += step()
            steps += 1
        self.synchronize()
        return pictures / (time.perf_counter() - start)


Batches = Iterator[torch.Tensor]
