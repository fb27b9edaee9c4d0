"""The dashboard reads what PyTorch's SummaryWriter writes."""

import io

import numpy as np
import pytest
import torch
from dashboard import Dashboard, names_in
from PIL import Image
from tensorboard.plugins.histogram.summary_v2 import histogram_pb
from torch.utils.tensorboard import SummaryWriter


def test_scalars_histograms_pictures_and_the_graph(tmp_path):
    weights = np.random.default_rng(0).normal(1, 2, 5000)
    picture = np.random.default_rng(1).integers(0, 256, (5, 7, 3), dtype=np.uint8)
    with SummaryWriter(tmp_path) as writer:
        for step in range(4):
            writer.add_scalar("old", step / 4, step)
            writer.add_scalar("new", step / 3, step, new_style=True, double_precision=True)
        writer.add_scalars("pair", {"a": 1, "b": 2}, 0)
        writer.add_histogram("weights", weights, 1)
        writer.file_writer.add_summary(histogram_pb("as_tensor", weights), 1)
        writer.add_image("picture", picture, 1, dataformats="HWC")
        writer.add_graph(torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.ReLU()), torch.zeros(2, 4))

    with Dashboard(tmp_path) as served:
        assert names_in(served.catch_up()) == [".", "pair_a", "pair_b"]
        assert served.values("old") == [(step, step / 4) for step in range(4)]
        assert served.values("new") == [(step, step / 3) for step in range(4)]
        (spread,) = served.json("histograms", run=".", name="weights")["steps"]
        assert [spread["mean"], spread["deviation"]] == pytest.approx([weights.mean(), weights.std()])
        assert spread["quantiles"][::4] == pytest.approx(np.quantile(weights, [0, 0.5, 1]), abs=0.02)
        (coarse,) = served.json("histograms", run=".", name="as_tensor")["steps"]
        assert coarse["quantiles"] == pytest.approx(spread["quantiles"], abs=0.05)
        place = served.json("pictures", run=".", name="picture")["steps"][0]["place"]
        body = served.ask("picture", run=".", name="picture", **{"from": place}).body
        assert np.array_equal(Image.open(io.BytesIO(body)), picture)
        (relu,) = [node for node in served.json("graph", run=".")["nodes"] if node["op"] == "aten::relu"]
        assert dict(relu["attributes"])["_output_shapes"] == [[2, 3]]
