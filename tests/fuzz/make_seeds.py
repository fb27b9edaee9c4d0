"""Writes the fuzz targets' first inputs: python make_seeds.py BUILD_FOLDER."""

import io
import itertools
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import seeds_insight
import seeds_onnx
from PIL import Image


def jpegs():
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


def index_of(jpeg, command):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in/class").mkdir(parents=True)
        # Bytes after the end marker let a small picture afford an entry with several points a row.
        padded = jpeg.ljust(7000, b"\0")
        (folder / "in/class/0.jpg").write_bytes(padded)
        subprocess.run([command, "convert", folder / "in", folder / "out"], check=True, capture_output=True)
        return padded, (folder / "out.seek").read_bytes()


def main():
    build = Path(sys.argv[1])
    for number, jpeg in enumerate(jpegs()):
        padded, index = index_of(jpeg, build / "headrace")
        seeds = {"fuzz_jpeg": jpeg, "fuzz_seek_index": struct.pack("<I", len(padded)) + padded + index}
        for target, seed in seeds.items():
            (build / f"{target}.corpus").mkdir(exist_ok=True)
            (build / f"{target}.corpus/seed-{number}").write_bytes(seed)
    for target, module in ("fuzz_onnx", seeds_onnx), ("fuzz_insight", seeds_insight):
        (build / f"{target}.corpus").mkdir(exist_ok=True)
        for number, seed in enumerate(module.seeds()):
            (build / f"{target}.corpus/seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
