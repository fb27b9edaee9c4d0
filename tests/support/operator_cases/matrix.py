import numpy as np
from operators import Case, floats


def matmul(a, b, transpose_a=False, transpose_b=False, **options):
    def product(a, b):
        return (a.swapaxes(-1, -2) if transpose_a else a) @ (b.swapaxes(-1, -2) if transpose_b else b)

    params = {"transpose_a": transpose_a, "transpose_b": transpose_b}
    return Case("matmul", [floats(*a), floats(*b)], product, lambda _, a, b: product(a, b), params, **options)


def dense(x, weight, has_bias=True, **options):
    return Case(
        "dense",
        [floats(*x), floats(*weight), floats(weight[0])][: 2 + has_bias],
        lambda x, weight, bias=0: x @ np.transpose(weight) + bias,
        lambda torch, *inputs: torch.nn.functional.linear(*inputs),
        **options,
    )


CASES = [
    matmul((2, 3), (3, 4)),
    matmul((3, 2), (3, 4), transpose_a=True),
    matmul((2, 3), (4, 3), transpose_b=True),
    matmul((2, 1, 2, 3), (3, 3, 2)),
    matmul((2, 3, 2), (2, 3), True, True),
    matmul((2, 3), (2, 3, 2)),
    matmul((0, 2, 3), (3, 2), large=True),
    matmul((2, 2, 0), (2, 0, 3), large=True),
    matmul((2, 70, 83), (2, 70, 45), transpose_a=True, large=True, tolerance=2e-4),
    dense((2, 2, 3), (4, 3)),
    dense((3,), (2, 3), has_bias=False),
    dense((3, 91, 261), (275, 261), large=True, tolerance=5e-4),
]
