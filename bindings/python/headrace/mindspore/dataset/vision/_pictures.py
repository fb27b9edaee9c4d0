"""Decoding, layouts and arithmetic. MindSpore runs OpenCV on arrays and Pillow on Pillow's pictures. Here
both stay arrays in C, and a transform takes the conventions of the library that MindSpore would use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...._errors import UnsupportedError
from ...common._type_names import name_of
from .._chain import Step
from .._operation import Operation
from ..transforms import TypeCast
from .utils import Inter


class KeepsPil(Operation):
    """Of Pillow's picture it makes another; the rest make arrays."""

    def _leaves_pil(self, is_pil: bool) -> bool:
        return is_pil


def interpolation_of(given: Inter, is_pil: bool) -> str:
    if given == Inter.ANTIALIAS:
        raise UnsupportedError("Inter.ANTIALIAS is not supported; Inter.PILCUBIC antialiases too")
    if given == Inter.PILCUBIC:
        return "bicubic"
    name = Inter(given).name.lower()
    return name if is_pil and given != Inter.AREA else f"opencv_{name}"


class Decode(Operation, name="decode"):
    """From a picture's file to uint8 RGB. An EXIF orientation is not applied."""

    to_pil: bool = False

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform("to_pil", apply_exif=False)]

    def _leaves_pil(self, is_pil: bool) -> bool:
        return self.to_pil


class ToNumpy(Operation):
    """Makes what follows in this map treat the picture as an array."""

    def _steps(self, is_pil: bool) -> list[Step]:
        return []


class ToPIL(ToNumpy):
    """Makes what follows in this map treat the picture as Pillow's."""

    def _leaves_pil(self, is_pil: bool) -> bool:
        return True


class ToType(TypeCast):
    """As TypeCast."""


class HWC2CHW(Operation, name="hwc_to_chw"):
    """Moves the channels to the first axis."""


class Rescale(Operation, name="rescale"):
    """Gives float32 as x * rescale + shift."""

    rescale: float
    shift: float

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform("rescale", scale=self.rescale)]


class Normalize(Operation, name="normalize"):
    """Gives float32 as (x - mean) / std, with no division by 255."""

    mean: Sequence[float]
    std: Sequence[float]
    is_hwc: bool = True


class ToTensor(Operation, name="to_tensor"):
    """Gives [channels, height, width], times 1/255."""

    output_type: Any = np.float32

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(output_type=name_of(self.output_type))]
