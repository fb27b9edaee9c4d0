"""The fuzz targets' inputs. As a program, writes each named target's to BUILD/fuzz_NAME.corpus."""

import importlib
import sys

from command import BUILD, ROOT

FOLDER = ROOT / "tests/fuzz"
TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in FOLDER.glob("fuzz_*.c"))


def joined(*files):
    """Several files as one input, which fuzz_next_part() takes apart."""
    return b"\n--8<--\n".join(files)


def seeds(target):
    if str(FOLDER) not in sys.path:
        sys.path.append(str(FOLDER))
    return importlib.import_module(f"seeds.{target}").seeds()


def write_inputs(target, folder):
    """The seeds, and the inputs that once found a fault. Returns their paths."""
    inputs = {f"seed-{number}": seed for number, seed in enumerate(seeds(target))}
    inputs |= {path.name: path.read_bytes() for path in (FOLDER / "regressions" / target).glob("*")}
    folder.mkdir(exist_ok=True)
    for name, content in inputs.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in inputs]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        write_inputs(name, BUILD / f"fuzz_{name}.corpus")
