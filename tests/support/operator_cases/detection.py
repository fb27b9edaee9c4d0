"""Boxes and regions. The oracle under PyTorch is torchvision."""

import importlib
from dataclasses import dataclass

import numpy as np
from operators import Case, floats

ANCHORS = np.float32([[1, 2, 5, 7], [3.5, 1.5, 6.5, 4.25], [8, 8, 9, 10]])
BOXES = np.float32([[2, 3, 4, 9], [0.5, 0.25, 5.5, 3.5], [7, 6.5, 12, 11]])
STATISTICS = {"means": [0.1, 0, -0.2, 0.3], "stds": [0.5, 2, 1, 0.8]}


def vision():
    return importlib.import_module("torchvision.ops")


def overlaps(a, b, mode="iou"):
    sides = np.minimum(a[:, None, 2:4], b[:, 2:4]) - np.maximum(a[:, None, :2], b[:, :2])
    shared = sides.clip(0).prod(-1)
    first, second = ((boxes[:, 2:4] - boxes[:, :2]).prod(-1) for boxes in (a, b))
    return shared / (first[:, None] + second - shared if mode == "iou" else second)


def scored_boxes(count):
    def make(rng):
        corners = rng.uniform(0, 6, (count, 2))
        return np.float32(np.c_[corners, corners + rng.uniform(2, 6, (count, 2)), floats(count)(rng)])

    return make


def nms(boxes):
    order = np.argsort(-boxes[:, 4])
    too_close, stays = overlaps(boxes[order], boxes[order]) > 0.3, np.zeros(len(boxes), bool)
    for index in range(len(boxes)):
        stays[index] = not (too_close[index] & stays).any()
    return boxes[order], order, stays


def torch_nms(torch, boxes):
    order = boxes[:, 4].argsort(descending=True)
    return boxes[order], order, torch.isin(order, vision().nms(boxes[:, :4], boxes[:, 4], 0.3))


def centres_and_sides(boxes):
    return (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2] + 1


def encode(anchors, boxes):
    (origin, unit), (centre, side) = centres_and_sides(anchors), centres_and_sides(boxes)
    return (np.c_[(centre - origin) / unit, np.log(side / unit)] - STATISTICS["means"]) / STATISTICS["stds"]


def decode(anchors, deltas):
    (origin, unit), deltas = centres_and_sides(anchors), deltas * STATISTICS["stds"] + STATISTICS["means"]
    centre, side = origin + unit * deltas[:, :2], unit * np.exp(deltas[:, 2:]).clip(0.7, 1 / 0.7)
    return np.c_[centre - (side - 1) / 2, centre + (side - 1) / 2].clip(0, [8, 10, 8, 10])


@dataclass
class RegionCase(Case):
    """Regions get no gradient, so they are no input of the case."""

    rois: np.ndarray = None

    def run(self, x):
        return Case(self.op, [x, self.rois], None, params=self.params).run(x, self.rois)


def bin_weights(low, high, bins, pixels, ratio, aligned):
    """[bins, pixels]: what each pixel counts for, along one axis."""
    side = (high - low if aligned else max(high - low, 1)) / bins
    samples = ratio or int(np.ceil(side))
    at = low - aligned / 2 + side * (np.arange(bins)[:, None] + (np.arange(samples) + 0.5) / samples)
    tents = (1 - abs(at.clip(0, pixels - 1)[..., None] - np.arange(pixels))).clip(0)
    return (tents * ((at >= -1) & (at <= pixels))[..., None]).mean(1)


def roi_align(x, scale, ratio, aligned, **options):
    rois = np.float32([[1, 0.6, 0.3, 3.2, 2.4], [0, -2.6, 1.2, 7.3, 5.9], [1, 1.1, 1.2, 1.5, 1.4]])

    def in_numpy(x):
        def pool(picture, x0, y0, x1, y1):
            down = bin_weights(y0 * scale, y1 * scale, 2, x.shape[2], ratio, aligned)
            return (
                down @ x[int(picture)] @ bin_weights(x0 * scale, x1 * scale, 3, x.shape[3], ratio, aligned).T
            )

        return np.stack([pool(*roi) for roi in rois.tolist()])

    def in_torch(torch, x):
        # It has no second gradient, but it is linear: its matrix is what it makes of each pixel alone.
        def pool(x):
            return vision().roi_align(x, torch.tensor(rois).double(), (2, 3), scale, ratio, aligned)

        if options.get("large"):
            return pool(x)
        return torch.tensordot(torch.autograd.functional.jacobian(pool, x.detach()), x, 4)

    params = {"size": [2, 3], "spatial_scale": scale, "sampling_ratio": ratio, "aligned": aligned}
    return RegionCase("roi_align", [x], in_numpy, in_torch, params, rois=rois, **options)


CASES = [
    Case("iou", [ANCHORS, BOXES[:2]], overlaps, lambda _, a, b: vision().box_iou(a, b)),
    Case("iou", [ANCHORS, BOXES], lambda a, b: overlaps(a, b, "iof"), params={"mode": "iof"}),
    Case("iou", [np.float32([[1, 1, 1, 1]])] * 2, lambda a, b: np.zeros((1, 1)), gradients=0),
    *(
        Case(
            "nms_with_mask",
            [scored_boxes(n)],
            nms,
            torch_nms,
            {"iou_threshold": 0.3},
            large=n != 6,
            halves=False,
        )
        for n in (0, 6, 200)
    ),
    Case("bounding_box_encode", [ANCHORS, BOXES], encode, params=STATISTICS),
    Case(
        "bounding_box_decode",
        [ANCHORS, floats(3, 4, low=-0.6, high=0.6)],
        decode,
        params={"max_shape": [10, 8], "wh_ratio_clip": 0.7, **STATISTICS},
    ),
    Case(
        "check_valid",
        [
            np.float32([[0, 0, 11, 7], [0, 0, 11.5, 7], [0, 0, 11, 7.5], [-1, 0, 2, 2], [0, -1, 2, 2]]),
            np.float32([4, 6, 2]),
        ],
        lambda *_: np.array([True, False, False, False, False]),
    ),
    roi_align(floats(2, 2, 3, 4), 1, 0, aligned=False),
    roi_align(floats(2, 1, 3, 4), 0.5, 2, aligned=True),
    roi_align(floats(3, 37, 9, 11), 2, 0, aligned=True, large=True),
]
