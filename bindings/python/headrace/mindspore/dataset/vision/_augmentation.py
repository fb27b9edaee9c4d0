"""Erasing, the policies, and the transforms that mix the rows of a batch."""

from collections.abc import Sequence
from typing import Any

from ...._inputs import from_arrays
from .. import config
from .._chain import Chain, Step
from .._operation import Operation
from .._values import absorb
from ._geometry import Size
from ._pictures import interpolation_of
from .utils import AutoAugmentPolicy, ImageBatchFormat, Inter


class CutOut(Operation, name="cut_out"):
    """Zeroes squares at random places."""

    length: int
    num_patches: int = 1
    is_hwc: bool = True


class RandomErasing(Operation, name="random_erasing"):
    """Paints over a random box of [channels, height, width], by chance; with "random", with noise. The input
    never changes, whatever `inplace` is."""

    prob: float = 0.5
    scale: Sequence[float] = (0.02, 0.33)
    ratio: Sequence[float] = (0.3, 3.3)
    value: float | Sequence[float] | str = 0
    inplace: bool = False
    max_attempts: int = 10

    def _steps(self, is_pil: bool) -> list[Step]:
        paint = {"value": None, "noise": True} if self.value == "random" else {}
        return [self._transform("inplace", **paint)]


class _Policy(Operation):
    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(interpolation=interpolation_of(vars(self)["interpolation"], True))]


class AutoAugment(_Policy, name="auto_augment"):
    """Draws one of a policy's 25 pairs of operations."""

    policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET
    interpolation: Inter = Inter.NEAREST
    fill_value: Size = 0


class RandAugment(_Policy, name="rand_augment"):
    """Runs some of 14 operations at one magnitude."""

    num_ops: int = 2
    magnitude: int = 9
    num_magnitude_bins: int = 31
    interpolation: Inter = Inter.NEAREST
    fill_value: Size = 0


class TrivialAugmentWide(_Policy, name="trivial_augment_wide"):
    """Runs one of RandAugment's operations at a random magnitude."""

    num_magnitude_bins: int = 31
    interpolation: Inter = Inter.NEAREST
    fill_value: Size = 0


class _Mixing(Operation):
    def _add_to(self, chain: Chain) -> None:
        chain.add(*self._steps(False) if chain.is_batched else [self.__call__])
        chain.is_pil = False

    def __call__(self, *inputs: Any) -> Any:
        """Mixes a batch of pictures, and their one-hot labels."""
        images, labels = map(absorb, inputs)
        batch = from_arrays({"image": images, "label": labels}).batch(len(images))
        mixed = batch.map(["image", "label"], self._steps(False)).seed(
            config._settings.chance.getrandbits(62)
        )
        with mixed.loader(tuples=True, threads=1) as loader:
            return next(iter(loader))


class MixUpBatch(_Mixing, name="mix_up_batch"):
    """After `batch`, blends each picture and its one-hot label with its neighbour's, by one weight."""

    alpha: float = 1.0

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(group=0)]


class CutMixBatch(_Mixing, name="cut_mix_batch"):
    """After `batch`, pairs of pictures trade a box, and their one-hot labels a share."""

    image_batch_format: ImageBatchFormat
    alpha: float = 1.0
    prob: float = 1.0
