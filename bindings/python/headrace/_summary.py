"""Recording a training loop of one's own."""

import itertools
import json
import math
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, SupportsFloat, TypeVar

from . import _native
from ._arguments import Arguments, Path, encode, encode_text, plain
from ._loader import Loader, _whole_number
from ._pipeline import Pipeline
from ._values import Value, to_value

Batch = TypeVar("Batch")


def _detached(value: Any) -> Any:
    """PyTorch gives NumPy no tensor that has a gradient, lies on a GPU or holds bfloat16."""
    if not hasattr(value, "detach"):
        return value
    tensor = value.detach().cpu()
    return tensor.float() if "bfloat16" in str(tensor.dtype) else tensor


def _array(tag: str, values: Any) -> Value:
    return to_value(tag, _detached(values))


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Arguments:
    flat: Arguments = {}
    for key, given in values.items():
        name = f"{prefix}{key}"
        value = given if isinstance(given, Mapping) else plain(_detached(given))
        if isinstance(value, Mapping):
            flat |= _flattened(value, f"{name}.")
        elif isinstance(value, list):
            flat[name] = json.dumps(value).encode()
        elif value is None or (isinstance(value, float) and not math.isfinite(value)):
            flat[name] = "null"
        else:
            flat |= encode({name: value})
    return flat


def _loader_behind(batches: object) -> Loader[Any]:
    loader = getattr(getattr(batches, "_steps", None), "loader", batches)  # of headrace.torch.DataLoader
    loader = loader._loader if isinstance(loader, Pipeline) else loader
    if not isinstance(loader, Loader):
        raise TypeError(
            "only a Pipeline, its loader, or a headrace.torch.DataLoader of one can be watched, "
            f"not this {type(batches).__name__}"
        )
    return loader


def _close_if_ours(native: _native.Summary, process: int) -> None:
    if process == os.getpid():
        native.close(None)


class Summary:
    """Records a loop of your own in the folder `path`, for `headrace insight` and TensorBoard.

    Steps count from 1. Arrays may be NumPy's, PyTorch's or ours. An exception that leaves a `with` block
    marks the run as failed. With several ranks, record in one of them.

    Args:
        resume_after: Goes on with the recording in the folder, and discards its steps after this one.
            Without it, that recording moves to a numbered folder.
    """

    def __init__(self, path: Path, *, resume_after: int | None = None) -> None:
        self._native = _native.Summary(os.fsencode(path), encode({"resume_after": resume_after}))
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._watched_steps = resume_after or 0
        weakref.finalize(self, _close_if_ours, self._native, self._process)

    def _turn(self) -> threading.Lock:
        if self._process != os.getpid():
            raise RuntimeError("this summary was opened before a fork; only the parent may use it")
        return self._lock

    def scalar(self, tag: str, value: SupportsFloat, step: int) -> None:
        """Tags that are alike up to a slash, as "train/loss" and "train/rate" are, are shown together."""
        number = float(_detached(value))
        with self._turn():
            self._native.scalar(encode_text(tag), _whole_number("step", step), number)

    def histogram(self, tag: str, values: Any, step: int) -> None:
        """Of the finite numbers in an array of any shape."""
        with self._turn():
            self._native.histogram(encode_text(tag), _whole_number("step", step), _array(tag, values))

    def image(self, tag: str, picture: Any, step: int) -> None:
        """`picture` is [height, width] or [height, width, 1 to 4 channels]: uint8, or floats from 0 to 1."""
        with self._turn():
            self._native.image(encode_text(tag), _whole_number("step", step), _array(tag, picture))

    def tensor(self, tag: str, values: Any, step: int) -> None:
        """A whole array of numbers, up to 64 MiB."""
        with self._turn():
            self._native.tensor(encode_text(tag), _whole_number("step", step), _array(tag, values))

    def hyperparameters(self, values: Mapping[str, Any]) -> None:
        """Adds to the run's lineage. Keys within a dict become "outer.inner", and a list becomes text."""
        with self._turn():
            self._native.hyperparameters(_flattened(values))

    def results(self, values: Mapping[str, Any]) -> None:
        """Adds numbers to the run's lineage, or replaces those of the same name."""
        with self._turn():
            self._native.results(_flattened(values))

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Loops over one epoch of the training data, and records its lineage, statistics and pictures.

        `batches` is a pipeline, its loader, or a `headrace.torch.DataLoader` of one. Each batch is a step.
        """
        loader = _loader_behind(batches)
        if not loader._options.get("statistics") and not loader._has_begun:
            loader._options["statistics"] = True
            loader.close()

        def step(batch: Batch) -> Batch:
            self._watched_steps += 1
            self._look_at(loader)
            return batch

        def end() -> Iterator[Batch]:
            self._look_at(loader)
            yield from ()

        # Not one generator, which would end in silence after an exception.
        return itertools.chain(map(step, batches), end())

    def _look_at(self, loader: Loader[Any]) -> None:
        if loader._run is not None:
            with self._turn():
                self._native.watch(loader._run.native, self._watched_steps + 1)

    def flush(self) -> None:
        """Writes out now what would otherwise wait for a call two seconds after the last writing."""
        with self._turn():
            self._native.flush()

    def close(self, failure: str | None = None) -> None:
        """Marks the run as finished, or as failed for that reason. A second call does nothing."""
        with self._turn():
            self._native.close(None if failure is None else encode_text(failure.replace("\0", " ")))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        ends_well = error is None or (isinstance(error, SystemExit) and not error.code)
        self.close(None if ends_well else f"{type(error).__name__}: {error}".removesuffix(": "))
