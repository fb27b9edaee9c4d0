"""The transforms that change values or their layout, bit for bit against NumPy."""

import numpy as np
import pytest
from command import failure, pipeline, transforms
from samples import MEAN, STD, assert_same, mnist_folder, noise, outputs, picture_folder

f32 = np.float32
PICTURE = (np.arange(17 * 19 * 3) * 7 % 256).astype(np.uint8).reshape(17, 19, 3)
NORMALIZE, NORMALIZED = {"op": "normalize", "mean": MEAN, "std": STD}, (PICTURE - f32(MEAN)) / f32(STD)
RESCALE, RESCALED = {"op": "rescale", "scale": 0.9, "shift": -100.3}, PICTURE * f32(0.9) + f32(-100.3)


def cast(dtype):
    return {"op": "type_cast", "dtype": dtype}


def planar(array):
    return array.transpose(2, 0, 1)


def to_bfloat16(array):
    fraction, exponent = np.frexp(array)
    return np.ldexp(np.rint(fraction * 256) / 256, exponent)


CASES = {
    "rescale by default": (["rescale"], PICTURE * f32(1 / 255)),
    "rescale": ([RESCALE], RESCALED),
    "normalize": ([NORMALIZE], NORMALIZED),
    "one mean for all": ([RESCALE, {"op": "normalize", "mean": 3, "std": STD}], (RESCALED - 3) / f32(STD)),
    "normalize planes": (["hwc_to_chw", {**NORMALIZE, "is_hwc": False}], planar(NORMALIZED)),
    "normalize floats": ([cast("float64"), NORMALIZE], NORMALIZED),
    "planar bytes": (["hwc_to_chw"], planar(PICTURE)),
    "planar int64": ([cast("int64"), "hwc_to_chw"], planar(PICTURE).astype(np.int64)),
    "float16": ([NORMALIZE, "hwc_to_chw", cast("float16")], planar(NORMALIZED).astype(np.float16)),
    "float16 alone": ([NORMALIZE, cast("float64"), cast("float16")], NORMALIZED.astype(np.float16)),
    "bfloat16": ([NORMALIZE, cast("bfloat16")], to_bfloat16(NORMALIZED)),
    "fractions dropped": ([RESCALE, cast("int16")], RESCALED.astype(np.int16)),
    "wrapping": ([cast("int8"), cast("uint32")], PICTURE.astype(np.int8).astype(np.uint32)),
    "float16 equals its constant": (
        [RESCALE, cast("float16"), {"op": "mask", "operator": "==", "constant": -100.3}],
        PICTURE == 0,
    ),
    "bool": ([cast("bool")], PICTURE != 0),
}


@pytest.mark.parametrize("case", CASES)
def test_values(tmp_path, case):
    steps, want = CASES[case]
    assert_same(outputs(picture_folder(tmp_path, [PICTURE]), transforms("decode", *steps)), [want])


def test_one_hot(tmp_path):
    def encoded(**keys):
        return transforms({"op": "one_hot", **keys}, column="label")

    folder = mnist_folder(tmp_path, noise(3, 1, 1), [2, 0, 3])
    assert_same(outputs(folder, encoded(num_classes=4), column="label"), np.eye(4, dtype=np.int32)[[2, 0, 3]])
    smoothed = outputs(folder, encoded(num_classes=4, smoothing_rate=0.5), column="label")
    assert_same(smoothed, np.eye(4, dtype=f32)[[2, 0, 3]] / 2 + 0.125)
    message = failure("cat", pipeline(tmp_path / "p.json", folder, encoded(num_classes=3)))
    assert 'row 2: column "label": one_hot: the label is 3, but there are 3 classes' in message
