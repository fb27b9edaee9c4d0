import numpy as np
from operators import Case, floats, integers


def along(values, x, axis):
    shape = [-1 if i == axis % x.ndim else 1 for i in range(x.ndim)]
    return np.reshape(values, shape).astype("float64")


def quantize(x, scale, *zero, axis=1):
    def in_numpy(x, scale, zero=np.uint8(0)):  # noqa: B008
        limits = np.iinfo(zero.dtype)
        level = np.rint(x / along(scale, x, axis)) + along(zero, x, axis)
        return level.clip(limits.min, limits.max).astype(zero.dtype)

    return Case(
        "quantize_linear", [x, scale, *zero], in_numpy, None, {"axis": axis}, gradients=0, halves=False
    )


def dequantize(x, scale, *zero, axis=1):
    def in_numpy(x, scale, zero=0):
        return (x - along(zero, x, axis)) * along(scale, x, axis)

    return Case("dequantize_linear", [x, scale, *zero], in_numpy, None, {"axis": axis}, halves=False)


SCALES = np.float32([0.5, 0.0078125, 0.25])

CASES = [
    quantize(np.float32([[-3, -0.25, 0.25, 0.75, 1.25, 127.25, 127.75, 500]]), np.float32(0.5)),
    quantize(floats(2, 3, 20), SCALES, np.int8([-100, 3, 120])),
    quantize(floats(40, 3), SCALES, np.uint8([0, 128, 255]), axis=-1),
    dequantize(integers(2, 9, high=256, dtype="uint8"), np.float32(0.5), np.uint8(7)),
    dequantize(integers(3, 4, 2, low=-128, high=128, dtype="int8"), SCALES, np.int8([-128, 0, 127]), axis=0),
    dequantize(integers(2, 3, low=-500, high=500, dtype="int32"), SCALES, axis=-1),
]
