"""A starting point for fuzz_insight: an event of each kind, each after its length."""

from containers import field
from event_files import event, histogram, image, restart, scalar, tensor


def seeds():
    node = field(1, b"a/b") + field(3, b"c:1") + field(5, field(1, b"k") + field(2, field(1, field(7, b""))))
    values = [
        scalar("s", 1),
        histogram("h", 0, 2, [1, 2], [3, 4]),
        image("i", b"GIF8"),
        tensor("s", "scalars", 19, field(13, 5)),
        tensor("t", "histograms", 4, field(4, bytes(range(6)))),
        tensor("n", "tensors", 1, field(4, bytes(8))),
        tensor("p", "images", 7, field(8, b"1") * 3),
    ]
    records = [event(step, value) for value in values for step in range(3)]
    records += [restart(2), event(0, content=field(4, field(1, node)))]
    yield b"".join(bytes([len(record) - 16]) + record[12:-4] for record in records)
