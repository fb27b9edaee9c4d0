"""One rank's steps through a Dataset. Its code is Python's and needs processes to be fast, so PyTorch's own
workers fetch and collate the items; we decide the order and keep the position."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from torch.utils import data

from .._errors import InvalidError
from .._loader import _whole_number
from .._pipeline import Pipeline
from ._order import Ranks
from ._pipeline_steps import PipelineSteps, Step

Collate = Callable[[list[Any]], Any]


class DatasetSteps(ABC):
    """Moves between epochs as `Loader` does."""

    _passes_failed_steps: ClassVar[bool]  # or else they are tried again

    def __init__(self) -> None:
        self._loop: object = None  # stands for the loop that moves the position
        self._move(0, 0)

    def _move(self, epoch: int, taken: int) -> None:
        self._epoch, self._taken, self._loop = epoch, taken, None

    @abstractmethod
    def _read(self, epoch: int, taken: int) -> Iterator[Step]: ...

    @abstractmethod
    def state_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def _check_state(self, state: Mapping[str, Any]) -> None: ...

    def __iter__(self) -> Iterator[Step]:
        return _Loop(self)

    def set_epoch(self, epoch: int) -> None:
        if self._loop is not None or epoch != self._epoch:
            self._move(_whole_number("epoch", epoch), 0)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._check_state(state)
        self._move(_whole_number("epoch", state["epoch"]), _whole_number("taken", state["taken"]))


class _Loop(Iterator[Step]):
    """Not a generator, which would end in silence after an exception."""

    def __init__(self, owner: DatasetSteps) -> None:
        self._owner = owner
        self._token = object()  # the owner must not keep the loop itself, and with it the workers, alive
        self._epoch = self._taken = 0
        self._steps: Iterator[Step] | None = None
        self._has_begun = self._has_failed = self._is_over = False

    def _begin(self) -> None:
        owner = self._owner
        if owner._loop is not None:
            owner._move(owner._epoch + 1, 0)
        owner._loop = self._token
        self._epoch, self._taken, self._has_begun = owner._epoch, owner._taken, True

    def _count_step(self) -> None:
        self._taken += 1
        if self._owner._loop is self._token:
            self._owner._taken = self._taken

    def _read_step(self) -> Step | None:
        # Only now, so that a state that was saved after the failure still lies before its step.
        if self._has_failed and self._owner._passes_failed_steps:
            self._count_step()
        steps, self._steps, self._has_failed = self._steps, None, False
        try:
            steps = steps or self._owner._read(self._epoch, self._taken)
            step = next(steps, None)
        except Exception:
            self._has_failed = True
            raise
        self._steps = steps
        return step

    def __next__(self) -> Step:
        if not self._has_begun:
            self._begin()
        step = None if self._is_over else self._read_step()
        if step is not None:
            self._count_step()
            return step
        self._is_over = True
        if self._owner._loop is self._token:
            self._owner._move(self._epoch + 1, 0)
        raise StopIteration


class _IndexBatches:
    """The batch sampler that PyTorch reads, some steps ahead of us."""

    def __init__(self) -> None:
        self.steps: Iterator[Step] = iter(())

    def __iter__(self) -> Iterator[list[int]]:
        return (step.batch["index"].tolist() for step in self.steps)


class MapSteps(DatasetSteps):
    """`indices` is asked anew each time, because a Dataset's length may change between epochs."""

    _passes_failed_steps = True

    def __init__(
        self,
        dataset: Any,
        indices: Callable[[], Pipeline],
        ranks: Ranks,
        collate: Collate,
        workers: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self._indices, self._ranks = indices, ranks
        self._sampler = _IndexBatches()
        self._fetcher = data.DataLoader(dataset, batch_sampler=self._sampler, collate_fn=collate, **workers)

    def _read(self, epoch: int, taken: int) -> Iterator[Step]:
        order = PipelineSteps(self._indices(), self._ranks, threads=1)
        with order.loader:
            order.loader.seek(epoch, taken)
            self._sampler.steps, steps = itertools.tee(order)
            for batch, step in zip(self._fetcher, steps, strict=True):
                yield Step(batch, step.is_filler)

    def __len__(self) -> int:
        return len(self._indices())

    def state_dict(self) -> dict[str, Any]:
        with self._indices().loader() as loader:
            loader.seek(self._epoch, self._taken)
            return loader.state_dict()

    def _check_state(self, state: Mapping[str, Any]) -> None:
        with self._indices().loader() as loader:
            loader.load_state_dict(state)


@dataclass(frozen=True)
class _CollateSlice:
    ranks: Ranks
    collate: Collate

    def __call__(self, items: list[Any]) -> Step:
        rank, world = self.ranks
        own = items[rank * len(items) // world : (rank + 1) * len(items) // world]
        return Step(self.collate(own or items[:1]), not own)


class IterableSteps(DatasetSteps):
    """Every rank reads every item, and keeps its slice of each global batch."""

    _passes_failed_steps = False  # the way to a later step leads through it

    def __init__(
        self,
        dataset: Any,
        global_size: int,
        drop_last: bool,
        ranks: Ranks,
        collate: Collate,
        workers: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self._dataset = dataset
        self._fetcher = data.DataLoader(
            dataset, global_size, drop_last=drop_last, collate_fn=_CollateSlice(ranks, collate), **workers
        )

    def _read(self, epoch: int, taken: int) -> Iterator[Step]:
        return itertools.islice(self._fetcher, taken, None)

    def __len__(self) -> int:
        batches = len(self._dataset) / self._fetcher.batch_size
        return int(batches if self._fetcher.drop_last else math.ceil(batches))

    def _identity(self) -> dict[str, Any]:
        return {
            "format": "headrace iterable state",
            "version": 1,
            "dataset": type(self._dataset).__name__,
            "global_batch_size": self._fetcher.batch_size,
            "readers": max(self._fetcher.num_workers, 1),  # they take turns, which sets the order
        }

    def state_dict(self) -> dict[str, Any]:
        return {**self._identity(), "epoch": self._epoch, "taken": self._taken}

    def _check_state(self, state: Mapping[str, Any]) -> None:
        for key, value in self._identity().items():
            if state.get(key) != value:
                raise InvalidError(f'the state has "{key}" {state.get(key)!r}, but this loader {value!r}')
