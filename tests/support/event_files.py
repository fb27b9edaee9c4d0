"""TensorBoard event files, made without Headrace."""

import struct

import numpy as np
from containers import crc32c_of_byte, field, framed

START = 1_700_000_000
NAME = "events.out.tfevents.1700000000.test"


def double(number, value):
    return bytes([number << 3 | 1]) + struct.pack("<d", value)


def event(step, *values, time=None, content=b""):
    summary = field(5, b"".join(field(1, each) for each in values)) if values else b""
    return framed(double(1, START + step if time is None else time) + field(2, step) + summary + content)


def tagged(tag):
    return field(1, tag if isinstance(tag, bytes) else tag.encode())


def scalar(tag, number):
    return tagged(tag) + field(2, float(number))


def scalars(tag, numbers, first_step=1):
    return b"".join(event(step, scalar(tag, number)) for step, number in enumerate(numbers, first_step))


def histogram(tag, least, greatest, limits, counts, total=0, squares=0):
    moments = [double(i + 1, x) for i, x in enumerate([least, greatest, sum(counts), total, squares])]
    lists = [field(number, np.array(items, "<f8").tobytes()) for number, items in [(6, limits), (7, counts)]]
    return tagged(tag) + field(5, b"".join(moments + lists))


def image(tag, encoded):
    return tagged(tag) + field(4, field(4, encoded))


def tensor(tag, plugin, dtype, *contents):
    """As TensorFlow 2 writes every value. `contents` are fields of the Tensor."""
    metadata = field(9, field(1, field(1, plugin.encode()))) if plugin else b""
    return tagged(tag) + metadata + field(8, field(1, dtype) + b"".join(contents))


def restart(step):
    return event(step, content=field(7, field(1, 1)))


def write(folder, *records, name=NAME):
    """Appends to the file."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / name, "ab") as file:
        file.write(b"".join(records))
    return folder / name


def long_curve(tag, numbers):
    """The same as scalars(), but quickly: the records are equally long, so they are made column by column."""
    steps = np.arange(1, len(numbers) + 1)
    value = field(5, field(1, scalar(tag, 0)))
    pattern = framed(double(1, 0) + b"\x10" + bytes(4) + value)
    records = np.tile(np.frombuffer(pattern, np.uint8), (len(numbers), 1))
    records[:, 13:21] = (START + steps / 100).astype("<f8").view(np.uint8).reshape(-1, 8)
    for place in range(4):  # a varint may have leading zeros
        records[:, 22 + place] = steps >> 7 * place & 127 | (128 if place < 3 else 0)
    records[:, -8:-4] = np.asarray(numbers, "<f4").view(np.uint8).reshape(-1, 4)
    table = np.array([crc32c_of_byte(byte) for byte in range(256)], np.uint32)
    crc = np.full(len(numbers), 0xFFFFFFFF, np.uint32)
    for column in np.ascontiguousarray(records[:, 12:-4].T):
        crc = crc >> 8 ^ table[crc.astype(np.uint8) ^ column]
    crc = ~crc
    records[:, -4:] = ((crc >> 15 | crc << 17) + np.uint32(0xA282EAD8)).view(np.uint8).reshape(-1, 4)
    return records.tobytes()
