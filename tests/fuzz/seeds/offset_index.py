"""For each kind of data: its true index, sections of several sizes, a fault, and a changed head."""

from fuzzing import joined


def seeds():
    for kind in range(4):
        for parts in [b""], [bytes(8), bytes(400)], [b"", bytes(1200), b"fault"], [b"", b"", b"", b"\1"]:
            yield bytes([kind]) + joined(*parts)
