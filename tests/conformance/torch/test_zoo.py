"""Ten steps of the zoo's recipes beside PyTorch, from the same weights and on the same batches."""

import json
import sys

import numpy as np
import pytest
import torch
import torchvision
from command import ROOT, lines
from torch import nn
from training import read_checkpoint, write_checkpoint
from zoo import set_up

sys.path.insert(0, str(ROOT))
from bench.peers.torch_models import MODELS, optimizer_of, step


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
    limits = "--epochs", recipe["epochs"], "--limit", recipe["steps"]
    rows = lines("cat", folder / "pipeline.json", *limits, "--npy", folder / "npy")
    columns = ["label", recipe.get("input_column", "image"), *({"text_length"} & rows[0].keys())]
    for index, row in enumerate(rows):
        yield [
            torch.tensor(
                row[name] if isinstance(row[name], list) else np.load(folder / f"npy/{index}.{name}.npy")
            )
            for name in columns
        ]


def train_both(folder, name, model, steps, **changes):
    """PyTorch's losses, and a function of further flags that gives ours."""
    recipe, data = set_up(name, folder, side=64)
    recipe |= {"schedule": {"op": "constant"}, "epochs": steps, "steps": steps, **changes}
    recipe["layers"] = [
        {**layer, "rate": 0} if layer["op"] == "dropout" else layer for layer in recipe["layers"]
    ]
    (folder / "recipe.json").write_text(json.dumps(recipe))
    start = write_checkpoint(
        folder / "start", {key: value.numpy() for key, value in model.state_dict().items()}
    )

    def our_losses(*flags):
        flags += "--data", data, "--from", start, "--out", folder / "run", "--log-every", 1, "--json"
        return [line["loss"] for line in lines("train", folder / "recipe.json", *flags) if "step" in line]

    optimizer = optimizer_of(recipe, model)
    return [step(recipe, model, optimizer, *batch) for batch in batches_of(recipe, data, folder)], our_losses


# With its usual first weights ResNet-18 magnifies rounding: by step 4, PyTorch in float32 is more than
# 1e-3 from PyTorch in float64. So its blocks start at zero here, and the next test takes the usual weights.
STEADY_MODELS = {
    **MODELS,
    "resnet18": lambda: torchvision.models.resnet18(zero_init_residual=True),
    "sentiment_lstm": Sentiment,
}


@pytest.mark.parametrize("name", STEADY_MODELS)
def test_ten_steps(tmp_path, name):
    torch.manual_seed(0)
    changes = {"learning_rate": 0.002} if name == "resnet18" else {}
    expected, our_losses = train_both(tmp_path, name, STEADY_MODELS[name](), 10, **changes)
    losses = our_losses()
    assert len(losses) == 10
    assert expected[-1] < expected[0] - 0.02
    assert losses == pytest.approx(expected, abs=1e-3)
    assert our_losses("--without", "all") == pytest.approx(losses, abs=2e-4)


def test_one_step_moves_each_variable_of_resnet18_alike(tmp_path):
    torch.manual_seed(0)
    model = MODELS["resnet18"]()
    expected, our_losses = train_both(tmp_path, "resnet18", model, 1)
    assert our_losses() == pytest.approx(expected, abs=1e-5)
    start, ours = (read_checkpoint(tmp_path / name)[0] for name in ("start", "run/checkpoint.safetensors"))
    for name, theirs in model.state_dict().items():
        change = np.linalg.norm(theirs.numpy() - start[name])
        assert np.linalg.norm(ours[name] - theirs.numpy()) < 0.02 * change, name
