"""Fresh Python environments with Headrace installed, and what each way of installing must be able to do."""

import json
import os
import subprocess
import sys

import numpy as np
from command import lines, pipeline
from samples import MEAN, STD, TRAINING_RECIPE, digest, photo_folder
from texts import sentence_piece_pipeline

PHOTO_RECIPE = f"""
import sys, zlib
import headrace as hr

steps = [hr.decode(), hr.random_resized_crop(224), hr.random_horizontal_flip()]
steps += [hr.normalize({MEAN}, {STD}), hr.hwc_to_chw()]
for batch in hr.load(sys.argv[1]).seed(1).shuffle().map("image", *steps).batch(4):
    print(f"{{zlib.crc32(batch['image']):08x}}")
"""


class Environment:
    def __init__(self, folder, requirement):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
        subprocess.run([*pip, "install", "--quiet", "--no-compile", requirement], check=True)
        (self.packages,) = folder.glob("lib/python*/site-packages")

    def run(self, program, *args, status=0, **variables):
        """Runs outside the checkout, with none of our variables."""
        result = subprocess.run(
            [self.folder / "bin" / program, *map(str, args)],
            capture_output=True,
            text=True,
            cwd=self.folder,
            env={"PATH": os.defpath, "HOME": str(self.folder), **variables},
            timeout=600,
        )
        assert result.returncode == status, result.stderr
        return result

    def lines(self, *args, **variables):
        return [json.loads(line) for line in self.run("headrace", *args, **variables).stdout.splitlines()]


def check_photo_recipe_and_conversion(environment, folder, prelude="", **variables):
    photos, records = photo_folder(folder / "photos"), folder / "photos.mindrecord"
    stages = {"op": "shuffle"}, TRAINING_RECIPE, {"op": "batch", "size": 4}
    batches = lines("cat", pipeline(folder / "recipe.json", photos, *stages, seed=1))
    assert [batch["image"]["shape"][0] for batch in batches] == [4, 4, 2]

    environment.run("headrace", "convert", photos, records, **variables)
    assert lines("cat", records) == lines("cat", photos)
    for source in photos, records:
        printed = environment.run("python", "-c", prelude + PHOTO_RECIPE, source, **variables).stdout
        assert printed.split() == [batch["image"]["crc32"] for batch in batches]


def check_plugin(environment, folder, **variables):
    rows = environment.lines("cat", sentence_piece_pipeline(folder), **variables)
    assert rows == [{"text": digest(np.int32([1, 2]))}]
