"""The transforms that move pixels."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ...._description import Transform
from .._chain import Chain, Step
from .._operation import Operation
from ._pictures import Decode, KeepsPil, interpolation_of
from .utils import Border, Inter

Size: TypeAlias = int | Sequence[int]
Range: TypeAlias = float | Sequence[float]


class Resize(KeepsPil, name="resize"):
    """To a height and a width; one number sets the shorter side."""

    size: Size
    interpolation: Inter = Inter.LINEAR

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(interpolation=interpolation_of(self.interpolation, is_pil))]

    def _is_plain(self) -> bool:
        return True

    def _add_to(self, chain: Chain) -> None:
        if chain.column().dtype == "uint8":
            # This ends the decoder's fused run, within which a JPEG's pixels would be more than a level off.
            chain.add(Transform("type_cast", {"dtype": "uint8"}))
        super()._add_to(chain)


class CenterCrop(KeepsPil, name="center_crop"):
    """Cuts out the middle. A smaller picture is padded with zeros."""

    size: Size

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(round_to_even=is_pil)]


class Crop(Operation, name="crop"):
    """Cuts out the part whose top row and left column are `coordinates`."""

    coordinates: Sequence[int]
    size: Size


class Pad(KeepsPil, name="pad"):
    """Adds a border: all round; or left and right, top and bottom; or left, top, right, bottom."""

    padding: Size
    fill_value: Size = 0
    padding_mode: Border = Border.CONSTANT


class RandomCrop(KeepsPil, name="random_crop"):
    """Pads as Pad does, and cuts out a part at a random place."""

    size: Size
    padding: Size | None = None
    pad_if_needed: bool = False
    fill_value: Size = 0
    padding_mode: Border = Border.CONSTANT


class RandomResizedCrop(KeepsPil, name="random_resized_crop"):
    """Cuts out a part of random area and proportions, and resizes it."""

    size: Size
    scale: Sequence[float] = (0.08, 1.0)
    ratio: Sequence[float] = (3 / 4, 4 / 3)
    interpolation: Inter = Inter.BILINEAR
    max_attempts: int = 10

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(interpolation=interpolation_of(self.interpolation, is_pil))]


class RandomCropDecodeResize(RandomResizedCrop):
    """Decode and then RandomResizedCrop, which fuse just as well when written apart."""

    def _steps(self, is_pil: bool) -> list[Step]:
        return [*Decode()._steps(is_pil), *super()._steps(is_pil)]


class HorizontalFlip(Operation, name="horizontal_flip"):
    """Mirrors from left to right."""


class VerticalFlip(Operation, name="vertical_flip"):
    """Mirrors from top to bottom."""


class RandomHorizontalFlip(KeepsPil, name="random_horizontal_flip"):
    """Mirrors from left to right, by chance."""

    prob: float = 0.5


class RandomVerticalFlip(KeepsPil, name="random_vertical_flip"):
    """Mirrors from top to bottom, by chance."""

    prob: float = 0.5


class Rotate(Operation, name="rotate"):
    """Turns a picture anticlockwise about `center`, an x and a y."""

    degrees: Range
    resample: Inter = Inter.NEAREST
    expand: bool = False
    center: Sequence[float] | None = None
    fill_value: Size = 0

    def _steps(self, is_pil: bool) -> list[Step]:
        is_pil = self._leaves_pil(is_pil)
        center: Any = self.center
        if center is not None and not is_pil:  # OpenCV counts from the first pixel's centre
            center = np.add(center, 0.5)
        degrees = np.asarray(self.degrees, np.float32)  # as MindSpore rounds them, which decides ties
        return [
            self._transform(degrees=degrees, resample=interpolation_of(self.resample, is_pil), center=center)
        ]


class RandomRotation(KeepsPil, Rotate, name="random_rotation"):
    """Turns a picture by an angle from a range; one number, d, is -d to d."""


class Affine(Operation, name="affine"):
    """Shears, turns clockwise and scales a picture, and shifts it by shares of its width and height."""

    degrees: float
    translate: Sequence[float]
    scale: float
    shear: Range
    resample: Inter = Inter.NEAREST
    fill_value: Size = 0

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(resample=interpolation_of(self.resample, False), relative=True)]


class RandomAffine(KeepsPil, name="random_affine"):
    """As Affine, with ranges. `translate` is a range along x, and perhaps one along y."""

    degrees: Range
    translate: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    shear: Range | None = None
    resample: Inter = Inter.NEAREST
    fill_value: Size = 0

    def _steps(self, is_pil: bool) -> list[Step]:
        translate = self.translate
        if translate is not None and len(translate) == 2 and not is_pil:
            translate = [*translate, 0, 0]
        return [self._transform(translate=translate, resample=interpolation_of(self.resample, is_pil))]


class Perspective(KeepsPil, name="perspective"):
    """Projects a picture so that four points, each an x and a y, land on four others."""

    start_points: Sequence[Sequence[int]]
    end_points: Sequence[Sequence[int]]
    interpolation: Inter = Inter.BILINEAR

    def _steps(self, is_pil: bool) -> list[Step]:
        offset = 0 if is_pil else 0.5
        start, end = np.ravel(self.start_points) + offset, np.ravel(self.end_points) + offset
        interpolation = interpolation_of(self.interpolation, is_pil)
        return [self._transform(start_points=start, end_points=end, interpolation=interpolation)]


class RandomPerspective(KeepsPil, name="random_perspective"):
    """Moves a picture's corners inwards by random amounts, by chance."""

    distortion_scale: float = 0.5
    prob: float = 0.5
    interpolation: Inter = Inter.BICUBIC

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(interpolation=interpolation_of(self.interpolation, True))]
