"""The limits past which input is refused."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from . import _native
from ._arguments import encode

if TYPE_CHECKING:
    from ._options import Limits


def set_limits(**limits: Unpack[Limits]) -> None:
    """Sets the limits of the whole process, which `headrace help limits` lists: `set_limits(pixels=10**9)`.

    Each that is not named goes back to its value in the variable HEADRACE_LIMITS, or else to its default.
    """
    _native.set_limits(encode(limits))
