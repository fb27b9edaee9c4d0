"""The stages whose rows depend on what the input's rows hold: filter, flat_map and pack."""

import operator

from samplers import chunks

from . import functions
from .data import Bad, Column, Row, first_bad
from .padding import fill, pad_values

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def measured(data, epoch, names, measure):
    """Each row with the `measure` of some of its values. A row that fails in that never gets a place."""
    for row in data.rows(epoch):
        values = [row.values[name] for name in names]
        result = first_bad(values) or measure(values)
        if isinstance(result, Bad):
            data.context.drop(result)
        else:
            yield row, result


def common_length(values, longest=None):
    length = len(values[0])
    if any(len(value) != length for value in values):
        return Bad(f"its length is {length}, but that of")
    return Bad(f"its length is {length}, but at most") if longest is not None and length > longest else length


def filtered(data, names, test):
    data.require_samples()

    def read(epoch):
        return (row for row, keep in measured(data, epoch, names, test) if keep)

    return data.but(read=read, is_stream=True)


def filter_(data, stage):
    wanted, comparison = stage.get("value", stage.get("text")), stage.get("operator")

    def test(values):
        value = len(values[0]) if stage.get("length") else values[0]
        if wanted is None:
            return value != 0
        if comparison in COMPARISONS:
            return COMPARISONS[comparison](value, wanted[0])
        return (value in wanted) == (comparison == "==")

    return filtered(data, [stage["column"]], test)


def predicate(data, stage):
    return filtered(data, stage["columns"], lambda values: functions.predicate(stage, values))


def flat_map(data, stage):
    data.require_samples()
    names, size, whole_only = stage["columns"], stage.get("size"), stage.get("drop_remainder")

    def pieces(array):
        if size is None:
            return array
        return [piece for piece in chunks(array, size) if len(piece) == size or not whole_only]

    def read(epoch):
        for row, _ in measured(data, epoch, names, common_length):
            for parts in zip(*(pieces(row.values[name]) for name in names), strict=True):
                yield row._replace(values=row.values | dict(zip(names, parts, strict=True)))

    def shape_of_piece(length, *rest):
        if size is None:
            return tuple(rest)
        return (size if whole_only or (length >= 0 and length % size == 0) else -1, *rest)

    cut = {
        name: data.columns[name]._replace(shape=shape_of_piece(*data.columns[name].shape)) for name in names
    }
    return data.but(read=read, columns=data.columns | cut, is_stream=True).renumbered()


def filled(segments):
    return sum(map(len, segments))


def pack_whole(sequences, length, most_bins):
    bins = []  # the oldest first
    for sequence in sequences:
        index = next((i for i, held in enumerate(bins) if filled(held) + len(sequence) <= length), None)
        if index is None:
            if len(bins) == most_bins:
                yield bins.pop(max(range(len(bins)), key=lambda i: filled(bins[i])))
            index = len(bins)
            bins.append([])
        bins[index].append(sequence)
        if filled(bins[index]) == length:
            yield bins.pop(index)
    yield from bins


def pack_split(sequences, length, drop_remainder):
    segments = []
    for rest in sequences:
        while rest:
            room = length - filled(segments)
            segments.append(rest[:room])
            rest = rest[room:]
            if filled(segments) == length:
                yield segments
                segments = []
    if segments and not drop_remainder:
        yield segments


def pack(data, stage):
    data.require_samples()
    names, length = stage["columns"], stage["length"]
    fillers = pad_values(stage, names)

    def sequences(epoch):
        """Each is a list of steps, and a step holds one element of every column."""
        longest = None if stage["split"] else length
        for row, size in measured(data, epoch, names, lambda values: common_length(values, longest)):
            if size > 0:
                yield [{name: row.values[name][step] for name in names} for step in range(size)]

    def packed_row(segments):
        steps = [
            step | {"segment_ids": number, "positions": position}
            for number, segment in enumerate(segments, start=1)
            for position, step in enumerate(segment)
        ]
        filler = {name: fill(data.columns[name].shape[1:], fillers[name]) for name in names}
        steps += [filler | {"segment_ids": 0, "positions": 0}] * (length - len(steps))
        return Row({name: [step[name] for step in steps] for name in columns}, 0, 0)

    def read(epoch):
        if stage["split"]:
            return map(packed_row, pack_split(sequences(epoch), length, stage.get("drop_remainder")))
        return map(packed_row, pack_whole(sequences(epoch), length, stage.get("bins", 16)))

    columns = {
        name: Column((length, *data.columns[name].shape[1:]), data.columns[name].is_random, is_packed=True)
        for name in names
    }
    columns |= dict.fromkeys(["segment_ids", "positions"], Column((length,), is_packed=True))
    return data.but(read=read, columns=columns, is_stream=True).renumbered()


STAGES = {"filter": filter_, "predicate": predicate, "flat_map": flat_map, "pack": pack}
