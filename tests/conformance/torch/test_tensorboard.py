"""The real TensorBoard reads what we record: its readers, and the plug-ins that serve its pages."""

import contextlib
import io
import json
import re
import subprocess
import sys
import time
import urllib.request

import numpy as np
import pytest
import torch
from binding import hr
from command import lines
from PIL import Image
from recordings import read
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.context import RequestContext
from tensorboard.plugins.base_plugin import TBContext
from tensorboard.plugins.distribution.distributions_plugin import DistributionsPlugin
from tensorboard.plugins.graph.graphs_plugin import GraphsPlugin
from tensorboard.util import tensor_util
from training import idx_folder, photo_folder, read_checkpoint, recipe


def accumulated(folder):
    return EventAccumulator(str(folder), size_guidance={"scalars": 0, "histograms": 0, "images": 0}).Reload()


def multiplexed(folder):
    multiplexer = plugin_event_multiplexer.EventMultiplexer().AddRun(str(folder), ".")
    multiplexer.Reload()
    return multiplexer


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tensorboard")
    flags = "--data", idx_folder(folder / "data"), "--out", folder / "out", "--json", "--log-every", 1
    return folder / "out", lines("train", recipe(folder / "net.json"), *flags)


def test_scalars_histograms_and_images(trained):
    out, printed = trained
    events = accumulated(out)
    losses = [(line["step"], np.float32(line["loss"])) for line in printed if "step" in line]
    assert [(event.step, event.value) for event in events.Scalars("train/loss")] == losses
    assert events.Scalars("eval/accuracy")[-1].value == np.float32(printed[-1]["accuracy"])
    for name, array in read_checkpoint(out / "checkpoint.safetensors")[0].items():
        histogram = events.Histograms(f"weights/{name}")[-1].histogram_value
        assert (histogram.min, histogram.max) == (array.min(), array.max())
        assert histogram.bucket == np.histogram(array.astype(float), 30)[0].tolist()
    sheet = events.Images("samples")[0]
    assert Image.open(io.BytesIO(sheet.encoded_image_string)).size == (sheet.width, sheet.height)


def test_the_graph_is_whole(trained):
    nodes = accumulated(trained[0]).Graph().node
    names = {node.name for node in nodes}
    assert len(names) == len(nodes)
    assert {name.partition(":")[0] for node in nodes for name in node.input} <= names
    (convolution,) = (node for node in nodes if node.op == "conv2d")
    assert convolution.name.startswith("0/")
    assert [dim.size for dim in convolution.attr["_output_shapes"].list.shape[0].dim] == [16, 4, 8, 8]


def test_the_plugins_serve_it(trained):
    out, _ = trained
    context = TBContext(data_provider=data_provider.MultiplexerDataProvider(multiplexed(out), str(out)))
    text, _ = GraphsPlugin(context).graph_impl(RequestContext(), ".", None, False, "")
    assert 'op: "conv2d"' in text
    curves, _ = DistributionsPlugin(context).distributions_impl(RequestContext(), "weights/0.weight", ".", "")
    weights = read_checkpoint(out / "checkpoint.safetensors")[0]["0.weight"]
    _, step, percentiles = curves[-1]
    assert (step, percentiles[0][1], percentiles[-1][1]) == pytest.approx((14, weights.min(), weights.max()))


def record_with_a_resume(folder, tag):
    for resume_after, steps in (None, range(1, 9)), (5, range(6, 8)):
        with hr.Summary(folder, resume_after=resume_after) as summary:
            for step in steps:
                summary.scalar(tag, -step if resume_after else step, step)


def test_a_resumed_run_shows_each_step_once(tmp_path):
    record_with_a_resume(tmp_path, "caf\udce9")
    want = [1, 2, 3, 4, 5, -6, -7]
    assert [event.value for event in accumulated(tmp_path).Scalars("caf\\xe9")] == want
    tensors = multiplexed(tmp_path).Tensors(".", "caf\\xe9")
    assert [tensor_util.make_ndarray(event.tensor_proto).item() for event in tensors] == want


@pytest.mark.parametrize(
    "dtype",
    [
        "bool",
        "int8",
        "uint8",
        "int16",
        "uint16",
        "int32",
        "uint32",
        "int64",
        "uint64",
        "float16",
        "float32",
        "float64",
    ],
)
def test_tensors(tmp_path, dtype):
    given = np.arange(6).reshape(3, 2).astype(dtype)
    with hr.Summary(tmp_path) as summary:
        summary.tensor("table", given, 1)
    got = tensor_util.make_ndarray(accumulated(tmp_path).Tensors("table")[0].tensor_proto)
    assert got.dtype == given.dtype and np.array_equal(got, given)


def test_a_pytorch_loop_gets_the_pipeline_s_pages(tmp_path):
    from headrace.torch import DataLoader

    photos = hr.image_folder(photo_folder(tmp_path / "photos", ["a", "b", "c"])).map("image", hr.decode())
    network, losses, names = torch.nn.Linear(8 * 8 * 3, 3), [], []
    with hr.Summary(out := tmp_path / "out") as summary:
        for step, batch in enumerate(summary.watch(DataLoader(photos, batch_size=4, shuffle=True)), 1):
            loss = torch.nn.functional.cross_entropy(
                network(batch["image"].flatten(1) / 255), batch["label"].long()
            )
            summary.scalar("train/loss", loss, step)
            summary.histogram("weight", network.weight.bfloat16(), step)
            losses.append(loss.item())
            names.append(batch["file_name"])
        summary.results({"loss": loss})
    assert [event.value for event in accumulated(out).Scalars("train/loss")] == losses
    assert accumulated(out).Histograms("weight")[0].histogram_value.num == network.weight.numel()
    assert read(out, "run")["results"] == {"loss": pytest.approx(losses[-1])}
    assert read(out, "pipeline")["statistics"]["samples"] == 12
    assert [line["values"]["file_name"] for line in read(out, "samples")["batches"][0]["lines"]] == names[1]


def test_the_program_itself_serves_a_resumed_run(tmp_path):
    """It has a third reader, in Rust."""
    record_with_a_resume(tmp_path, "loss")
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", tmp_path, "--host=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found[0] for line in server.stderr if (found := re.search(r"http://127\S+/", line))
            )
            opener, got = urllib.request.build_opener(urllib.request.ProxyHandler({})), []
            for _ in range(300):  # it loads in the background
                with contextlib.suppress(urllib.error.HTTPError):
                    got = json.load(opener.open(f"{address}data/plugin/scalars/scalars?run=.&tag=loss"))
                if got and got[-1][2] == -7:
                    break
                time.sleep(0.1)
        finally:
            server.terminate()
    assert [value for _, _, value in got] == [1, 2, 3, 4, 5, -6, -7]
