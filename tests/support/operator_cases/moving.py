"""The array operators that only move elements."""

import numpy as np
from operators import Case, bools, floats, integers

X = floats(2, 3, 4)
LARGE = {"large": True}


def transpose(x, perm, **options):
    def in_torch(_, x):
        return x.permute(perm or list(range(x.ndim))[::-1])

    return Case("transpose", [x], lambda x: np.transpose(x, perm), in_torch, {"perm": perm}, **options)


def strided(x, *slices, **options):
    params = {
        "begin": [part.start for part in slices],
        "end": [part.stop for part in slices],
        "strides": [part.step or 1 for part in slices],
    }
    in_torch = (lambda _, x: x[slices]) if min(params["strides"]) > 0 else None
    return Case("strided_slice", [x], lambda x: x[slices], in_torch, params, **options)


def concat(values, axis, **options):
    return Case(
        "concat",
        [values],
        lambda values: np.concatenate(values, axis),
        lambda torch, values: torch.cat(values, axis),
        {"axis": axis},
        **options,
    )


def pad(x, pairs, mode, torch_mode=None, **value):
    def in_numpy(x):
        constant = {"constant_values": value["value"]} if value else {}
        return np.pad(x, [(0, 0)] * (x.ndim - len(pairs)) + pairs, mode, **constant)

    def in_torch(torch, x):
        return torch.nn.functional.pad(
            x, [side for pair in pairs[::-1] for side in pair], torch_mode, **value
        )

    params = {"paddings": [side for pair in pairs for side in pair], "mode": mode, **value}
    return Case("pad", [x], in_numpy, in_torch if torch_mode else None, params)


CASES = [
    *(transpose(X, perm) for perm in (None, [1, 0, 2], [0, -1, 1])),
    transpose(floats(1, 3, 1, 2), [2, 1, 3, 0]),
    transpose(floats(), None),
    transpose(floats(3, 0, 2), [2, 0, 1], **LARGE),
    transpose(floats(3, 131, 203), [0, 2, 1], **LARGE),
    transpose(floats(5, 37, 6, 41), [0, 2, 1, 3], **LARGE),
    transpose(floats(2, 3, 90, 91), [0, 2, 3, 1], **LARGE),
    transpose(floats(2, 90, 91, 3), [3, 0, 2, 1], **LARGE),
    *(transpose(integers(35, 2, 67, dtype=dtype), None) for dtype in ("uint8", "int16", "int32", "int64")),
    Case("slice", [X], lambda x: x[1:, 1:3], lambda _, x: x[1:, 1:3], {"begin": [1, -2], "size": [-1, 2]}),
    Case("slice", [bools(5)], lambda x: x[5:], None, {"begin": 5, "size": 0}),
    strided(X, np.s_[0:2], np.s_[-9:9:2], np.s_[1:-1]),
    strided(X, np.s_[9:-9:-1], np.s_[0:3], np.s_[-1:0:-2]),
    strided(X, np.s_[2:1], **LARGE),
    strided(floats(3, 40_001), np.s_[1:3], np.s_[5:40_000], **LARGE),
    strided(floats(301, 302), np.s_[0:301], np.s_[7:8], **LARGE),
    concat([floats(2, 1, 2), floats(2, 3, 2), floats(2, 0, 2)], -2),
    concat([floats(3)], 0),
    concat([integers(2, 3, dtype="uint8"), integers(1, 3, dtype="uint8")], 0),
    concat([floats(70, 1, 300), floats(70, 5, 300)], 1, **LARGE),
    Case("split", [X], lambda x: np.split(x, 2, 2), lambda _, x: x.chunk(2, 2), {"axis": -1, "parts": 2}),
    Case(
        "split",
        [X],
        lambda x: np.split(x, [1], 1),
        lambda _, x: x.split([1, 2], 1),
        {"axis": 1, "sizes": [1, 2]},
    ),
    Case("pack", [[floats(2, 3)] * 3], lambda v: np.stack(v, -1), lambda t, v: t.stack(v, -1), {"axis": -1}),
    Case("unpack", [X], lambda x: list(x.swapaxes(0, 1)), lambda _, x: x.unbind(1), {"parts": 3, "axis": 1}),
    pad(X, [(1, 0), (2, 3)], "constant", "constant", value=-1.5),
    pad(integers(3, dtype="int16"), [(1, 2)], "constant", value=300),
    pad(floats(1, 3, 4), [(2, 1), (0, 3)], "reflect", "reflect"),
    pad(floats(3, 2), [(3, 1), (0, 2)], "symmetric"),
    pad(floats(1, 2, 3), [(4, 1), (1, 2)], "edge", "replicate"),
]
