"""`--device cuda` prints what `--device cpu` does, bit for bit."""

import subprocess

import numpy as np
import pytest
from annotated import write_rows
from command import BUILD, DATA, lines, needs, pipeline, run, transforms
from gpu_pipelines import (
    CROP,
    CUDA,
    JITTER,
    NORMALIZE,
    ROWS,
    SMALL_RECIPE,
    assert_decoded_like_cpu,
    assert_same_as_cpu,
    batch,
    cast,
    convert,
    erase,
    mix,
    picture_files,
    routes,
)
from loader_gpu import ENVIRONMENT, IS_REAL, needs_gpu
from samples import EVALUATION_RECIPE, TRAINING_RECIPE, encode, scene, write_files

pytestmark = needs_gpu

CHAINS = {
    "bytes": CROP,
    "float32": [*CROP, NORMALIZE, "hwc_to_chw"],
    "float16": [*CROP, {"op": "to_tensor", "output_type": "float16"}],
    "bfloat16 with channels last": [*CROP, NORMALIZE, cast("bfloat16")],
    "evaluation": [{"op": "resize", "size": 24}, {"op": "center_crop", "size": 20}, NORMALIZE],
    "no resize": [{"op": "random_crop", "size": 31}, "random_vertical_flip", "hwc_to_chw"],
    "jitter": [*CROP, JITTER, NORMALIZE, "hwc_to_chw"],
    "jitter without contrast": [*CROP, {**JITTER, "contrast": 0}],
    "erased floats": [*CROP, NORMALIZE, "hwc_to_chw", erase(value=[0.1, -2, 3]), cast("float16")],
    "erased bytes": [*CROP, erase(is_hwc=True, value=[9, 200, 30]), NORMALIZE],
    "normal noise": [*CROP, JITTER, NORMALIZE, "hwc_to_chw", erase(noise=True), cast("bfloat16")],
    "noise of bytes": [*CROP, erase(is_hwc=True, noise=True), "hwc_to_chw"],
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_is_decoded_on_the_gpu(records, tmp_path, name):
    stages = [{"op": "shuffle"}, transforms("decode", *CHAINS[name]), batch(5)]
    printed = assert_decoded_like_cpu(pipeline(tmp_path / "p.json", records, *stages), "--epochs", 2)
    assert len(printed.stdout.splitlines()) == 6


MIXES = {
    "mix_up": [SMALL_RECIPE, batch(6), mix("mix_up_batch")],
    "mix_up of bytes, by whole batches": [
        transforms("decode", *CROP),
        batch(6),
        mix("mix_up_batch", group=0),
    ],
    "cut_mix or mix_up, padded": [
        SMALL_RECIPE,
        batch(8, pad=True),
        mix("cut_mix_batch", image_batch_format="nchw", group=4, prob=0.5, mix_up_alpha=0.8),
    ],
    "one after another": [
        transforms("decode", *CROP),
        batch(6),
        mix("cut_mix_batch", image_batch_format="nhwc", group=3),
        mix("mix_up_batch"),
    ],
}


@pytest.mark.parametrize("name", MIXES)
def test_batches_are_mixed_on_the_gpu(records, tmp_path, name):
    assert_decoded_like_cpu(pipeline(tmp_path / "p.json", records, *MIXES[name]), "--epochs", 2)


@pytest.mark.parametrize(
    ("steps", "obstacle"),
    [
        (["decode", *CROP, "rand_augment"], "the GPU cannot do rand_augment there"),
        (
            ["decode", *CROP, "to_tensor", erase(), {**NORMALIZE, "is_hwc": False}],
            "the GPU cannot do normalize there",
        ),
        ([{"op": "decode", "reduced_idct": True}, *CROP], "the GPU has no reduced IDCT"),
        ([{"op": "decode", "mode": "gray"}, *CROP], "it is not a fused decode to RGB"),
    ],
)
def test_any_other_chain_is_uploaded_and_explain_says_why(records, tmp_path, steps, obstacle):
    path = pipeline(tmp_path / "p.json", records, transforms(*steps), batch(5, pad=True))
    assert_same_as_cpu(path)
    assert routes(path) == {
        "image": {"route": "uploaded", "obstacle": obstacle},
        "label": {"route": "uploaded"},
        "file_name": {"route": "host"},
        "_valid": {"route": "host"},
    }


def test_explain_says_in_words_where_each_column_is_made(records, tmp_path):
    path = pipeline(tmp_path / "p.json", records, SMALL_RECIPE, batch(ROWS))
    route = routes(path)["image"]
    assert route["by_gpu"] > route["by_cpu"] > 0
    text = run("explain", path, "--seconds", 0.01, *CUDA, env=ENVIRONMENT).stdout
    for words in "made on the GPU: ", "made on the CPU and uploaded", "stays on the host":
        assert words in text


@pytest.mark.parametrize(
    "stages",
    [
        [SMALL_RECIPE],
        [transforms("decode")],
        [transforms("decode"), {"op": "padded_batch", "size": 4}],
        [{"op": "filter", "column": "label", "value": 1}, SMALL_RECIPE, batch(3)],
        [transforms("decode", {"op": "random_crop", "size": 30, "padding": 4}), batch(4)],
        [{"op": "cache"}, SMALL_RECIPE, batch(4)],
    ],
    ids=["unbatched", "ragged", "padded", "stream", "crop with padding", "cached"],
)
def test_other_shapes_of_pipeline(records, tmp_path, stages):
    assert assert_same_as_cpu(pipeline(tmp_path / "p.json", records, *stages)).stdout


def test_boxes_follow_one_of_two_columns_that_are_decoded_on_the_gpu(tmp_path):
    files = list(picture_files())
    boxes = np.float32([[5, 6, 20, 25], [0, 0, 30, 10]])
    rows = [{"boxes": boxes, "image": file, "other": files[-i]} for i, file in enumerate(files)]
    write_rows(tmp_path / "set.mindrecord", rows)
    followed = {**transforms("decode", *CROP, JITTER), "boxes": "boxes"}
    other = transforms("decode", *CROP, "to_tensor", column="other")
    path = pipeline(
        tmp_path / "p.json", tmp_path / "set.mindrecord", followed, other, {"op": "padded_batch", "size": 4}
    )
    assert_decoded_like_cpu(path)
    assert_same_as_cpu(path, "--shard", "1/2")
    assert routes(path)["other"]["route"] == "decoded"


def test_a_jpeg_without_an_entry_is_walked_and_then_decoded_on_the_gpu(folder, tmp_path):
    assert_decoded_like_cpu(pipeline(tmp_path / "p.json", folder, SMALL_RECIPE, batch(5)))


@pytest.mark.parametrize("shard", ["0/3", "2/3"])
def test_shards_with_an_empty_slice(records, tmp_path, shard):
    path = pipeline(tmp_path / "p.json", records, {"op": "shuffle"}, SMALL_RECIPE, batch(ROWS - 1))
    assert len(assert_same_as_cpu(path, "--shard", shard, "--threads", 3).stdout.splitlines()) == 2


def test_a_state_from_the_gpu_resumes_on_either_device(records, tmp_path):
    path = pipeline(tmp_path / "p.json", records, {"op": "shuffle"}, SMALL_RECIPE, batch(3))
    state = tmp_path / "state"
    first = run("cat", path, "--limit", 2, "--save-state", state, *CUDA, env=ENVIRONMENT).stdout
    rest = assert_same_as_cpu(path, "--resume", state, "--epochs", 2).stdout
    assert first + rest == run("cat", path, "--epochs", 2).stdout


def test_bench_counts_every_sample(records, tmp_path):
    path = pipeline(tmp_path / "p.json", records, SMALL_RECIPE, batch(4))
    (report,) = lines("bench", path, "--epochs", 3, "--json", *CUDA, env=ENVIRONMENT)
    assert report["samples"] == 3 * ROWS


@pytest.mark.parametrize("recipe", [TRAINING_RECIPE, EVALUATION_RECIPE], ids=["training", "evaluation"])
def test_real_photos(tmp_path, recipe):
    rows = [] if IS_REAL else [{"op": "take", "count": 6}]
    path = pipeline(tmp_path / "p.json", needs(DATA / "photos"), {"op": "shuffle"}, *rows)
    path = pipeline(path, convert(path, tmp_path), recipe, batch(64))
    assert_same_as_cpu(path, "--epochs", 8 if IS_REAL else 1)


def test_odd_jpegs(tmp_path):
    files = {f"all/{file.name}": file.read_bytes() for file in needs(DATA / "images-odd/jpeg").iterdir()}
    source = write_files(tmp_path / "odd", files)
    path = pipeline(tmp_path / "p.json", source, SMALL_RECIPE, batch(8), on_error="skip", max_bad_share=1)
    assert_same_as_cpu(path)


def test_large_pictures_take_several_passes(tmp_path):
    """Each has 48 MB of planes, and a pass has 128 MiB."""
    if not IS_REAL:
        pytest.skip("too slow for the simulator")
    jpeg = encode(np.tile(scene(400, 400), (10, 10, 1)), "JPEG", subsampling=0)
    source = write_files(tmp_path / "large", {f"all/{i}.jpg": jpeg for i in range(7)})
    stages = [transforms("decode", {"op": "resize", "size": [99, 99]}, NORMALIZE), batch(7)]
    assert_same_as_cpu(pipeline(tmp_path / "p.json", convert(source, tmp_path), *stages))


@pytest.mark.skipif(not IS_REAL, reason="compute-sanitizer needs a real GPU")
@pytest.mark.parametrize("tool", ["memcheck", "initcheck", "racecheck", "synccheck"])
@pytest.mark.parametrize("name", ["normal noise", "no resize"])
def test_compute_sanitizer_is_clean(records, tmp_path, tool, name):
    """Between them, the two pipelines launch every kernel and take both kinds of view."""
    mixing = [mix("mix_up_batch")] if name == "no resize" else []
    path = pipeline(tmp_path / "p.json", records, transforms("decode", *CHAINS[name]), batch(4), *mixing)
    command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "9", BUILD / "headrace", "cat", path]
    result = subprocess.run([*command, "--epochs", "3", *CUDA], capture_output=True, text=True)
    assert result.returncode == 0 and "SUMMARY: 0 " in result.stdout, result.stdout + result.stderr
