"""The operators that PyTorch lacks, against MindSpore's own."""

import mindspore
import numpy as np
import pytest
from mindspore import nn, ops
from operators import all_cases, assert_close, flat


def pairs(sides):
    return [sides[:2], sides[2:]]


def in_blocks(op):
    return lambda block_size, blocks_first=False: op(block_size) if blocks_first else None


def iou(mode="iou"):
    """Its boxes include their last pixel, and its result is transposed."""
    last = mindspore.Tensor(np.float32([0, 0, 1, 1]))
    return lambda a, b: ops.IOU(mode)(a - last, b - last).T


# From our parameters to their operator, or to None where it cannot serve.
THEIRS = {
    "space_to_depth": in_blocks(ops.SpaceToDepth),
    "depth_to_space": in_blocks(ops.DepthToSpace),
    "space_to_batch": lambda block_size, paddings: ops.SpaceToBatchND(block_size, pairs(paddings)),
    "batch_to_space": lambda block_size, crops: (
        lambda x: ops.batch_to_space_nd(x, [block_size] * 2, pairs(crops))
    ),
    "diag": ops.Diag,
    "diag_part": ops.DiagPart,
    "l2_loss": ops.L2Loss,
    "clip_by_norm": lambda axis=None: (
        None if axis else nn.ClipByNorm()
    ),  # along an axis it departs from its formula
    "image_gradients": nn.ImageGradients,
    "psnr": nn.PSNR,
    "ssim": nn.SSIM,
    "iou": iou,
    "check_valid": ops.CheckValid,
    "bounding_box_encode": lambda means, stds: ops.BoundingBoxEncode(as_floats(means), as_floats(stds)),
    "bounding_box_decode": lambda max_shape, wh_ratio_clip, means, stds: ops.BoundingBoxDecode(
        tuple(max_shape), as_floats(means), as_floats(stds), wh_ratio_clip
    ),
    "cum_sum": lambda axis, **modes: lambda x: ops.CumSum(**modes)(x, axis),
    "cum_prod": lambda axis, **modes: lambda x: ops.CumProd(**modes)(x, axis),
}


def as_floats(numbers):
    return tuple(map(float, numbers))


@pytest.mark.parametrize(
    "case", [case for case in all_cases() if case.op in THEIRS and not case.large], ids=str
)
def test_values_match(case, monkeypatch):
    monkeypatch.setattr(ops, "scalar_cast", lambda x, _: float(x))  # it refuses what PSNR and SSIM give it
    theirs = THEIRS[case.op](**case.params)
    if theirs is None:
        pytest.skip("MindSpore is no oracle for these parameters")
    arrays = case.arrays()
    want = [np.asarray(result.asnumpy()) for result in flat(theirs(*map(mindspore.Tensor, arrays)))]
    assert_close(case.run(*arrays), want, 1e-4)
