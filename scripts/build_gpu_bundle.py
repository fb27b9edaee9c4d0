"""usage: build_gpu_bundle.py BUILD WHEEL OUT

Makes the folder OUT, with all that `./dev gpu-test --prebuilt` and `./dev gpu-bench --prebuilt` need beside
the checkout. It runs without Debian's libraries, a compiler or a network.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from gpu_training_data import copy_training_data

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("HEADRACE_TEST_DATA", ROOT.parent / "shared" / "data"))
PHOTO_BYTES = 12 << 20  # so that the bundle is easy to send


def copy_data(out: Path) -> None:
    photos = sorted(path for path in (DATA / "photos").glob("*/*") if path.is_file())
    if not photos:
        print(
            f"{DATA} has no photos: some tests will be skipped, and gpu-bench needs --photos", file=sys.stderr
        )
    step = sum(photo.stat().st_size for photo in photos) // PHOTO_BYTES + 1
    for file in *photos[::step], *(DATA / "images-odd/jpeg").glob("*"):
        copy = out / file.relative_to(DATA)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def build_bundle(build: Path, wheel: Path, out: Path) -> None:
    plugins = sorted(build.glob("libheadrace_cu*.so"))
    if not plugins:
        sys.exit(f"{build} has no CUDA plug-in; install nvcc, and configure with -DHEADRACE_CUDA=ON")
    shutil.rmtree(out, ignore_errors=True)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(out / "python")
    binaries = out / "python/headrace/_lib"
    for plugin in plugins:
        subprocess.run(["strip", "--strip-unneeded", "-o", binaries / plugin.name, plugin], check=True)
    (binaries / "headrace").chmod(0o755)
    (out / "headrace").symlink_to("python/headrace/_lib/headrace")
    shutil.copy(build / "CMakeCache.txt", out)  # the tests read how it was built
    copy_data(out / "data")
    copy_training_data(DATA, out / "data")
    size = sum(path.lstat().st_size for path in out.rglob("*"))
    print(f"{out}: {size / (1 << 20):.0f} MiB, with {', '.join(plugin.name for plugin in plugins)}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    build_bundle(*map(Path, sys.argv[1:]))
