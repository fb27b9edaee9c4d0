"""`--device cuda` with damaged rows, and without what it needs."""

import ctypes.util
import shutil
import struct
import subprocess

import pytest
from command import BUILD, pipeline, run, transforms
from gpu_pipelines import (
    CUDA,
    NORMALIZE,
    SMALL_RECIPE,
    assert_same_as_cpu,
    batch,
    mix,
)
from loader_gpu import ENVIRONMENT, needs_gpu, needs_simulator
from samples import TRAINING_RECIPE

pytestmark = needs_gpu


@pytest.fixture(scope="module")
def damaged(folder, records, tmp_path_factory):
    """Since the records were indexed, two pictures have got end markers all through their scans."""
    out = shutil.copytree(records.parent, tmp_path_factory.mktemp("damaged") / "set") / records.name
    contents = bytearray(out.read_bytes())
    for name in "0/03.jpg", "1/10.jpg":
        jpeg = (folder / name).read_bytes().rstrip(b"\0")
        start = contents.index(jpeg)
        for offset in range(jpeg.index(b"\xff\xda") + 20, len(jpeg) - 4, 50):
            contents[start + offset : start + offset + 2] = b"\xff\xd9"
    out.write_bytes(contents)
    return out


def test_a_damaged_row_fails_as_on_the_cpu(damaged, tmp_path):
    path = pipeline(tmp_path / "p.json", damaged, SMALL_RECIPE, batch(1), {"op": "take", "count": 5})
    printed = assert_same_as_cpu(path, "--threads", 1, status=1)
    assert len(printed.stdout.splitlines()) == 1
    assert 'set.mindrecord: row 1: column "image": decode: ' in printed.stderr


@pytest.mark.parametrize(
    ("on_error", "stages"),
    [
        ("skip", []),
        ("skip", [batch(1)]),
        ("skip", [batch(4), mix("mix_up_batch")]),
        ("skip", [batch(4, pad=True), mix("mix_up_batch", group=4)]),
        ("replace", [batch(4)]),
    ],
)
def test_a_damaged_row_is_skipped_or_replaced_as_on_the_cpu(damaged, tmp_path, on_error, stages):
    path = pipeline(tmp_path / "p.json", damaged, SMALL_RECIPE, *stages, on_error=on_error, max_bad_share=1)
    assert assert_same_as_cpu(path, "--threads", 1).stderr.count("decode: ") == 2


def test_an_index_with_forged_checksums_ends_the_run_at_its_row(records, tmp_path):
    xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash") or pytest.skip("there is no libxxhash")).XXH3_64bits
    xxh3.restype, xxh3.argtypes = ctypes.c_uint32, (ctypes.c_char_p, ctypes.c_size_t)
    copy = shutil.copytree(records.parent, tmp_path / "set") / records.name
    index = bytearray(copy.with_suffix(".mindrecord.seek").read_bytes())
    start, end = struct.unpack_from("<2Q", index, 24 + 8 * 3)
    index[start + 48] ^= 1  # the second point of the first row moves by one bit
    struct.pack_into("<I", index, start, xxh3(bytes(index[start + 4 : end]), end - start - 4))
    copy.with_suffix(".mindrecord.seek").write_bytes(index)
    whole = transforms("decode", {"op": "resize", "size": [8, 8]}, NORMALIZE)
    result = run(
        "cat", pipeline(tmp_path / "p.json", copy, whole, batch(2)), *CUDA, status=1, env=ENVIRONMENT
    )
    assert len(result.stdout.splitlines()) == 1
    assert 'row 3: column "image": decode: the seek index does not fit the picture' in result.stderr


@needs_simulator
@pytest.mark.parametrize(
    ("gpu", "words"),
    [
        ("no_driver", 'the device "cuda" is not available: no NVIDIA driver is installed'),
        ("none", 'the device "cuda" is not available: the NVIDIA driver finds no GPU'),
        ("1", "too little GPU memory for the batch queue: it needs 2.3 MiB"),
    ],
)
def test_a_missing_part_is_named(records, tmp_path, gpu, words):
    path = pipeline(tmp_path / "p.json", records, TRAINING_RECIPE, batch(4))
    result = run("cat", path, *CUDA, status=1, env={**ENVIRONMENT, "HEADRACE_SIMULATED_GPU": gpu})
    assert words in result.stderr and not result.stdout


@needs_simulator
def test_a_missing_plugin_is_named(records, tmp_path):
    lone = shutil.copy(BUILD / "headrace", tmp_path)
    result = subprocess.run([lone, "cat", records, *CUDA], capture_output=True, text=True)
    assert result.returncode == 1 and "this build has no CUDA plug-in" in result.stderr


def test_a_command_that_gives_no_batches_refuses_the_gpu(records):
    assert 'cannot use the device "cuda"' in run("verify", records, *CUDA, status=1, env=ENVIRONMENT).stderr
