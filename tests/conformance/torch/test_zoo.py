"""Ten steps of the zoo's recipes beside PyTorch, from the same weights and on the same batches."""

import json
import sys

import numpy as np
import pytest
import torch
from command import ROOT, lines
from torch import nn
from training import write_checkpoint
from zoo import set_up

sys.path.insert(0, str(ROOT))
from bench.peers.torch_models import MODELS, optimizer_of, step

STEPS = 10


class Sentiment(nn.Sequential):
    def __init__(self):
        lstm = nn.LSTM(32, 32, batch_first=True, bidirectional=True)
        super().__init__(nn.Embedding(16384, 32), nn.Identity(), lstm, nn.Identity(), nn.Linear(64, 2))

    def forward(self, ids, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(
            self[0](ids), lengths, batch_first=True, enforce_sorted=False
        )
        return self[4](torch.cat(list(self[2](packed)[1][0]), 1))


def batches_of(recipe, data, folder):
    source = recipe["pipeline"].get("source", {})
    source = {**source, "path": str(data / source.get("path", ""))}
    (folder / "pipeline.json").write_text(json.dumps({**recipe["pipeline"], "source": source}))
    rows = lines(
        "cat", folder / "pipeline.json", "--epochs", STEPS, "--limit", STEPS, "--npy", folder / "npy"
    )
    columns = ["label", recipe.get("input_column", "image"), *({"text_length"} & rows[0].keys())]
    for index, row in enumerate(rows):
        yield [
            torch.tensor(
                row[name] if isinstance(row[name], list) else np.load(folder / f"npy/{index}.{name}.npy")
            )
            for name in columns
        ]


@pytest.mark.parametrize("name", ["lenet", "resnet18", "sentiment_lstm", "gpt"])
def test_ten_steps(tmp_path, name):
    recipe, data = set_up(name, tmp_path, side=64)
    recipe |= {"schedule": {"op": "constant"}, "epochs": STEPS, "steps": STEPS}
    recipe["layers"] = [
        {**layer, "rate": 0} if layer["op"] == "dropout" else layer for layer in recipe["layers"]
    ]
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    torch.manual_seed(0)
    model = {**MODELS, "sentiment_lstm": Sentiment}[name]()
    start = write_checkpoint(
        tmp_path / "start", {key: value.numpy() for key, value in model.state_dict().items()}
    )

    def our_losses(*flags):
        flags += "--data", data, "--from", start, "--out", tmp_path / "run", "--log-every", 1, "--json"
        return [line["loss"] for line in lines("train", tmp_path / "recipe.json", *flags) if "step" in line]

    optimizer = optimizer_of(recipe, model)
    expected = [step(recipe, model, optimizer, *batch) for batch in batches_of(recipe, data, tmp_path)]
    losses = our_losses()
    assert len(losses) == STEPS
    assert expected[-1] < expected[0] - 0.02
    assert losses == pytest.approx(expected, abs=1e-3)
    assert our_losses("--without", "all") == pytest.approx(losses, abs=1e-4)
