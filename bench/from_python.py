"""Times a pipeline file from Python as `headrace bench` does: after one untimed epoch, from empty queues.

usage: from_python.py PIPELINE numpy|torch THREADS SECONDS
"""

import json
import sys
import time
from typing import Any

import headrace as hr


def make_loader(pipeline: hr.Pipeline, arrays: str, threads: int) -> Any:
    if arrays == "numpy":
        return pipeline.loader(threads=threads)
    from headrace.torch import DataLoader

    return DataLoader(pipeline, batch_size=None, num_workers=threads)


def drain_epoch(loader: Any) -> int:
    return sum(len(batch["image"]) for batch in loader)


def main() -> None:
    file, arrays, threads, least_seconds = sys.argv[1:]
    loader = make_loader(hr.load(file), arrays, int(threads))
    drain_epoch(loader)
    loader.set_epoch(2)  # drops what was prefetched of the next epoch
    samples, seconds, start = 0, 0.0, time.perf_counter()
    while seconds < float(least_seconds):
        samples += drain_epoch(loader)
        seconds = time.perf_counter() - start
    print(json.dumps({"samples_per_second": samples / seconds}))


if __name__ == "__main__":
    main()
