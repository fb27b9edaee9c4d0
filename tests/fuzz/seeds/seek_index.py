"""Each JPEG's length, its bytes, and the index that convert gives it."""

import struct
import tempfile
from pathlib import Path

from command import run

from . import jpeg


def index_of(picture):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in/class").mkdir(parents=True)
        (folder / "in/class/0.jpg").write_bytes(picture)
        run("convert", folder / "in", folder / "out")
        return (folder / "out.seek").read_bytes()


def seeds():
    for picture in jpeg.seeds():
        # Bytes after the end marker let a small picture afford an entry with several points a row.
        padded = picture.ljust(7000, b"\0")
        yield struct.pack("<I", len(padded)) + padded + index_of(padded)
