"""The work that is timed, as Headrace's stages, and the numbers with which the peers repeat it."""

from typing import Any

Op = dict[str, Any]

BATCH = 50
SIDE = 224
EVAL_SHORTER_SIDE = 256
CROP_AREA = (0.08, 1.0)
CROP_RATIO = (3 / 4, 4 / 3)
CROP_ATTEMPTS = 10
MEAN = [123.675, 116.28, 103.53]
STD = [58.395, 57.12, 57.375]

MNIST_BATCH = 64
MNIST_MEAN = 0.1307
MNIST_STD = 0.3081

RAND_AUGMENT = "rand-augment"  # the training recipe, and then RandAugment with its defaults

GEOMETRY: dict[str, list[Op]] = {
    "train": [{"op": "random_resized_crop", "size": SIDE}, {"op": "random_horizontal_flip"}],
    "eval": [{"op": "resize", "size": EVAL_SHORTER_SIDE}, {"op": "center_crop", "size": SIDE}],
    "crop": [{"op": "random_crop", "size": SIDE}],
}


def after_decoding(recipe: str) -> list[Op]:
    changes = [*GEOMETRY["train"], {"op": "rand_augment"}] if recipe == RAND_AUGMENT else GEOMETRY[recipe]
    return [*changes, {"op": "normalize", "mean": MEAN, "std": STD}, {"op": "hwc_to_chw"}]


def photo_stages(recipe: str) -> list[Op]:
    order: list[Op] = [{"op": "shuffle"}] if recipe in ("train", RAND_AUGMENT) else []
    return [
        *order,
        {"op": "map", "column": "image", "transforms": [{"op": "decode"}, *after_decoding(recipe)]},
        {"op": "batch", "size": BATCH},
    ]


def mnist_stages() -> list[Op]:
    transforms = [
        {"op": "rescale", "scale": 1 / 255},
        {"op": "normalize", "mean": MNIST_MEAN, "std": MNIST_STD},
        {"op": "hwc_to_chw"},
    ]
    return [
        {"op": "map", "column": "image", "transforms": transforms},
        {"op": "map", "column": "label", "transforms": [{"op": "type_cast", "dtype": "int32"}]},
        {"op": "batch", "size": MNIST_BATCH},
    ]


def stages(recipe: str) -> list[Op]:
    return mnist_stages() if recipe == "mnist" else photo_stages(recipe)
