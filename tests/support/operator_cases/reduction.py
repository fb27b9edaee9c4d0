import numpy as np
from operators import Case, bools, floats, integers

X = floats(2, 3, 2, 2)


def reduction(name, x, axis, torch_name=None, keep_dims=False, **options):
    def in_torch(torch, x):
        for one in sorted(
            np.arange(x.ndim)[axis if axis is not None else slice(None)].reshape(-1), reverse=True
        ):
            x = getattr(torch, torch_name or name)(x, int(one), keep_dims)
        return x

    def in_numpy(x):
        return getattr(np, name)(x, tuple(axis) if isinstance(axis, list) else axis, keepdims=keep_dims)

    return Case(f"reduce_{name}", [x], in_numpy, in_torch, {"axis": axis, "keep_dims": keep_dims}, **options)


NAMES = [("sum", None), ("mean", None), ("max", "amax"), ("min", "amin")]

CASES = [
    *(reduction(name, X, axis, torch) for name, torch in NAMES for axis in (None, -1, [0, 2, 3])),
    reduction("sum", X, [1, 2], keep_dims=True),
    reduction("sum", X, []),
    reduction("sum", floats(3, 0), 1, large=True),
    reduction("prod", floats(3, 4, low=0.5), 1),
    reduction("prod", np.float32([[0, 2, 3], [0, 0, 4]]), 1, gradients=1),
    *(reduction(name, integers(3, 4, low=-5), 0, torch) for name, torch in [("sum", None), ("max", "amax")]),
    *(reduction(name, bools(9, 2), 1) for name in ("all", "any")),
    reduction("max", np.float32([[1, np.nan], [3, 2]]), 0, "amax", gradients=0),
    *(
        reduction(name, floats(3, 130, 301), 1, torch, large=True, tolerance=1e-4)
        for name, torch in NAMES[:2]
    ),
    reduction("mean", floats(2, 50_003), 1, large=True),
    reduction("min", floats(2, 5_003), 1, "amin", large=True, halves=False),
    Case("reshape", [X], lambda x: x.reshape(4, 6), lambda _, x: x.reshape(4, 6), {"shape": [4, -1]}),
    Case("flatten", [X], lambda x: x.reshape(2, 12), lambda _, x: x.flatten(1)),
    Case("identity", [X], lambda x: x, "clone"),
    *(
        Case("broadcast_to", [x], lambda x: np.broadcast_to(x, (2, 3, 4)), None, {"shape": [2, 3, 4]})
        for x in (floats(3, 1), integers(4, dtype="uint8"), bools())
    ),
]
