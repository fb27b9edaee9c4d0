"""Running sums, norms, and measures of pictures."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from operators import Case, floats, integers

X = floats(2, 3, 2)
PAIR = [floats(2, 2, 4, 5, low=0, high=1)] * 2


def cumulative(name, x, axis, exclusive=False, reverse=False, **options):
    def in_numpy(x):
        lines = np.moveaxis(np.flip(x, axis) if reverse else x, axis, 0)
        totals = getattr(np, f"cum{name}")(
            np.concatenate([np.full_like(lines[:1], name == "prod"), lines]), 0
        )
        totals = np.moveaxis(totals[:-1] if exclusive else totals[1:], 0, axis)
        return np.flip(totals, axis) if reverse else totals

    in_torch = None if exclusive or reverse else lambda torch, x: getattr(torch, f"cum{name}")(x, axis)
    params = {"axis": axis, "exclusive": exclusive, "reverse": reverse}
    return Case(f"cum_{name}", [x], in_numpy, in_torch, params, **options)


def length(x, axis):
    return np.sqrt(np.square(x).sum(axis, keepdims=True))


def image_gradients(x):
    return np.diff(x, axis=2, append=x[:, :, -1:]), np.diff(x, axis=3, append=x[..., -1:])


def ssim(a, b):
    """By the paper's formula, with a window of 3 x 3 and a range of 2."""
    weights = np.exp(-np.add.outer([1, 0, 1], [1, 0, 1]) / (2 * 1.5**2))

    def mean(windows):
        return (windows * weights).sum((-2, -1), keepdims=True) / weights.sum()

    a, b = (sliding_window_view(x, (3, 3), (2, 3)) for x in (a, b))
    da, db, c1, c2 = a - mean(a), b - mean(b), 0.02**2, 0.06**2
    luminance = (2 * mean(a) * mean(b) + c1) / (mean(a) ** 2 + mean(b) ** 2 + c1)
    return (luminance * (2 * mean(da * db) + c2) / (mean(da**2) + mean(db**2) + c2)).reshape(2, -1).mean(1)


CASES = [
    *(
        cumulative(name, X, axis, exclusive, reverse)
        for name in ("sum", "prod")
        for axis, exclusive, reverse in [
            (1, False, False),
            (-1, True, False),
            (1, False, True),
            (1, True, True),
        ]
    ),
    cumulative("prod", np.float32([[2, 0, 3, 4], [0, 2, 0, 3]]), 1),
    *(cumulative(name, integers(3, 4, low=-3, dtype="int32"), 1) for name in ("sum", "prod")),
    cumulative("sum", floats(3, 150, 131), 1, large=True, tolerance=1e-4),
    cumulative("sum", floats(2, 0), 1, exclusive=True, large=True),
    Case("norm", [X], np.linalg.norm, "norm"),
    Case(
        "norm",
        [X],
        lambda x: length(x, 1),
        lambda _, x: x.norm(dim=1, keepdim=True),
        {"axis": 1, "keep_dims": True},
    ),
    Case("norm", [np.zeros(3, np.float32)], np.linalg.norm, "norm", gradients=1),
    Case("l2_normalize", [X], lambda x: x / length(x, 1), lambda torch, x: torch.nn.functional.normalize(x)),
    Case("l2_normalize", [np.float32([0.03, 0.04])], lambda x: x * 2, params={"axis": 0, "epsilon": 0.5}),
    Case(
        "clip_by_norm",
        [np.float32([[3, 4], [0.3, 0.4], [0, 0]]), np.float32(2)],
        lambda x, limit: x * [[limit / 5], [1], [1]],
        params={"axis": 1},
    ),
    Case("clip_by_norm", [X, np.float32(2)], lambda x, limit: x * limit / np.linalg.norm(x)),
    Case("square_sum_all", [X, floats(3)], lambda a, b: [(a**2).sum(), (b**2).sum()]),
    Case("equal_count", [integers(5, 9, high=3)] * 2, lambda a, b: (a == b).sum()),
    *(
        Case("float_status", [np.float32([1, x])], lambda x: ~np.isfinite(x).all())
        for x in (2, np.nan, -np.inf)
    ),
    Case("image_gradients", [floats(1, 2, 3, 2)], image_gradients),
    Case("image_gradients", [floats(1, 1, 1, 3)], image_gradients),
    Case("psnr", PAIR, lambda a, b: 10 * np.log10(4 / ((a - b) ** 2).mean((1, 2, 3))), params={"max_val": 2}),
    Case("ssim", PAIR, ssim, params={"max_val": 2, "filter_size": 3}),
]
