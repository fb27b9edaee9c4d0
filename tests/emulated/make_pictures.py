"""Writes JPEGs of the kinds that our own decoder takes into the folder given."""

import random
import sys
from pathlib import Path

from PIL import Image

# Name: mode, size, and Pillow's options. Quality 100 gives symbols that are too long for the lanes' tables.
PICTURES = {
    "444": ("RGB", (301, 203), {"subsampling": "4:4:4", "quality": 90}),
    "444_finest": ("RGB", (97, 75), {"subsampling": "4:4:4", "quality": 100}),
    "422_optimised": ("RGB", (130, 67), {"subsampling": "4:2:2", "quality": 60, "optimize": True}),
    "420": ("RGB", (333, 250), {"subsampling": "4:2:0", "quality": 75}),
    "420_restarts": ("RGB", (257, 129), {"subsampling": "4:2:0", "quality": 95, "restart_marker_blocks": 5}),
    "420_tiny": ("RGB", (7, 5), {"subsampling": "4:2:0"}),
    "grey": ("L", (290, 161), {"quality": 85}),
    "grey_restarts": ("L", (65, 90), {"quality": 30, "restart_marker_rows": 1}),
}


def noise(size: tuple[int, int], rng: random.Random) -> Image.Image:
    return Image.frombytes("RGB", size, rng.randbytes(3 * size[0] * size[1]))


def paint(size: tuple[int, int], rng: random.Random) -> Image.Image:
    """Smooth colours, with a band of noise across the middle."""
    picture = noise((9, 7), rng).resize(size, Image.Resampling.BICUBIC)
    picture.paste(noise((size[0], size[1] // 3), rng), (0, size[1] // 3))
    return picture


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, (mode, size, options) in PICTURES.items():
        path = folder / f"{name}.jpg"
        paint(size, random.Random(name)).convert(mode).save(path, **options)
        has_restarts = b"\xff\xd0" in path.read_bytes()
        assert has_restarts == name.endswith("restarts"), "this Pillow cannot write restart markers"


if __name__ == "__main__":
    main()
