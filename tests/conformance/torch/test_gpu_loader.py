"""Batches reach PyTorch on a real GPU, in order and without a copy. `./dev gpu-test` runs these."""

import pytest
import torch
from binding import hr
from headrace.torch import DataLoader
from loader_gpu import IS_REAL
from samples import MEAN, STD, photo_folder

pytestmark = pytest.mark.skipif(not IS_REAL, reason="they need a real GPU: ./dev gpu-test")

SLEEP_CYCLES = 20_000_000  # some ten milliseconds, in which the loader could make many batches


def photos(folder, dtype="float32"):
    steps = [hr.decode(), hr.random_resized_crop(64), hr.normalize(mean=MEAN, std=STD), hr.type_cast(dtype)]
    return hr.image_folder(photo_folder(folder)).repeat(20).map("image", *steps)


def assert_same(on_gpu, on_cpu):
    for mine, wanted in zip(on_gpu, on_cpu, strict=True):
        assert mine["image"].is_cuda and mine["label"].is_cuda
        torch.testing.assert_close(mine["image"].cpu(), wanted["image"], rtol=0, atol=0)
        torch.testing.assert_close(mine["label"].cpu(), wanted["label"], rtol=0, atol=0)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_the_data_loader_gives_the_cpus_tensors(tmp_path, dtype):
    rows = photos(tmp_path, dtype)
    on_gpu = DataLoader(rows, batch_size=16, shuffle=True, pin_memory=True, device="cuda")
    assert_same(on_gpu, DataLoader(rows, batch_size=16, shuffle=True))


def test_pytorch_allocates_nothing_for_a_batch(tmp_path):
    before = torch.cuda.memory_allocated()
    batch = next(iter(photos(tmp_path).batch(16).loader(arrays="torch", device="cuda")))
    assert batch["image"].is_cuda and torch.cuda.memory_allocated() <= before


@pytest.mark.parametrize("own_stream", [False, True])
def test_a_slow_stream_still_reads_a_batch_that_was_dropped(tmp_path, own_stream):
    batches = photos(tmp_path).batch(4).prefetch(2)
    copies, addresses = [], set()
    with torch.cuda.stream(torch.cuda.Stream() if own_stream else torch.cuda.default_stream()):
        for batch in batches.loader(arrays="torch", device="cuda"):
            torch.cuda._sleep(SLEEP_CYCLES)
            copies.append({name: batch[name].clone() for name in ("image", "label")})
            addresses.add(batch["image"].data_ptr())
    torch.cuda.synchronize()
    assert_same(copies, batches.loader(arrays="torch"))
    assert len(addresses) < len(copies) / 4


def test_the_workers_do_not_spoil_the_capture_of_a_graph(tmp_path):
    batches = photos(tmp_path).batch(4).prefetch(40)
    total = torch.zeros((), device="cuda")
    total += 0
    graph, epoch = torch.cuda.CUDAGraph(), iter(batches.loader(arrays="torch", device="cuda", threads=1))
    first = next(epoch)
    with torch.cuda.graph(graph):
        for _ in range(1000):
            total += 1
    graph.replay()
    assert total.item() == 1000
    assert_same([first, *epoch], batches.loader(arrays="torch"))
