"""The array operators that make, repeat, regroup or resize."""

import numpy as np
from operators import Case, bools, floats, integers

X = floats(2, 1, 3)
PICTURES, DEEP = floats(1, 2, 2, 4), floats(1, 8, 1, 2)


def places(x):
    """For each place within a block of 2 x 2, the pixels there."""
    return [x[:, :, row::2, column::2] for row in (0, 1) for column in (0, 1)]


def interleave(parts):
    result = np.empty((*parts[0].shape[:2], 2 * parts[0].shape[2], 2 * parts[0].shape[3]))
    for place, part in zip(places(result), parts, strict=True):
        place[...] = part
    return result


def resize(name, x, size, torch_mode, in_numpy=None, **params):
    def in_torch(torch, x):
        corners = {"align_corners": params.get("align_corners", False)} if name == "bilinear" else {}
        return torch.nn.functional.interpolate(x, size, mode=torch_mode, **corners)

    return Case(f"resize_{name}", [x], in_numpy, in_torch if torch_mode else None, {"size": size, **params})


def picked(rows, columns):
    return lambda x: x[..., rows, :][..., columns]


def sampled(rows, columns):
    def along(x, positions, axis):
        return np.apply_along_axis(lambda line: np.interp(positions, range(len(line)), line), axis, x)

    return lambda x: along(along(x, rows, -2), columns, -1)


CASES = [
    Case("expand_dims", [X], lambda x: x[..., None], lambda _, x: x[..., None], {"axis": -1}),
    Case("squeeze", [floats(1, 2, 1)], np.squeeze, "squeeze"),
    Case("squeeze", [floats(1, 2, 1)], lambda x: x[..., 0], None, {"axis": -1}),
    *(
        Case("tile", [X], lambda x, m=m: np.tile(x, m), lambda _, x, m=m: x.tile(m), {"multiples": m})
        for m in ([2], [2, 1, 3, 2])
    ),
    Case("tile", [bools(2)], lambda x: x[:0], None, {"multiples": 0}),
    Case("fill", [], lambda: np.full((2, 3), -7), None, {"shape": [2, 3], "value": -7, "dtype": "int8"}),
    Case("ones_like", [X], np.ones_like, "ones_like"),
    Case("zeros_like", [integers(3)], np.zeros_like, "zeros_like"),
    Case("eye", [], lambda: np.eye(3), None, {"rows": 3}),
    Case("eye", [], lambda: np.eye(4, 2, dtype=bool), None, {"rows": 4, "columns": 2, "dtype": "bool"}),
    Case("diag", [floats(3)], np.diag, "diag"),
    Case("diag", [floats(2, 3)], lambda x: np.einsum("ij,ik,jl->ijkl", x, np.eye(2), np.eye(3))),
    Case("diag_part", [floats(3, 3)], np.diag, "diag"),
    Case("diag_part", [floats(2, 3, 2, 3)], lambda x: np.einsum("ijij->ij", x)),
    Case(
        "space_to_depth",
        [PICTURES],
        lambda x: np.stack(places(x), 2).reshape(1, 8, 1, 2),
        lambda torch, x: torch.pixel_unshuffle(x, 2),
        {"block_size": 2},
    ),
    Case(
        "space_to_depth",
        [PICTURES],
        lambda x: np.concatenate(places(x), 1),
        None,
        {"block_size": 2, "blocks_first": True},
    ),
    Case(
        "depth_to_space",
        [DEEP],
        lambda x: interleave([x[:, place::4] for place in range(4)]),
        lambda torch, x: torch.pixel_shuffle(x, 2),
        {"block_size": 2},
    ),
    Case(
        "depth_to_space",
        [DEEP],
        lambda x: interleave(np.split(x, 4, 1)),
        None,
        {"block_size": 2, "blocks_first": True},
    ),
    Case(
        "space_to_batch",
        [floats(2, 2, 3, 2)],
        lambda x: np.concatenate(places(np.pad(x, [(0, 0), (0, 0), (1, 0), (0, 2)]))),
        params={"block_size": 2, "paddings": [1, 0, 0, 2]},
    ),
    Case(
        "batch_to_space",
        [floats(8, 1, 2, 2)],
        lambda x: interleave(np.split(x, 4))[:, :, 1:, :-2],
        params={"block_size": 2, "crops": [1, 0, 0, 2]},
    ),
    resize("nearest_neighbor", PICTURES, [5, 3], "nearest", picked([0, 0, 0, 1, 1], [0, 1, 2])),
    resize(
        "nearest_neighbor",
        PICTURES,
        [4, 3],
        "nearest-exact",
        picked([0, 0, 1, 1], [0, 2, 3]),
        half_pixel_centers=True,
    ),
    resize(
        "nearest_neighbor",
        integers(2, 4, dtype="uint8"),
        [1, 3],
        None,
        picked([0], [0, 2, 3]),
        align_corners=True,
    ),
    resize("bilinear", PICTURES, [4, 2], "bilinear", sampled([-0.25, 0.25, 0.75, 1.25], [0.5, 2.5])),
    resize("bilinear", PICTURES, [3, 3], "bilinear", sampled([0, 0.5, 1], [0, 1.5, 3]), align_corners=True),
    resize("bilinear", PICTURES, [4, 2], None, sampled([0, 0.5, 1, 1.5], [0, 2]), half_pixel_centers=False),
    resize("bilinear", floats(1, 1, 7, 3), [3, 8], "bilinear"),
]
