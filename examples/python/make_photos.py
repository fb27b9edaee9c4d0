"""Draws a small data set of JPEGs for the tutorials: a folder for each of three shapes. Needs Pillow."""

import argparse
import random
from pathlib import Path

from PIL import Image, ImageDraw

WIDTH, HEIGHT = 640, 480
CORNERS = {"circle": 60, "square": 4, "triangle": 3}


def colour(rng: random.Random, least: int, most: int) -> tuple[int, int, int]:
    return rng.randint(least, most), rng.randint(least, most), rng.randint(least, most)


def draw(shape: str, grain: Image.Image, rng: random.Random) -> Image.Image:
    picture = Image.new("RGB", (WIDTH, HEIGHT), colour(rng, 0, 90))
    place = rng.randint(220, WIDTH - 220), rng.randint(180, HEIGHT - 180), rng.randint(100, 170)
    ImageDraw.Draw(picture).regular_polygon(place, CORNERS[shape], rng.randrange(360), colour(rng, 150, 255))
    return Image.blend(picture, grain, 0.15)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", type=int, default=40, help="pictures of each shape")
    args = parser.parse_args()

    rng = random.Random(0)
    # Without grain they would be much smaller than photos, and much cheaper to decode.
    grain = Image.frombytes("RGB", (WIDTH, HEIGHT), rng.randbytes(WIDTH * HEIGHT * 3))
    for shape in CORNERS:
        (args.folder / shape).mkdir(parents=True)
        for number in range(args.each):
            draw(shape, grain, rng).save(args.folder / shape / f"{number:03}.jpg", quality=90)


if __name__ == "__main__":
    main()
