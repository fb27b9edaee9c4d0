import numpy as np
from operators import Case, floats, integers

CASES = [
    Case("matmul", [floats(2, 3), floats(3, 4)], np.matmul, "matmul"),
    Case("matmul", [floats(3, 2), floats(3, 4)], lambda a, b: a.T @ b, None, {"transpose_a": True}),
    Case("matmul", [floats(2, 3), floats(4, 3)], lambda a, b: a @ b.T, None, {"transpose_b": True}),
    Case(
        "softmax_cross_entropy",
        [floats(3, 4), integers(3, high=4)],
        None,
        lambda torch, logits, labels: torch.nn.functional.cross_entropy(logits, labels),
        gradients=1,
    ),
]
