"""Adds what is new in the build to the lists in surface/. It never takes a promise out.

Usage: python tests/promises/update_surface.py
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from surface import PRESENT, entry, path_of

broken = [promise for name, present in PRESENT.items() for promise in entry.update(path_of(name), present())]
if broken:
    sys.exit("\n".join(["These promises are broken, so their lists were left as they are:", *broken]))
