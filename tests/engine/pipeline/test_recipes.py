"""The training and evaluation recipes, end to end."""

import numpy as np
import pytest
from command import DATA, needs, pipeline, run
from draws import flips, resized_crop_box, shuffled, transform_rng
from PIL import Image, ImageOps
from samples import EVALUATION_RECIPE, MEAN, STD, TRAINING_RECIPE, outputs, photo_folder

SHUFFLE, BATCH = {"op": "shuffle"}, {"op": "batch", "size": 4}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return photo_folder(tmp_path_factory.mktemp("photos"))


def training_by_pillow(files):
    for position, file in enumerate(shuffled(files, 1, 0)):
        picture = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
        picture = picture.crop(resized_crop_box(transform_rng(1, 0, position), *picture.size))
        picture = picture.resize((224, 224), Image.BILINEAR)
        yield ImageOps.mirror(picture) if flips(transform_rng(1, 0, position, ordinal=1)) else picture


def evaluation_by_pillow(files):
    for file in shuffled(files, 1, 0):
        picture = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
        width, height = (side * 256 // min(picture.size) for side in picture.size)
        x, y = (width - 224) // 2, (height - 224) // 2
        yield picture.resize((width, height), Image.BILINEAR).crop((x, y, x + 224, y + 224))


BOTH_RECIPES = pytest.mark.parametrize(
    "recipe, by_pillow",
    [(TRAINING_RECIPE, training_by_pillow), (EVALUATION_RECIPE, evaluation_by_pillow)],
    ids=["training", "evaluation"],
)


def mean_errors(source, files, recipe, by_pillow):
    """Of each picture, in levels of 255."""
    tensors = np.concatenate(outputs(source, SHUFFLE, recipe, BATCH, seed=1))
    assert tensors.dtype == np.float32
    pairs = zip(tensors, by_pillow(sorted(files)), strict=True)
    return np.array(
        [np.abs(got.transpose(1, 2, 0) * STD + MEAN - np.asarray(want)).mean() for got, want in pairs]
    )


@BOTH_RECIPES
def test_generated_photos_match_pillow(photos, recipe, by_pillow):
    assert mean_errors(photos, photos.glob("*/*"), recipe, by_pillow).max() < 1


@BOTH_RECIPES
def test_real_photos_match_pillow(tmp_path, recipe, by_pillow):
    folder = needs(DATA / "photos")
    run("convert", folder, tmp_path / "photos")
    errors = mean_errors(tmp_path / "photos", folder.glob("*/*"), recipe, by_pillow)
    print(f"mean error {errors.mean():.3f}, worst picture {errors.max():.3f}")
    assert errors.mean() <= 0.5
    assert errors.max() <= 2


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
