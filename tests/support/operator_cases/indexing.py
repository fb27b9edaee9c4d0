"""The array operators that take or give indices."""

import numpy as np
from operators import Case, bools, floats, integers

X = floats(2, 4, 3)
POSITIONS = np.array([[[1, 3], [0, 0]], [[1, 3], [1, 2]]])
TIES = np.float32([[1, 3, 3, -0.0, 0], [2, np.nan, -np.inf, np.nan, np.inf], [-1, -2, -2, -1, -3]])


def gather(x, indices, axis, **options):
    def in_torch(_, x, indices):
        return x[(slice(None),) * (axis % x.ndim) + (indices.long(),)]

    return Case("gather", [x, indices], lambda x, i: np.take(x, i, axis), in_torch, {"axis": axis}, **options)


def segments(name, x, ids, count, **options):
    def in_numpy(x, ids):
        largest = np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).max
        result = np.full((count, *x.shape[ids.ndim :]), 0 if name == "sum" else largest, x.dtype)
        (np.add if name == "sum" else np.minimum).at(result, ids, x)
        return result

    def in_torch(torch, x, ids):
        rows = x.flatten(0, ids.ndim - 1)
        if name == "sum":
            return rows.new_zeros(count, *rows.shape[1:]).index_add(0, ids.flatten(), rows)
        return torch.stack([rows[ids.flatten() == row].amin(0) for row in range(count)])

    is_complete = options.pop("is_complete", True)
    params = {"segments": count}
    return Case(
        f"unsorted_segment_{name}", [x, ids], in_numpy, in_torch if is_complete else None, params, **options
    )


def scatter_nd(indices, updates):
    result = np.zeros((2, 4, 3))
    np.add.at(result, (indices[..., 0], indices[..., 1]), updates)
    return result


def extreme(name, x, axis, **options):
    def in_numpy(x):
        return getattr(np, name)(x, axis)

    return Case(
        name, [x], in_numpy, lambda torch, x: getattr(torch, name)(x, axis), {"axis": axis}, **options
    )


def with_value(name, axis, keep_dims):
    return Case(
        f"arg_{name}_with_value",
        [X],
        lambda x: [getattr(np, which)(x, axis, keepdims=keep_dims) for which in (f"arg{name}", name)],
        lambda torch, x: getattr(torch, name)(x, axis, keep_dims)[::-1],
        {"axis": axis, "keep_dims": keep_dims},
        halves=False,
    )


def top_k(x, k, axis=-1, smallest=False, has_ties=False, **options):
    def in_numpy(x):
        order = np.lexsort([x if smallest else -x, ~np.isnan(x)], axis).take(range(k), axis)
        return np.take_along_axis(x, order, axis), order

    in_torch = None if has_ties else lambda _, x: tuple(x.topk(k, axis, not smallest))
    return Case("top_k", [x], in_numpy, in_torch, {"k": k, "axis": axis, "smallest": smallest}, **options)


CASES = [
    gather(X, np.array([[3, 0], [3, 1]]), 1),
    gather(X, np.int32([2, 2, 0, 1]), -1),
    gather(X, np.array(1), 0),
    gather(X, np.zeros(0, np.int64), 1, large=True),
    gather(bools(5), integers(7, high=5, dtype="uint8"), 0),
    gather(floats(300, 130), integers(9, 50, high=300), 0, large=True),
    gather(floats(70, 50), integers(700, high=50), 1, large=True),
    Case(
        "gather_nd",
        [X, POSITIONS],
        lambda x, i: x[i[..., 0], i[..., 1]],
        lambda _, x, i: x[i[..., 0], i[..., 1]],
    ),
    Case(
        "one_hot",
        [integers(2, 3, high=4, dtype="int32")],
        lambda indices: np.eye(4)[indices],
        lambda torch, indices: torch.nn.functional.one_hot(indices.long(), 4).float(),
        {"depth": 4},
    ),
    segments("sum", X, integers(2, 4, high=3), 4),
    segments("sum", integers(6, 2, low=-9, dtype="int32"), integers(6, high=3), 4),
    segments("sum", floats(500, 70), integers(500, high=90), 90, large=True),
    segments("min", floats(5, 2), np.array([1, 0, 1, 2, 0]), 3),
    segments("min", np.float32([2, np.nan, 1, 5]), np.array([0, 0, 0, 2]), 3, gradients=0, is_complete=False),
    segments("min", integers(4, low=-9, dtype="int32"), np.array([0, 0, 2, 2]), 3, is_complete=False),
    Case(
        "scatter_nd",
        [POSITIONS, floats(2, 2, 3)],
        scatter_nd,
        lambda _, i, updates: updates.new_zeros(2, 4, 3).index_put((i[..., 0], i[..., 1]), updates, True),
        {"shape": [2, 4, 3]},
    ),
    *(
        extreme(name, x, axis)
        for name in ("argmax", "argmin")
        for x, axis in [(X, 1), (TIES, -1), (integers(4, 9, low=-3, high=3), 1), (floats(90, 300), 0)]
    ),
    with_value("max", 1, False),
    with_value("min", -1, True),
    top_k(X, 2, 1),
    top_k(floats(2, 7), 7, smallest=True),
    top_k(X, 0, large=True),
    *(top_k(TIES, 4, smallest=smallest, has_ties=True, gradients=0) for smallest in (False, True)),
    top_k(integers(3, 40, low=-9), 11, has_ties=True),
    top_k(floats(60, 500), 37, large=True),
    Case("invert_permutation", [np.int32([3, 4, 0, 2, 1])], np.argsort, "argsort"),
]
