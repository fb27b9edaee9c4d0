"""The samplers, written again in Python with plain lists. Saved positions depend on every draw.

Each takes the number of rows (or the values of its column), its parameters as in a pipeline file, and the
key of the draws. It returns the input positions of one epoch. Parameters are assumed to be valid.
"""

import itertools
import math
import sys

from draws import Rng, permute

(
    RANDOM_STREAM,
    SUBSET_STREAM,
    WEIGHTED_STREAM,
    BALANCED_CLASSES_STREAM,
    BALANCED_ROWS_STREAM,
    PK_CLASSES_STREAM,
    PK_ROWS_STREAM,
    PK_FILLER_ROWS_STREAM,
    DISTRIBUTED_STREAM,
    BLOCK_ORDER_STREAM,
    BLOCK_WINDOWS_STREAM,
) = (base << 24 for base in range(16, 27))


class Draws:
    """The random numbers of one stage in one epoch."""

    def __init__(self, seed, epoch, ordinal):
        self.seed, self.epoch, self.ordinal = seed, epoch, ordinal

    def rng(self, stream, item):
        return Rng(self.seed, self.epoch, stream + self.ordinal, item)

    def shuffled(self, items, stream, item=0):
        rng, count = self.rng(stream, item), len(items)
        if count > 16:
            return [items[permute(rng.state, count, position)] for position in range(count)]
        swapped = list(range(count))
        for last in range(1, count):
            other = rng.below(last + 1)
            swapped[last], swapped[other] = swapped[other], swapped[last]
        return [items[swapped.index(position)] for position in range(count)]


def first(count, items):
    return list(itertools.islice(items, count))


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def filled(items, multiple):
    """Wraps around to the start until the length is a multiple."""
    return first(math.ceil(len(items) / multiple) * multiple, itertools.cycle(items))


def rows_by_class(labels):
    return [[row for row, own in enumerate(labels) if own == label] for label in sorted(set(labels))]


def sequential_sampler(count, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    return first(params.get("num_samples"), range(params.get("start_index", 0), count))


def random_sampler(count, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    draws, length = Draws(seed, epoch, ordinal), params.get("num_samples", count)
    if params.get("replacement", False):
        return [draws.rng(RANDOM_STREAM, position).below(count) for position in range(length)]
    return draws.shuffled(range(count), RANDOM_STREAM)[:length]


def subset_sampler(count, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    return first(params.get("num_samples"), params["indices"])


def subset_random_sampler(count, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    order = Draws(seed, epoch, ordinal).shuffled(params["indices"], SUBSET_STREAM)
    return first(params.get("num_samples"), order)


def distributed_sampler(count, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    order, shards = range(count), params["num_shards"]
    if params.get("shuffle", True):
        order = Draws(seed, epoch, ordinal).shuffled(order, DISTRIBUTED_STREAM)
    return first(params.get("num_samples"), filled(order, shards)[params["shard_id"] :: shards])


def alias_table(weights):
    heaviest = max(weights)
    total = 0.0
    for weight in weights:  # not sum(), which compensates for rounding
        total += weight / heaviest
    fills = [weight / heaviest * (len(weights) / total) for weight in weights]
    aliases = [weights.index(heaviest)] * len(weights)
    short = [row for row, fill in enumerate(fills) if fill < 1]
    donors = [row for row, fill in enumerate(fills) if fill >= 1]
    while short and donors:
        taker, donor = short.pop(), donors[-1]
        aliases[taker] = donor
        fills[donor] = (fills[donor] + fills[taker]) - 1
        if fills[donor] < 1:
            short.append(donors.pop())
    return fills, aliases


def exponential(rng):
    """Von Neumann's method: accepts the start of a falling run of odd length."""
    for whole in itertools.count():
        run = [rng.uniform(0, 1)]
        while (draw := rng.uniform(0, 1)) < run[-1]:
            run.append(draw)
        if len(run) % 2 == 1:
            return whole + run[0]


def weighted_random_sampler(values, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    """`values` is not used if the parameters hold the weights."""
    draws = Draws(seed, epoch, ordinal)
    weights = [float(weight) for weight in params.get("weights", values)]
    if not weights:
        return []
    if not params.get("replacement", True):
        heaviest = max(weights)
        waits = {
            row: exponential(draws.rng(WEIGHTED_STREAM, row)) / max(weight / heaviest, sys.float_info.min)
            for row, weight in enumerate(weights)
            if weight > 0
        }
        return first(params.get("num_samples"), sorted(waits, key=waits.get))
    fills, aliases = alias_table(weights)
    rows = []
    for position in range(params.get("num_samples", len(weights))):
        rng = draws.rng(WEIGHTED_STREAM, position)
        row = rng.below(len(weights))
        rows.append(row if rng.uniform(0, 1) < fills[row] else aliases[row])
    return rows


def visits(draws, stream, classes, index, size):
    """Endless groups of `size` rows of one class, in shuffled passes."""
    for item in itertools.count(index, len(classes)):
        yield from chunks(filled(draws.shuffled(classes[index], stream, item), size), size)


def class_balanced_sampler(labels, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    draws, classes = Draws(seed, epoch, ordinal), rows_by_class(labels)
    indices = range(len(classes))
    supplies = [visits(draws, BALANCED_ROWS_STREAM, classes, index, 1) for index in indices]
    rows, length = [], params.get("num_samples", len(labels))
    for round_number in itertools.count():
        if len(rows) >= length:
            return rows[:length]
        for index in draws.shuffled(indices, BALANCED_CLASSES_STREAM, round_number):
            rows += next(supplies[index])


def pk_sampler(labels, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    draws, classes = Draws(seed, epoch, ordinal), rows_by_class(labels)
    indices, k, p = range(len(classes)), params["num_val"], params.get("num_class", 1)
    supplies = [visits(draws, PK_ROWS_STREAM, classes, index, k) for index in indices]
    filler_supplies = [visits(draws, PK_FILLER_ROWS_STREAM, classes, index, k) for index in indices]
    rows, length = [], params.get("num_samples", len(filled(indices, p)) * k)
    for round_number in itertools.count():
        if len(rows) >= length:
            return rows[:length]
        order = indices
        if params.get("shuffle", False):
            order = filled(draws.shuffled(indices, PK_CLASSES_STREAM, round_number), p)
        fillers = [next(supply) for supply in filler_supplies]
        for place, index in enumerate(order):
            rows += next(supplies[index]) if place < len(classes) else fillers[index]


def lane_of_each_position(count, lanes, batch_size):
    if batch_size == 0:
        return [position % lanes for position in range(count)]
    owners = []
    for size in map(len, chunks(range(count), batch_size)):
        for lane in range(lanes):
            owners += [lane] * ((lane + 1) * size // lanes - lane * size // lanes)
    return owners


def block_shuffle(count, params, seed=0, epoch=0, ordinal=0, batch_size=0):
    draws = Draws(seed, epoch, ordinal)
    size, window = params.get("block_size", 256), params.get("window", 8)
    lanes = params.get("lanes", math.gcd(batch_size, 8))
    in_order = chunks(range(count), size)
    blocks = draws.shuffled(in_order[: count // size], BLOCK_ORDER_STREAM)
    if count % size:
        blocks.insert(draws.rng(BLOCK_ORDER_STREAM, 1).below(len(in_order)), in_order[-1])
    tape = [(place, row) for place, block in enumerate(blocks) for row in block]

    owners = lane_of_each_position(count, lanes, batch_size)
    supplies, offset = [], 0
    for lane in range(lanes):
        stretch, windows, rows = tape[offset : offset + owners.count(lane)], {}, []
        for place, row in stretch:
            windows.setdefault((place - stretch[0][0]) // window, []).append(row)
        for mixed in windows.values():
            rows += draws.shuffled(mixed, BLOCK_WINDOWS_STREAM, offset)
            offset += len(mixed)
        supplies.append(iter(rows))
    return [next(supplies[lane]) for lane in owners]
