"""PyTorch's arguments, checked and turned into steps."""

import operator
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch.utils import data

from .. import _sources
from .._errors import InvalidError, UnsupportedError, warn
from .._pipeline import Pipeline
from .._run import Run
from ._dataset_steps import Collate, IterableSteps, MapSteps
from ._order import find_ranks, ordered_rows
from ._pipeline_steps import PipelineSteps, Step

# The steps are made from these, and would not follow a change.
_FIXED = (
    "dataset",
    "batch_size",
    "drop_last",
    "sampler",
    "generator",
    "collate_fn",
    "num_workers",
    "pin_memory",
)


@dataclass(frozen=True)
class _ConvertOne:
    """What `collate_fn` means without a batch size."""

    convert: Callable[[Any], Any]

    def __call__(self, items: list[Any]) -> Any:
        return self.convert(items[0])


def _refuse(reason: str, **given: object) -> None:
    for name, value in given.items():
        if value:
            raise UnsupportedError(f'"{name}" cannot go with {reason}')


def _is_batched(pipeline: Pipeline) -> bool:
    with Run(pipeline._description, {"threads": 1}, is_probe=True) as run:
        return run.is_batched


class DataLoader:
    """Takes the arguments of `torch.utils.data.DataLoader`, and raises for those that it cannot honour.

    `dataset` is a `Pipeline`, which is the fast way, or a map-style or iterable Dataset. `batch_size` is per
    rank, and the rows are divided among the ranks of `torch.distributed` without a sampler. A pipeline with a
    batch stage of its own, whose size is the global one, needs `batch_size=None`.

    Args:
        tuples: Gives a pipeline's columns in order, not by name.
        rank: With `world`, replaces what `torch.distributed` says.
        world: The number of ranks. 1 gives this process every row.
        device: With "cuda", a pipeline's batches arrive on the current GPU, which also decodes their JPEGs.

    Attributes:
        is_filler: Whether the latest batch is only a copy of a row that comes elsewhere. A rank gets one when
            a step has no row for it. Leave it out of an evaluation.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,  # False only permits another order, and ranks need the same one
        tuples: bool = False,
        rank: int | None = None,
        world: int | None = None,
        device: Literal["cpu", "cuda"] = "cpu",
    ) -> None:
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler, self.generator, self.collate_fn = sampler, generator, collate_fn
        self.num_workers, self.pin_memory = num_workers, pin_memory
        self.is_filler = False
        self._shuffle, self._tuples = bool(shuffle), tuples
        self._check_arguments(batch_sampler)
        self._ranks = find_ranks(rank, world, sampler)
        self._global_size = (batch_size or 1) * self._ranks.world
        self._sampler_epoch = 0
        self._unbatches = self._pins = False

        process_options = {
            "timeout": timeout,
            "worker_init_fn": worker_init_fn,
            "multiprocessing_context": multiprocessing_context,
            "pin_memory_device": pin_memory_device,
        }
        self._steps: PipelineSteps | MapSteps | IterableSteps
        if isinstance(dataset, Pipeline):
            _refuse("a pipeline, whose workers are the library's threads", **process_options)
            self._steps = self._pipeline_steps(dataset, prefetch_factor, device)
        else:
            _refuse("a Dataset, whose batches PyTorch makes on the host", device=device != "cpu")
            self._steps = self._dataset_steps(
                num_workers=num_workers,
                pin_memory=pin_memory,
                generator=generator,
                prefetch_factor=prefetch_factor,
                persistent_workers=persistent_workers,
                **process_options,
            )

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and "_steps" in vars(self) and value is not getattr(self, name):
            raise InvalidError(f'"{name}" cannot change once the loader is made; make another')
        super().__setattr__(name, value)

    def _check_arguments(self, batch_sampler: Any) -> None:
        if batch_sampler is not None:
            raise UnsupportedError(
                'a "batch_sampler" can be neither resumed nor shared between ranks; give "sampler" and '
                '"batch_size", or use a pipeline\'s bucket_batch_by_length()'
            )
        if self.batch_size is not None and operator.index(self.batch_size) < 1:
            raise InvalidError(f'"batch_size" must be at least 1, or None, not {self.batch_size}')
        if self.num_workers < 0:
            raise InvalidError(f'"num_workers" must be at least 0, not {self.num_workers}')
        if self.batch_size is None and self.drop_last:
            raise InvalidError('"drop_last" needs a "batch_size"; a batch stage has "drop_remainder"')
        if self._shuffle and self.sampler is not None:
            raise InvalidError('"shuffle" cannot go with "sampler"')

    def _batched(self, rows: Pipeline) -> Pipeline:
        ordered = ordered_rows(rows, self._shuffle, self.sampler, self.generator)
        return ordered.batch(self._global_size, drop_remainder=self.drop_last)

    def _index_batches(self) -> Pipeline:
        return self._batched(_sources.range(len(self.dataset)))

    def _pipeline_steps(
        self, pipeline: Pipeline, prefetch_factor: int | None, device: Literal["cpu", "cuda"]
    ) -> PipelineSteps:
        _refuse(
            "a pipeline, which collates by itself; use padded_batch(), or map() after a batch stage",
            collate_fn=self.collate_fn not in (None, data.default_collate),
        )
        if not _is_batched(pipeline):
            batches, self._unbatches = self._batched(pipeline), self.batch_size is None
        elif self.batch_size is None:
            _refuse(
                "a pipeline that batches; order its rows before its batch stage",
                shuffle=self._shuffle,
                sampler=self.sampler is not None,
            )
            batches = ordered_rows(pipeline, False, None, self.generator)
        else:
            raise InvalidError(
                "the pipeline has a batch stage, whose size is the global one; give batch_size=None"
            )
        if prefetch_factor is not None:
            batches = batches.prefetch(prefetch_factor * max(self.num_workers, 1))
        wants_pins = self.pin_memory and device == "cpu"
        self._pins = wants_pins and torch.accelerator.is_available()
        if wants_pins and not self._pins:
            warnings.warn('there is no accelerator, so "pin_memory" pins nothing', stacklevel=3)
        steps = PipelineSteps(batches, self._ranks, self.num_workers or None, device)
        _ = steps.loader.columns  # opens it, so that a mistake is raised here
        return steps

    def _dataset_steps(self, **workers: Any) -> MapSteps | IterableSteps:
        _refuse("a Dataset, whose items have a structure of their own", tuples=self._tuples)
        collate: Collate = self.collate_fn or data.default_collate
        if self.batch_size is None:
            collate = _ConvertOne(self.collate_fn or data.default_convert)
        if not isinstance(self.dataset, data.IterableDataset):
            len(self._index_batches())  # opens them, so that a mistake is raised here
            return MapSteps(self.dataset, self._index_batches, self._ranks, collate, workers)
        _refuse("an IterableDataset", shuffle=self._shuffle, sampler=self.sampler is not None)
        if self.num_workers > 1:
            warn("each worker runs the IterableDataset, so items repeat unless it uses get_worker_info()")
        if self._ranks.world > 1:
            warn("the IterableDataset must give every rank the same items; if it divides them, give world=1")
        return IterableSteps(self.dataset, self._global_size, self.drop_last, self._ranks, collate, workers)

    def _shaped(self, batch: dict[str, Any]) -> Any:
        if self._unbatches:
            batch = {name: values[0] for name, values in batch.items()}
        if self._pins:
            batch = {
                name: item.pin_memory() if torch.is_tensor(item) else item for name, item in batch.items()
            }
        return list(batch.values()) if self._tuples else batch

    def _deliver(self, step: Step) -> Any:
        self.is_filler = step.is_filler
        if step.is_filler:
            warn(
                f"a step has no row for rank {self._ranks.rank}, which repeats one to keep in step; "
                "the loader's is_filler is true for that batch"
            )
        return self._shaped(step.batch) if isinstance(self._steps, PipelineSteps) else step.batch

    def _follow_sampler(self) -> None:
        """Existing loops call `set_epoch` on their DistributedSampler."""
        if type(self.sampler) is data.DistributedSampler and self.sampler.epoch != self._sampler_epoch:
            self._sampler_epoch = self.sampler.epoch
            self._steps.set_epoch(self._sampler_epoch)

    def __iter__(self) -> Iterator[Any]:
        self._follow_sampler()
        return map(self._deliver, self._steps)

    def __len__(self) -> int:
        """The steps of an epoch, which are the same on every rank. A stream has no length."""
        return len(self._steps)

    def __bool__(self) -> bool:
        return True

    def set_epoch(self, epoch: int) -> None:
        """Makes the next loop that epoch. If a state of that epoch was just loaded, its position stays."""
        self._follow_sampler()
        self._steps.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The position after the latest batch, as plain data. It is the same on every rank."""
        return self._steps.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from there, on any number of ranks with the same global batch size."""
        self._follow_sampler()
        self._steps.load_state_dict(state)
