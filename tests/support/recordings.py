"""Reading a run folder, with a parser of the wire format that shares nothing with the library."""

import json
import struct
from collections import defaultdict


def varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def fields(data):
    """Lists of values by field number: whole numbers for varints, and bytes for the rest."""
    found, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        if key & 7 == 0:
            value, at = varint(data, at)
        else:
            size, at = varint(data, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
            value, at = data[at : at + size], at + size
        found[key >> 3].append(value)
    return found


def doubles(data):
    return list(struct.unpack(f"<{len(data) // 8}d", data))


def events_in(path):
    data, at = path.read_bytes(), 0
    while at + 12 <= len(data):
        (size,) = struct.unpack_from("<Q", data, at)
        if at + 16 + size <= len(data):
            yield fields(data[at + 12 : at + 12 + size])
        at += 16 + size


def content_of(value):
    """A float; a dict for a histogram; the PNG of an image; the type's code, shape and bytes of a tensor."""
    if value[2]:
        return struct.unpack("<f", value[2][0])[0]
    if value[4]:
        return fields(value[4][0])[4][0]
    if value[8]:
        tensor = fields(value[8][0])
        return tensor[1][0], [fields(dim)[1][0] for dim in fields(tensor[2][0])[2]], b"".join(tensor[4])
    histogram = fields(value[5][0])
    names = "min", "max", "count", "sum", "squares"
    figures = {name: doubles(histogram[number][0])[0] for number, name in enumerate(names, 1)}
    return {**figures, "edges": doubles(b"".join(histogram[6])), "buckets": doubles(b"".join(histogram[7]))}


def series(folder):
    """Lists of (step, content) by tag, without what a later start has discarded."""
    found = defaultdict(list)
    for path in sorted(folder.glob("*tfevents*")):
        for event in events_in(path):
            (step,) = event[2]
            if event[7]:
                for points in found.values():
                    points[:] = [point for point in points if point[0] < step]
            for summary in event[5]:
                for value in map(fields, fields(summary)[1]):
                    found[value[1][0].decode()].append((step, content_of(value)))
    return dict(found)


def steps_of(points):
    return [step for step, _ in points]


def read(folder, name):
    return json.loads((folder / f"{name}.json").read_text(), parse_constant=lambda word: 1 / 0)
