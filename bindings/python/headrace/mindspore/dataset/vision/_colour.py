"""The transforms that change the levels of uint8 pictures."""

from collections.abc import Sequence

from ...._description import Transform
from .._chain import Step
from .._operation import Operation
from ._geometry import Range, Size
from ._pictures import KeepsPil
from .utils import ConvertMode

_DROP_CHANNEL_AXIS = Transform("slice", {"slices": ":, :, 0"})


class AdjustBrightness(KeepsPil, name="adjust_brightness"):
    """Multiplies the levels."""

    brightness_factor: float


class AdjustContrast(KeepsPil, name="adjust_contrast"):
    """Scales each level's distance from the picture's mean grey."""

    contrast_factor: float


class AdjustSaturation(KeepsPil, name="adjust_saturation"):
    """Scales each channel's distance from the pixel's grey."""

    saturation_factor: float

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(opencv=not is_pil)]


class AdjustSharpness(Operation, name="adjust_sharpness"):
    """Scales each level's distance from a 3 x 3 smoothing."""

    sharpness_factor: float


class AdjustHue(KeepsPil, name="adjust_hue"):
    """Turns the hue by a share of the colour circle, from -0.5 to 0.5."""

    hue_factor: float

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(opencv=not is_pil)]


class RandomColorAdjust(KeepsPil, name="random_color_adjust"):
    """Makes the four adjustments by random factors, in a random order."""

    brightness: Range = (1, 1)
    contrast: Range = (1, 1)
    saturation: Range = (1, 1)
    hue: Range = (0, 0)


class Invert(KeepsPil, name="invert"):
    """Gives 255 - x."""


class Posterize(Operation, name="posterize"):
    """Keeps the highest bits of each level."""

    bits: int


class Solarize(Operation, name="solarize"):
    """Inverts the levels from a threshold up, or those between two that differ."""

    threshold: Range

    def _steps(self, is_pil: bool) -> list[Step]:
        threshold = self.threshold
        if isinstance(threshold, Sequence) and len(threshold) == 2 and threshold[0] == threshold[1]:
            threshold = threshold[0]
        return [self._transform(threshold=threshold)]


class AutoContrast(KeepsPil, name="auto_contrast"):
    """Stretches each channel to span 0 to 255, after leaving out `cutoff` percent at each end."""

    cutoff: float = 0.0
    ignore: Size | None = None


class Equalize(KeepsPil, name="equalize"):
    """Flattens each channel's histogram."""

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(opencv=not is_pil)]


class GaussianBlur(Operation, name="gaussian_blur"):
    """Blurs. A pair is x and y, and a sigma of None or 0 follows from the size."""

    kernel_size: Size
    sigma: Range | None = None

    def _steps(self, is_pil: bool) -> list[Step]:
        is_given = any(self.sigma) if isinstance(self.sigma, Sequence) else self.sigma
        return [self._transform(sigma=self.sigma if is_given else None)]


class ConvertColor(Operation, name="convert_color"):
    """Reorders, adds or drops channels. Grey has no axis for them."""

    convert_mode: ConvertMode

    def _steps(self, is_pil: bool) -> list[Step]:
        mode = ConvertMode(self.convert_mode).name.removeprefix("COLOR_").lower()
        return [self._transform(convert_mode=mode), *[_DROP_CHANNEL_AXIS] * mode.endswith("gray")]


class Grayscale(KeepsPil, name="grayscale"):
    """Gives grey with no axis of channels, or three that are alike."""

    num_output_channels: int = 1

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(), *[_DROP_CHANNEL_AXIS] * (self.num_output_channels == 1)]


class RandomGrayscale(KeepsPil, name="random_grayscale"):
    """Turns a picture grey, by chance, and keeps its channels."""

    prob: float = 0.1
