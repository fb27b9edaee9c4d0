"""The training and evaluation recipes, end to end."""

import numpy as np
import pytest
from command import pipeline, run
from draws import flips, resized_crop_box, shuffled, transform_rng
from PIL import Image, ImageOps
from samples import EVALUATION_RECIPE, MEAN, STD, TRAINING_RECIPE, outputs, photo_folder

SHUFFLE, BATCH = {"op": "shuffle"}, {"op": "batch", "size": 4}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return photo_folder(tmp_path_factory.mktemp("photos"))


def assert_close(batches, pictures):
    for got, want in zip(np.concatenate(batches), pictures, strict=True):
        assert got.dtype == np.float32
        assert np.abs(got.transpose(1, 2, 0) * STD + MEAN - np.asarray(want)).mean() < 1


def test_training_matches_pillow(photos):
    def sample(position, file):
        picture = Image.open(file)
        picture = picture.crop(resized_crop_box(transform_rng(1, 0, position), *picture.size))
        picture = picture.resize((224, 224), Image.BILINEAR)
        return ImageOps.mirror(picture) if flips(transform_rng(1, 0, position, ordinal=1)) else picture

    want = [sample(*pair) for pair in enumerate(shuffled(sorted(photos.glob("*/*")), 1, 0))]
    assert_close(outputs(photos, SHUFFLE, TRAINING_RECIPE, BATCH, seed=1), want)


def test_evaluation_matches_pillow(photos):
    def sample(picture):
        width, height = (side * 256 // min(picture.size) for side in picture.size)
        x, y = (width - 224) // 2, (height - 224) // 2
        return picture.resize((width, height), Image.BILINEAR).crop((x, y, x + 224, y + 224))

    want = [sample(Image.open(file)) for file in sorted(photos.glob("*/*"))]
    assert_close(outputs(photos, EVALUATION_RECIPE, BATCH), want)


@pytest.mark.parametrize("recipe", [TRAINING_RECIPE, EVALUATION_RECIPE], ids=["training", "evaluation"])
def test_the_bytes_do_not_depend_on_how_it_is_run(photos, tmp_path, recipe):
    def printed(*flags, prefetch=None, env=None):
        queue = [{"op": "prefetch", "size": prefetch}] if prefetch else []
        file = pipeline(tmp_path / "p.json", photos, SHUFFLE, recipe, BATCH, *queue)
        return run("cat", file, "--epochs", 2, *flags, env=env).stdout

    want = printed("--threads", 1)
    assert len(set(want.splitlines())) == 6
    assert printed("--threads", 2, "--no-seek-index", "--device", "cpu") == want
    assert printed("--threads", 7, prefetch=1) == want
    assert printed("--threads", 16, prefetch=50) == want
    assert printed(env={"HEADRACE_ISA": "scalar"}) == want
