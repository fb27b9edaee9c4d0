"""One rank's steps through a batched pipeline, none of them empty."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import torch

from .._errors import DataError
from .._gpu_arrays import converter_on
from .._pipeline import Pipeline
from .._run import Place, Run
from ._order import Ranks


class Step(NamedTuple):
    batch: Any
    is_filler: bool


def _is_empty(batch: Mapping[str, Any]) -> bool:
    return len(next(iter(batch.values()))) == 0


def _first_row(batch: Mapping[str, Any]) -> dict[str, Any]:
    """As a batch of one, in memory of its own."""
    return {
        name: values[:1].clone() if torch.is_tensor(values) else copy.deepcopy(values[:1])
        for name, values in batch.items()
    }


class PipelineSteps:
    def __init__(
        self, batches: Pipeline, ranks: Ranks, threads: int | None, device: Literal["cpu", "cuda"] = "cpu"
    ) -> None:
        self.loader = batches.loader(
            arrays="torch", rank=ranks.rank, world=ranks.world, threads=threads, device=device
        )
        self._device = device
        self._description = batches._description
        self._world = ranks.world
        self._fillers: dict[int, dict[str, Any]] = {}  # that of the latest epoch to need one

    def _find_filler(self, epoch: int) -> dict[str, Any]:
        """A row from the epoch's start, which even a stream reaches at once, and which a resume does not
        change. The last rank comes first because its slice is empty only through bad rows."""
        convert = converter_on(self._device, "torch")
        for rank in reversed(range(self._world)):
            options = {"rank": rank, "world": self._world, "threads": 1, "device": self._device}
            with Run(self._description, options, is_probe=True) as run:
                run.go(Place(epoch))
                while (values := run.next()) is not None:
                    batch = dict(zip(run.columns, map(convert, values), strict=True))
                    if not _is_empty(batch):
                        return _first_row(batch)
        raise DataError(f"epoch {epoch} has no good row to fill an empty batch with")

    def _filler(self) -> dict[str, Any]:
        epoch = self.loader.epoch
        if epoch not in self._fillers:
            self._fillers = {epoch: self._find_filler(epoch)}
        return _first_row(self._fillers[epoch])

    def _has_work(self, batch: dict[str, Any]) -> bool:
        """A lone rank has no other to keep in step with, so it needs no filler."""
        return self._world > 1 or not _is_empty(batch)

    def _step(self, batch: dict[str, Any]) -> Step:
        return Step(self._filler(), True) if _is_empty(batch) else Step(batch, False)

    def __iter__(self) -> Iterator[Step]:
        # Not a generator, which would end in silence after an exception.
        return map(self._step, filter(self._has_work, self.loader))

    def __len__(self) -> int:
        return len(self.loader)

    def set_epoch(self, epoch: int) -> None:
        self.loader.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        return self.loader.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.loader.load_state_dict(state)
