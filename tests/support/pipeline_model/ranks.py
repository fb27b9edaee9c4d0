"""What hr_iter_next() gives on each rank, from any position."""

import itertools
from typing import NamedTuple

from .build import build
from .data import Bad, Refused, RunFails
from .finishing import finished_batch, finished_row

# So many outputs of an endless epoch are modelled.
HORIZON = 300


class Epoch(NamedTuple):
    outputs: list  # each a list of slots
    failure: str | None  # the cause, if a stream fails after those
    dropped: list  # the causes of the rows that never got a place


class Call(NamedTuple):
    result: dict | str | None  # a row, the cause of a failure, or None for an epoch's end
    position: tuple  # the epoch and what is taken of it, afterwards
    reports: list  # the epoch, the action and the cause of the rank's own bad rows since the last call


class Model:
    def __init__(self, description, on_error, epochs, **limits):
        self.data = build(description, on_error, **limits)
        self.epochs = []
        while len(self.epochs) < epochs and not self.is_cut_off():
            self.epochs.append(self.read_epoch(len(self.epochs)))

    def is_cut_off(self):
        """Whether the last epoch goes on past what is modelled."""
        return self.data.is_endless and bool(self.epochs) and len(self.epochs[-1].outputs) == self.horizon()

    def horizon(self):
        return HORIZON // max(self.data.batching.sizes) + 2 if self.data.batching else HORIZON

    def read_epoch(self, epoch):
        data, outputs, failure = self.data, [], None
        data.context.dropped = []
        try:
            for item in itertools.islice(data.rows(epoch), self.horizon() if data.is_endless else None):
                outputs.append(finished_batch(data, item) if data.batching else [finished_row(data, item)])
        except RunFails as error:
            failure = error.args[0]
        return Epoch(outputs, failure, data.context.dropped)

    def check_world(self, world):
        """No rank's slice may cut a group of a function."""
        batching = self.data.batching
        for stage, _ in batching.functions if batching and world > 1 else []:
            if "group" not in stage:
                raise Refused("takes whole batches")
            if stage["group"] == 1:
                continue
            unit = stage["group"] * world
            if any(size % unit for size in batching.sizes):
                raise Refused("would cut the groups")
            if batching.stage["pad"] or batching.stage["drop_remainder"] or batching.samples.is_endless:
                continue
            if batching.is_stream or len(batching.samples.listed(0)) % unit:
                raise Refused("could cut the groups of a short batch")

    def names(self):
        stages = [stage for stage, _ in self.data.batching.functions]
        return [*self.data.columns, *(output["name"] for stage in stages for output in stage["outputs"])]

    def failure_of(self, slots, own):
        """The cause of the first bad value that a rank reads. Where the longest row decides the padding, that
        includes the padded columns of the other ranks' rows."""
        batching = self.data.batching
        paddings = batching.paddings if batching else {}
        fixed_axes = 1 if batching and batching.stage.get("pad_to_bucket_boundary") else 0
        reads_others = any(-1 in padding.shape[fixed_axes:] for padding in paddings.values())
        for index, slot in enumerate(slots):
            for name, value in (slot.values or {}).items():
                if isinstance(value, Bad) and (index in own or (reads_others and name in paddings)):
                    return value.cause
        return None

    def share(self, outputs, taken, rank, world):
        """The slots of the output that the rank has a part in, which of them are its own, and how many
        outputs the step takes."""
        if self.data.batching:
            slots = outputs[taken]
            return slots, range(rank * len(slots) // world, (rank + 1) * len(slots) // world), 1
        step = outputs[taken : taken + world]
        return (step[rank], range(1), len(step)) if rank < len(step) else ([], range(0), len(step))

    def calls(self, rank, world, position=(0, 0)):
        """Up to the last epoch's end, a failure, or the horizon."""
        (first_epoch, taken), reports = position, []
        for epoch, (outputs, failure, _) in list(enumerate(self.epochs))[first_epoch:]:
            is_cut_off = epoch == len(self.epochs) - 1 and self.is_cut_off()
            while taken < len(outputs):
                if is_cut_off and not self.data.batching and taken + world > len(outputs):
                    return
                slots, own, advance = self.share(outputs, taken, rank, world)
                if cause := self.failure_of(slots, own):
                    yield Call(cause, (epoch, taken), reports)
                    return
                taken += advance
                reports += [(epoch, *slots[index].report) for index in own if slots[index].report]
                rows = [slots[index].values for index in own if slots[index].values]
                if self.data.batching:
                    rows = [{name: [values[name] for values in rows] for name in self.names()}]
                for row in rows:
                    yield Call(row, (epoch, taken), reports)
                    reports = []
            if failure:
                yield Call(failure, (epoch, taken), reports)
            if failure or is_cut_off:
                return
            yield Call(None, (epoch + 1, 0), reports)
            taken, reports = 0, []
