"""The transforms that suit any column, and those that hold others."""

import enum
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._description import Transform
from ..._errors import InvalidError
from ..common import dtype as mstype
from ..common._type_names import name_of
from . import config
from ._chain import Chain, Step
from ._operation import Operation, add_operations, is_built_in
from ._values import as_tuple, is_pil

__all__ = [
    "Compose",
    "Concatenate",
    "Duplicate",
    "Mask",
    "OneHot",
    "PadEnd",
    "RandomApply",
    "RandomChoice",
    "Relational",
    "Slice",
    "TypeCast",
]


class Relational(enum.IntEnum):
    EQ = 0
    NE = 1
    GT = 2
    GE = 3
    LT = 4
    LE = 5


class TypeCast(Operation, name="type_cast"):
    """Converts numbers as C does: without scaling or saturation."""

    data_type: Any

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform("data_type", dtype=name_of(self.data_type))]


class OneHot(Operation, name="one_hot"):
    """Turns labels into a last axis with a one, of their own type; with smoothing, of float64. Axes of
    length 1 are dropped first."""

    num_classes: int
    smoothing_rate: float = 0.0

    def _add_to(self, chain: Chain) -> None:
        shape = chain.column().shape
        if -1 in shape:
            chain.add(np.squeeze)
        elif 1 in shape:
            chain.add(Transform("slice", {"slices": ",".join("0" if side == 1 else ":" for side in shape)}))
        chain.add(self._transform())
        if self.smoothing_rate:
            chain.add(Transform("type_cast", {"dtype": "float64"}))


class Duplicate(Operation, name="duplicate"):
    """Makes two columns of one."""

    def _add_to(self, chain: Chain) -> None:
        chain.add(self._transform(), width=2)


class Mask(Operation, name="mask"):
    """Says of each element whether it passes a comparison with `constant`."""

    operator: Relational
    constant: str | float
    dtype: Any = mstype.bool_

    def _steps(self, is_pil: bool) -> list[Step]:
        relation, dtype = Relational(self.operator), name_of(self.dtype)
        if isinstance(self.constant, str):
            compare = getattr(operator, relation.name.lower())
            return [lambda texts: np.asarray(compare(texts, self.constant), dtype)]
        sign = ("==", "!=", ">", ">=", "<", "<=")[relation]
        return [self._transform(operator=sign, constant=float(self.constant), dtype=dtype)]


class _OnAxes(Operation):
    """It counts axes from the first, which after a batch stage is the batch's."""

    def _add_to(self, chain: Chain) -> None:
        chain.take_whole_batches()
        super()._add_to(chain)


class PadEnd(_OnAxes, name="pad_end"):
    """Pads or cuts each axis at its end. An axis of None stays as it is."""

    pad_shape: Sequence[int | None]
    pad_value: str | bytes | float | None = None

    def _lengths(self) -> list[int]:
        return [-1 if length is None else length for length in self.pad_shape]

    def _pad_texts(self, texts: Any) -> Any:
        shape = [
            own if length < 0 else length for length, own in zip(self._lengths(), texts.shape, strict=True)
        ]
        padded = np.full(shape, self.pad_value, object)
        corner = tuple(slice(min(sides)) for sides in zip(shape, texts.shape, strict=True))
        padded[corner] = texts[corner]
        return padded

    def _steps(self, is_pil: bool) -> list[Step]:
        if isinstance(self.pad_value, str | bytes) and self.pad_value:
            return [self._pad_texts]
        return [self._transform(pad_shape=self._lengths(), pad_value=float(self.pad_value or 0))]


def _selector(given: Any) -> str:
    if given is None or given is Ellipsis:
        return ":"
    if isinstance(given, slice):
        return ":".join("" if part is None else str(part) for part in (given.start, given.stop, given.step))
    return str([operator.index(index) for index in np.ravel(given)])


class Slice(_OnAxes, name="slice"):
    """Keeps part of each axis: an index, a list, a slice, or None or ... for all. No axis is dropped."""

    def __init__(self, *slices: Any) -> None:
        self.slices = slices
        self.__post_init__()

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(slices=",".join(map(_selector, self.slices)))]


class Concatenate(Operation, name="concatenate"):
    """Joins columns of one axis, between `prepend` and `append`."""

    axis: int = 0
    prepend: Any = None
    append: Any = None

    def __post_init__(self) -> None:
        if self.axis not in (0, -1):
            raise InvalidError(f'Concatenate: "axis" must be 0 or -1, not {self.axis}')

    def _join_texts(self, *texts: Any) -> Any:
        return np.concatenate([part for part in (self.prepend, *texts, self.append) if part is not None])

    def _add_to(self, chain: Chain) -> None:
        chain.take_whole_batches()
        if any(np.asarray(part).dtype.kind in "US" for part in (self.prepend, self.append)):
            chain.add(self._join_texts)
        else:
            chain.add(self._transform("axis"), width=1)


class Compose(Operation):
    """Several transforms and functions as one."""

    transforms: Sequence[Callable[..., Any]]

    def __post_init__(self) -> None:
        if not self.transforms or not all(map(callable, self.transforms)):
            raise InvalidError(f"{type(self).__name__} needs a list of transforms or functions")

    def _members(self) -> list[Any]:
        nested = [member._members() if type(member) is Compose else [member] for member in self.transforms]
        return [member for members in nested for member in members]

    def _is_plain(self) -> bool:
        return all(is_built_in(member) and member._is_plain() for member in self._members())

    def _steps(self, is_pil: bool) -> list[Step]:
        steps = []
        for member in self._members():
            steps += member._steps(is_pil)
            is_pil = member._leaves_pil(is_pil)
        return steps

    def _leaves_pil(self, is_pil: bool) -> bool:
        for member in self._members():
            is_pil = member._leaves_pil(is_pil)
        return is_pil

    def _add_to(self, chain: Chain) -> None:
        add_operations(chain, self.transforms)

    def __call__(self, *inputs: Any) -> Any:
        """As in MindSpore, even one result comes in a tuple if Pillow had a part in it."""
        values, has_pil = inputs, is_pil(inputs[0])
        for member in self._members():
            values = as_tuple(member(*values))
            has_pil |= is_pil(values[0])
        return values if has_pil or len(values) > 1 else values[0]


class _ByChance(Operation):
    """It runs in C if all its members do."""

    transforms: Sequence[Callable[..., Any]]

    def __post_init__(self) -> None:
        if self._is_plain():
            super().__post_init__()

    def _is_plain(self) -> bool:
        return Compose(self.transforms)._is_plain()

    def _leaves_pil(self, is_pil: bool) -> bool:
        return is_pil and all(Compose([member])._leaves_pil(True) for member in self.transforms)

    def _draw(self) -> Sequence[Callable[..., Any]]:
        raise NotImplementedError

    def _add_to(self, chain: Chain) -> None:
        if self._is_plain():
            super()._add_to(chain)
        else:
            chain.add(self.__call__)

    def __call__(self, *inputs: Any) -> Any:
        chosen = self._draw()
        values = as_tuple(Compose(chosen)(*inputs)) if chosen else inputs
        return values if len(values) > 1 else values[0]


class RandomApply(_ByChance, name="random_apply"):
    """Runs all of some transforms, with the chance `prob`, or none."""

    prob: float = 0.5

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(transforms=Compose(self.transforms)._steps(is_pil))]

    def _draw(self) -> Sequence[Callable[..., Any]]:
        return self.transforms if config._settings.chance.random() < self.prob else []


class RandomChoice(_ByChance, name="random_choice"):
    """Runs one of some transforms, each as likely."""

    def _steps(self, is_pil: bool) -> list[Step]:
        choices = [Compose([member])._steps(is_pil) for member in self.transforms]
        return [
            self._transform(transforms=[Transform("compose", {"transforms": steps}) for steps in choices])
        ]

    def _draw(self) -> Sequence[Callable[..., Any]]:
        return [config._settings.chance.choice(self.transforms)]
