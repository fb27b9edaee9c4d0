"""The batch stages: which rows make a batch. finishing.py stacks them."""

import bisect
import dataclasses
import itertools
from collections.abc import Callable
from typing import NamedTuple

from .data import Bad, Column, Refused
from .decisions import common_length, measured
from .padding import pad_values


class Batch(NamedTuple):
    rows: list
    epoch: int  # these two key the draws of its first slot
    position: int
    size: int  # of a full one
    boundary: int | None  # the longest length of its bucket, if it is padded to that
    other_row: Callable | None  # the epoch's row at a position, unless it comes from a stream

    def mapped(self, change):
        other_row = self.other_row and (lambda position: change(self.other_row(position)))
        return self._replace(rows=[change(row) for row in self.rows], other_row=other_row)


class Padding(NamedTuple):
    shape: tuple
    filler: int


@dataclasses.dataclass(frozen=True)
class Batching:
    stage: dict
    samples: object  # the data set that is batched
    is_stream: bool
    sizes: list
    paddings: dict
    validity: str | None  # the present name of _valid
    functions: tuple = ()  # of whole batches, each with its draws; no other stage changes columns after them

    def selected(self, old_names):
        paddings = {new: self.paddings[old] for new, old in old_names.items() if old in self.paddings}
        validity = next((new for new, old in old_names.items() if old == self.validity), None)
        return dataclasses.replace(self, paddings=paddings, validity=validity)


def row_at(data, epoch, position):
    if data.is_endless:
        return next(itertools.islice(data.rows(epoch), position, None))
    return data.listed(epoch)[position]


def in_order(data, stage, epoch):
    rows = data.rows(epoch)
    while batch := list(itertools.islice(rows, stage["size"])):
        yield batch, stage["size"], None


def by_length(data, stage, sizes, epoch):
    boundaries = stage["bucket_boundaries"]
    longest = [boundary - 1 if stage["pad_to_bucket_boundary"] else None for boundary in boundaries]
    buckets = [[] for _ in sizes]
    for row, length in measured(
        data, epoch, [stage["column"]], lambda values: common_length(values, longest[-1])
    ):
        index = bisect.bisect_right(boundaries, length)
        buckets[index].append(row)
        if len(buckets[index]) == sizes[index]:
            yield buckets[index], sizes[index], [*longest, None][index]
            buckets[index] = []
    for bucket, size, boundary in zip(buckets, sizes, [*longest, None], strict=True):
        if bucket:
            yield bucket, size, boundary


def paddings_of(data, stage):
    if stage["op"] == "batch":
        return {}
    varying = [name for name, column in data.columns.items() if -1 in (column.shape or ())]
    names, paddings = stage.get("columns", varying), {}
    for name, filler in pad_values(stage, names).items():
        axes = itertools.zip_longest(data.columns[name].shape, stage.get("pad_shape", []), fillvalue=-1)
        paddings[name] = Padding(tuple(own if given < 0 else given for own, given in axes), filler)
    return paddings


def with_added_columns(data, stage, paddings):
    measured_names = list(paddings) if stage.get("lengths") else []
    validity = {"_valid": 1} if stage["pad"] else {}

    def length_of(value):
        return value if isinstance(value, Bad) else len(value)

    def change(row):
        return (
            row.values | {f"{name}_length": length_of(row.values[name]) for name in measured_names} | validity
        )

    added = [f"{name}_length" for name in measured_names] + list(validity)
    if set(added) & set(data.columns):
        raise Refused("there is already a column")
    reshaped = {name: data.columns[name]._replace(shape=padding.shape) for name, padding in paddings.items()}
    return data.with_values(change, data.columns | reshaped | dict.fromkeys(added, Column(())))


def batch(data, stage):
    if data.batching:
        raise Refused("at most one")
    paddings = paddings_of(data, stage)
    data = with_added_columns(data, stage, paddings)
    has_buckets = "bucket_boundaries" in stage
    sizes = stage["bucket_batch_sizes"] if has_buckets else [stage["size"]]
    if has_buckets and len(sizes) == 1:
        sizes = sizes * (len(stage["bucket_boundaries"]) + 1)
    is_stream = data.is_stream or has_buckets

    def read(epoch):
        def other_row(position):
            return row_at(data, epoch, position)

        groups = by_length(data, stage, sizes, epoch) if has_buckets else in_order(data, stage, epoch)
        for number, (rows, size, boundary) in enumerate(groups):
            if len(rows) == size or not stage["drop_remainder"]:
                yield Batch(
                    rows, epoch, number * max(sizes), size, boundary, None if is_stream else other_row
                )

    batching = Batching(stage, data, is_stream, sizes, paddings, "_valid" if stage["pad"] else None)
    return data.but(read=read, is_stream=is_stream, batching=batching, next_batch_size=0)


STAGES = dict.fromkeys(["batch", "padded_batch", "bucket_batch_by_length"], batch)
