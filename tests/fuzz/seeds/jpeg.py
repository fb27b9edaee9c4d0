"""Small JPEGs of each sampling, with and without restarts."""

import io
import itertools

import numpy as np
from PIL import Image


def seeds():
    rng = np.random.default_rng(0)
    kinds = itertools.product(["L", "4:4:4", "4:2:2", "4:2:0"], [0, 3], [40, 100])
    for number, (kind, restart, quality) in enumerate(kinds):
        coarse = Image.fromarray(rng.integers(0, 256, (12, 20, 3), np.uint8))
        picture = coarse.resize((70 + number, 26 + number)).convert("L" if kind == "L" else "RGB")
        exif = Image.Exif()
        exif[0x0112] = 1 + number % 8
        options = {} if kind == "L" else {"subsampling": kind}
        file = io.BytesIO()
        picture.save(
            file,
            "JPEG",
            quality=quality,
            optimize=number % 3 == 0,
            restart_marker_blocks=restart,
            exif=exif,
            **options,
        )
        yield file.getvalue()
