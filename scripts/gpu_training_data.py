"""The data on which `./dev gpu-bench training` compares LeNet and the GPT, cut to fit the bundle."""

import gzip
import shutil
import struct
import sys
from pathlib import Path

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
TEXT = Path("text/tinyshakespeare.txt")
MOST_ROWS = 15_000


def write_first_rows(source: Path, out: Path) -> None:
    contents = gzip.decompress(source.read_bytes())
    (rows,) = struct.unpack_from(">I", contents, 4)
    start, kept = 4 + 4 * contents[3], min(rows, MOST_ROWS)
    end = start + (len(contents) - start) // rows * kept
    out.write_bytes(gzip.compress(contents[:4] + struct.pack(">I", kept) + contents[8:end], 6))


def copy_training_data(data: Path, out: Path) -> None:
    files = sorted(FASHION_MNIST.glob("*-ubyte.gz"))
    if not files or not (data / TEXT).exists():
        print(f"Without {FASHION_MNIST} and {data / TEXT}, gpu-bench cannot compare quality", file=sys.stderr)
        return
    for folder in FASHION_MNIST.name, TEXT.parent:
        (out / folder).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(data / TEXT, out / TEXT)
    for file in files:
        write_first_rows(file, out / FASHION_MNIST.name / file.name)
