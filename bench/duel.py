"""A case that sets one pipeline against one peer. Each is a file of bench/duels, listed in bench/cases.py."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Rival:
    """A program of bench/peers, and the environment of requirements/ that it runs in."""

    title: str
    module: str
    environment: str
    packages: tuple[str, ...] = ()
    note: str = ""  # how its work differs from ours


@dataclass(frozen=True)
class Duel:
    """On one core, Headrace must be at least `ratio` times as fast."""

    name: str
    title: str
    pipeline: Callable[[Path], dict[str, Any]]  # from the folder of data
    rival: Rival
    ratio: float
    write_data: Callable[[Path, Path], None] | None = None  # from the folder of photos, into an empty one
    needs_photos: bool = False
    data: str | None = None  # instead of `write_data`: a name that inputs.data_folder() knows
