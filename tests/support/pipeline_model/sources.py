"""Sources and joins."""

import itertools
import math
from fractions import Fraction

from draws import Rng

from .data import Bad, Column, Dataset, Refused, Row

MIX_STREAM = 5 << 24


def table(context, source):
    """A callback, arrays or records. "columns" lists {"name", "shape"}. "rows" holds the values of each
    row, or for a bad one the number in its message. A "sequential" callback does not tell its length."""
    names = [column["name"] for column in source["columns"]]
    shapes = [None if column["shape"] is None else tuple(column["shape"]) for column in source["columns"]]
    is_stream = source.get("sequential", False)

    def read(epoch):
        for position, values in enumerate(source["rows"]):
            if isinstance(values, list):
                yield Row(dict(zip(names, values, strict=True)), epoch, position)
            elif is_stream:
                context.drop(Bad(f"planted {values}"))
            else:
                yield Row(dict.fromkeys(names, Bad(f"planted {values}")), epoch, position)

    return Dataset(context, dict(zip(names, map(Column, shapes), strict=True)), read, is_stream=is_stream)


def row_numbers(context, source):
    rows = [[index] for index in range(source["count"])]
    return table(context, {"columns": [{"name": "index", "shape": []}], "rows": rows})


def joined(inputs, columns, read, is_endless, is_random=False):
    return Dataset(
        inputs[0].context,
        columns,
        read,
        is_stream=any(data.is_stream for data in inputs),
        is_endless=is_endless,
        is_random=is_random or any(data.is_random for data in inputs),
        repeats_rows=any(data.repeats_rows for data in inputs),
        shards=inputs[0].shards,
    ).renumbered()


def common_columns(inputs):
    """In the first input's order. An axis varies if the inputs differ in it."""
    columns = {}
    for name, column in inputs[0].columns.items():
        versions = [data.columns[name] for data in inputs]
        shape = column.shape
        if shape is not None:
            axes = zip(*(version.shape for version in versions), strict=True)
            shape = tuple(lengths[0] if len(set(lengths)) == 1 else -1 for lengths in axes)
        is_random = any(version.is_random for version in versions)
        columns[name] = Column(shape, is_random, any(version.is_packed for version in versions))
    return columns


def concat(inputs, source):
    if any(data.is_endless for data in inputs[:-1]):
        raise Refused("the next would never be read")

    def read(epoch):
        for data in inputs:
            yield from data.rows(epoch)

    return joined(inputs, common_columns(inputs), read, inputs[-1].is_endless)


def without_drops(data, epoch):
    """Leaving a bad row out would move the later ones, so it ends the run under any policy."""
    context, rows = data.context, data.rows(epoch)
    while True:
        policy = context.on_error
        context.on_error = "fail" if policy else None
        try:
            row = next(rows, None)
        finally:
            context.on_error = policy
        if row is None:
            return
        yield row


def zip_(inputs, source):
    inputs[0].context.leaves_rows_unread = True

    def read(epoch):
        for rows in zip(*(without_drops(data, epoch) for data in inputs), strict=False):
            yield rows[0]._replace(values={name: value for row in rows for name, value in row.values.items()})

    columns = {name: column for data in inputs for name, column in data.columns.items()}
    return joined(inputs, columns, read, all(data.is_endless for data in inputs))


def turns(key, weights, first, end):
    """Whose turn it is, for ever, among the inputs from `first` up to `end`. They are cut in two halves. The
    lighter half gets one slot, at random, of each stretch of 1 / its share; the heavier gets the rest."""
    if end - first == 1:
        yield from itertools.repeat(first)
    middle = (first + end) // 2
    left = (sum(weights[first:middle]), turns(key, weights, first, middle))
    right = (sum(weights[middle:end]), turns(key, weights, middle, end))
    (light, lighter), (heavy, heavier) = (left, right) if left[0] <= right[0] else (right, left)
    if light == 0:
        yield from heavier
    share = Fraction(math.ceil(light / (light + heavy) * 2**40), 2**40)
    for stretch in itertools.count():
        start, stop = math.ceil(stretch / share), math.ceil((stretch + 1) / share)
        lucky = Rng(key, 0, middle, stretch).below(stop - start)
        for slot in range(stop - start):
            yield next(lighter if slot == lucky else heavier)


def mix(inputs, source):
    context = inputs[0].context
    ordinal, stops_at_first = context.ordinal("mix"), source["stop"] == "first"
    context.leaves_rows_unread |= stops_at_first

    def read(epoch):
        supplies, weights = [data.rows(epoch) for data in inputs], list(source["weights"])
        for ended_inputs in range(sum(weight > 0 for weight in weights)):
            key = Rng(context.seed, 0, MIX_STREAM + ordinal, ended_inputs).state
            for turn in turns(key, weights, 0, len(weights)):
                row = next(supplies[turn], None)
                if row is None:
                    break
                yield row
            if stops_at_first:
                return
            weights[turn] = 0

    endless = [data.is_endless for data, weight in zip(inputs, source["weights"], strict=True) if weight]
    is_endless = all(endless) if stops_at_first else any(endless)
    return joined(inputs, common_columns(inputs), read, is_endless, is_random=True)


SOURCES = {"callback": table, "arrays": table, "mindrecord": table, "range": row_numbers}
JOINS = {"concat": concat, "zip": zip_, "mix": mix}
