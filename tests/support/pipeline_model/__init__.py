"""What a pipeline gives, as docs/stages.md and docs/resuming.md say it: one thread, every column of every
row, no looking ahead and no saved state. Saved states depend on every draw that is pinned here."""

from .build import build
from .data import Refused, Unmodelled
from .ranks import Model

__all__ = ["Model", "Refused", "Unmodelled", "build"]
