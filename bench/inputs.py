"""The files that the contenders read. Each run makes those that it needs afresh, under build/bench/inputs."""

import gzip
import itertools
import math
import shutil
import subprocess
from functools import cache
from pathlib import Path

from PIL import Image, ImageOps

from bench.cases import DUELS
from bench.machine import HEADRACE, WORK, need_packages

INPUTS = WORK / "inputs"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")

LEAST_ROWS = 2000
MOSAIC_ROWS = 100  # each is some 4 MB in the records
MOSAIC_SIZE = (4000, 3000)
TILE_SIZE = (500, 375)  # ImageNet's commonest, so most photos keep their detail


def find_jpegs(folder: Path) -> list[Path]:
    candidates = sorted(folder.rglob("[!.]*"))
    return [path for path in candidates if path.suffix.lower() in (".jpg", ".jpeg") and path.is_file()]


def new_file(folder: Path, class_name: str, number: int) -> Path:
    (folder / class_name).mkdir(parents=True, exist_ok=True)
    return folder / class_name / f"{number}.jpg"


def repeat_by_links(folder: Path, least_rows: int) -> None:
    originals = find_jpegs(folder)
    for copy in range(1, math.ceil(least_rows / len(originals))):
        for original in originals:
            original.with_name(f"{original.stem}-{copy}.jpg").hardlink_to(original)


def write_photos(photos: Path, folder: Path) -> None:
    for number, photo in enumerate(find_jpegs(photos)):
        shutil.copyfile(photo, new_file(folder, photo.parent.name, number))
    repeat_by_links(folder, LEAST_ROWS)


def write_photos_420(photos: Path, folder: Path) -> None:
    for number, photo in enumerate(find_jpegs(photos)):
        with Image.open(photo) as image:
            path = new_file(folder, photo.parent.name, number)
            image.convert("RGB").save(path, quality=75, subsampling="4:2:0")
    repeat_by_links(folder, LEAST_ROWS)


def write_mosaic(photos: Path, folder: Path) -> None:
    mosaic = Image.new("RGB", MOSAIC_SIZE)
    tiles = itertools.cycle(find_jpegs(photos))
    for top in range(0, mosaic.height, TILE_SIZE[1]):
        for left in range(0, mosaic.width, TILE_SIZE[0]):
            with Image.open(next(tiles)) as image:
                mosaic.paste(ImageOps.fit(image.convert("RGB"), TILE_SIZE), (left, top))
    mosaic.save(new_file(folder, "mosaic", 0), quality=90, subsampling="4:2:0")
    repeat_by_links(folder, MOSAIC_ROWS)


def write_mnist(folder: Path) -> None:
    """Unpacked, because MindSpore does not read gzip."""
    need_packages("dataset-fashion-mnist")
    folder.mkdir(parents=True)
    for packed in FASHION_MNIST.glob("*.gz"):
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))


PHOTO_WRITERS = {"photos": write_photos, "photos-420": write_photos_420, "mosaic": write_mosaic}


@cache
def data_folder(name: str, photos: Path) -> Path:
    folder = INPUTS / name
    duel = next((duel for duel in DUELS if duel.name == name), None)
    if duel:
        folder.mkdir(parents=True)
        if duel.write_data:
            duel.write_data(photos, folder)
    elif name == "mnist":
        write_mnist(folder)
    else:
        PHOTO_WRITERS[name](photos, folder)
    return folder


@cache
def records_of(folder: Path) -> Path:
    records = INPUTS / f"{folder.name}-records" / "set.mindrecord"
    records.parent.mkdir()
    subprocess.run([HEADRACE, "convert", folder, records], check=True, capture_output=True, text=True)
    return records
