"""Batches on the simulated GPU."""

import gc

import numpy as np
import pytest
from binding import hr
from loader_gpu import SIMULATOR, needs_gpu, needs_simulator
from samples import photo_folder
from simulated_consumer import Stream, runtime

pytestmark = [needs_gpu, needs_simulator]


@pytest.fixture(autouse=True)
def choose_simulator(monkeypatch):
    """A process keeps the plug-in that it loads first."""
    monkeypatch.setenv("HEADRACE_PLUGINS", str(SIMULATOR))


@pytest.fixture
def batches(tmp_path):
    steps = [hr.decode(), hr.random_resized_crop(16), hr.normalize(mean=100, std=50)]
    return hr.image_folder(photo_folder(tmp_path)).shuffle().repeat(4).map("image", *steps).batch(2)


def test_memory_is_reused_but_only_after_the_consumers_stream_has_read_it(batches):
    stream, addresses, got = Stream(), set(), []
    for batch in batches.prefetch(2).loader(device="cuda", threads=2):
        copies = {name: stream.queue_copy(batch[name]) for name in ("image", "label")}
        addresses.add(copies["image"][0])
        got.append(
            {"image": copies["image"][1], "label": copies["label"][1], "file_name": batch["file_name"]}
        )
    stream.finish()
    assert len(got) == 20
    for mine, wanted in zip(got, batches.loader(), strict=True):
        for name in wanted:
            np.testing.assert_array_equal(mine[name], wanted[name], strict=True)
    assert len(addresses) <= 6


def test_a_batch_outlives_its_loader_and_then_everything_is_freed(batches):
    gc.collect()
    before = runtime().simulated_cuda_allocations()
    with batches.loader(device="cuda") as loader:
        loader.seek(0, 3)
        image = next(iter(loader))["image"]
    unused_capsule = image.__dlpack__()
    stream = Stream()
    _, got = stream.queue_copy(image)
    del image, loader
    gc.collect()
    assert runtime().simulated_cuda_allocations() - before > len(stream.pinned)
    del unused_capsule
    assert runtime().simulated_cuda_allocations() - before == len(stream.pinned)
    np.testing.assert_array_equal(got, list(batches.loader())[3]["image"])


def test_every_type_of_number_keeps_its_name():
    integers = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
    names = ["bool", *integers, "float16", "float32", "float64"]
    stream = Stream()
    for name in names:
        (batch,) = hr.range(3).map("index", hr.type_cast(name)).batch(3).loader(device="cuda")
        _, got = stream.queue_copy(batch["index"])
        stream.finish()
        assert batch["index"].dtype == name and batch["index"].shape == (3,)
        np.testing.assert_array_equal(got, np.arange(3).astype(name), strict=True)


def test_nothing_is_copied_or_read_by_the_host_in_silence(batches):
    image = next(iter(batches.loader(device="cuda")))["image"]
    assert image.__dlpack_device__() == (2, 0)
    with pytest.raises(TypeError, match="NumPy cannot read a batch on the GPU"):
        np.asarray(image)
    for wish in {"copy": True}, {"dl_device": (1, 0)}:
        with pytest.raises(BufferError, match="only lent where it lies"):
            image.__dlpack__(**wish)


def test_a_function_of_batches_keeps_the_pictures_on_the_cpu(batches):
    doubled = batches.map("image", lambda image: 2 * image)
    loader, stream = doubled.loader(device="cuda", statistics=True), Stream()
    _, got = stream.queue_copy(next(iter(loader))["image"])
    stream.finish()
    np.testing.assert_array_equal(got, 2 * next(iter(batches.loader()))["image"])
    assert loader.statistics()["plan"]["columns"][0]["cuda"]["route"] == "uploaded"
