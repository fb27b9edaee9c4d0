import math

import numpy as np
from operators import Case, bools, floats, integers

erf = np.vectorize(math.erf)
ANY, POSITIVE, WIDE = floats(3, 4), floats(3, 4, low=0.3, high=3), floats(12, low=-8, high=8)
PAIR = [floats(2, 1, 3), floats(4, 1, low=0.55, high=1.9)]
WHOLE = [integers(5, 7, low=-9, dtype="int32"), np.array([-3, -1, 1, 2, 5, 7, 4], np.int32)]


def functional(name, **keywords):
    return lambda torch, *inputs: getattr(torch.nn.functional, name)(*inputs, **keywords)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x * (1 + erf(x / math.sqrt(2))) / 2


def tanh_gelu(x):
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


def hsigmoid(x):
    return np.clip(x + 3, 0, 6) / 6


ARITHMETIC = [
    ("add", np.add, "add"),
    ("sub", np.subtract, "sub"),
    ("mul", np.multiply, "mul"),
    ("floor_mod", np.mod, "remainder"),
    ("minimum", np.minimum, "minimum"),
    ("maximum", np.maximum, "maximum"),
]
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
SIGNED = [("neg", np.negative), ("abs", np.abs), ("sign", np.sign), ("square", np.square)]
UNARY = [
    ("sqrt", POSITIVE, np.sqrt),
    ("rsqrt", POSITIVE, lambda x: x**-0.5),
    ("reciprocal", POSITIVE, np.reciprocal),
    ("exp", ANY, np.exp),
    ("expm1", ANY, np.expm1),
    ("log", POSITIVE, np.log),
    ("log1p", POSITIVE, np.log1p),
    ("sin", ANY, np.sin),
    ("cos", ANY, np.cos),
    ("acos", floats(9, low=-0.8, high=0.8), np.arccos),
    ("acosh", floats(9, low=1.3, high=4), np.arccosh),
    ("erf", ANY, erf),
    ("erfc", ANY, lambda x: 1 - erf(x)),
    ("tanh", ANY, np.tanh),
    ("sigmoid", WIDE, sigmoid),
    ("relu", ANY, lambda x: np.maximum(x, 0)),
    ("floor", ANY, np.floor),
]
EXTREMES = np.array(
    [np.nan, np.inf, -np.inf, 0, -0.0, 1e-30, 0.2499, 0.25, 88, -87, 89, -110, 1e30], np.float32
)
LONG = floats(70_001, low=-20, high=20)

CASES = [
    *(Case(op, inputs, numpy, torch) for op, numpy, torch in ARITHMETIC for inputs in (PAIR, WHOLE)),
    *(
        Case(op, inputs, getattr(np, op))
        for op in COMPARISONS
        for inputs in (PAIR, WHOLE, [bools(9), bools(9)])
    ),
    *(Case(op, [x], numpy, op) for op, numpy in SIGNED for x in (ANY, WHOLE[0])),
    *(Case(op, [x], numpy, op) for op, x, numpy in UNARY),
    Case("div", PAIR, np.divide, "div"),
    Case("atan2", PAIR, np.arctan2, "atan2"),
    Case("pow", PAIR[::-1], np.power, "pow"),
    Case("pow", [integers(9, low=-4), integers(9)], np.power, "pow"),
    Case("floor_div", WHOLE, np.floor_divide, "floor_divide"),
    Case(
        "floor_div",
        [np.float32([1, -7, 7]), np.float32([0.1, 2, -2])],
        np.floor_divide,
        gradients=0,
        halves=False,
    ),
    Case("round", [np.float32([0.5, 1.5, -2.5, 2.6])], np.round, "round", gradients=0),
    Case("relu6", [WIDE], lambda x: np.clip(x, 0, 6), functional("relu6")),
    Case("silu", [WIDE], lambda x: x * sigmoid(x), functional("silu")),
    Case("gelu", [ANY], gelu, functional("gelu")),
    Case("gelu", [ANY], tanh_gelu, functional("gelu", approximate="tanh"), {"approximate": True}),
    Case(
        "elu",
        [ANY],
        lambda x: np.where(x > 0, x, np.expm1(x) / 2),
        functional("elu", alpha=0.5),
        {"alpha": 0.5},
    ),
    Case("leaky_relu", [ANY], lambda x: np.where(x > 0, x, x / 100), functional("leaky_relu")),
    Case("softplus", [floats(9, low=-30, high=100)], lambda x: np.logaddexp(0, x), functional("softplus")),
    Case("hsigmoid", [WIDE], hsigmoid, functional("hardsigmoid"), gradients=1),
    Case("hswish", [WIDE], lambda x: x * hsigmoid(x), functional("hardswish")),
    Case(
        "prelu",
        [floats(2, 3, 2), floats(3)],
        lambda x, w: np.where(x > 0, x, x * w[:, None]),
        functional("prelu"),
    ),
    Case("clip", [ANY, np.float32(-1), np.float32(1)], np.clip, "clamp"),
    Case("add_n", [[ANY, floats(4), ANY]], sum, lambda torch, values: sum(values)),
    Case("select", [bools(3, 1), floats(4), ANY], np.where, "where"),
    Case("select", [bools(5, 1), *WHOLE], np.where, "where"),
    Case("is_finite", [EXTREMES], np.isfinite, "isfinite", halves=False),
    Case("logical_not", [bools(9)], np.logical_not),
    Case("logical_and", [bools(9), bools(2, 1)], np.logical_and),
    Case("logical_or", [bools(9), bools(2, 1)], np.logical_or),
    Case(
        "cast",
        [floats(9, low=-99, high=99)],
        lambda x: x.astype(np.int8),
        None,
        {"dtype": "int8"},
        halves=False,
    ),
    Case(
        "cast", [np.float32([1e19, 3])], lambda x: x.astype(np.uint64), None, {"dtype": "uint64"}, gradients=0
    ),
    Case("cast", [integers(9, dtype="uint16")], lambda x: x.astype(float), None, {"dtype": "float32"}),
    Case("cast", [ANY], lambda x: x.astype(np.float16), None, {"dtype": "float16"}, gradients=0),
    Case("exp", [EXTREMES], lambda x: np.exp(x).astype(np.float32), "exp", gradients=0, halves=False),
    Case("tanh", [EXTREMES], np.tanh, "tanh", gradients=0, halves=False),
    Case("sigmoid", [EXTREMES], sigmoid, "sigmoid", gradients=0, halves=False),
    Case("maximum", [EXTREMES, EXTREMES[::-1]], np.maximum, "maximum", gradients=0, halves=False),
    Case("exp", [LONG], np.exp, "exp", tolerance=3e-7, halves=False, large=True),
    Case("tanh", [LONG], np.tanh, "tanh", tolerance=1e-6, large=True),
    Case("gelu", [LONG], gelu, functional("gelu"), tolerance=2e-6, large=True),
    Case(
        "mul", [floats(7, 1, 33, 1, 5), floats(11, 33, 9, 1)], np.multiply, "mul", tolerance=1e-4, large=True
    ),
    Case("add", [floats(0, 3), floats(3)], np.add, "add", large=True),
]
