"""Our trainer beside PyTorch, on the same weights and the same Fashion-MNIST rows."""

import gzip
import json

import numpy as np
import pytest
import torch
from command import FASHION_MNIST, ROOT, lines, needs
from torch import nn
from training import read_checkpoint, write_checkpoint, write_split

LENET = ROOT / "models" / "lenet.json"


def lenet():
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )


def strided():
    return nn.Sequential(
        *(nn.Conv2d(1, 9, (3, 5), stride=(2, 1), padding=(0, 2), bias=False), nn.ReLU()),
        *(nn.Conv2d(9, 20, 3, stride=2, padding=1), nn.MaxPool2d(3, stride=2, padding=1)),
        *(nn.Flatten(), nn.Linear(560, 10, bias=False)),
    )


STRIDED_LAYERS = [
    {"op": "conv2d", "filters": 9, "size": [3, 5], "stride": [2, 1], "padding": [0, 2], "bias": False},
    {"op": "relu"},
    {"op": "conv2d", "filters": 20, "size": 3, "stride": 2, "padding": 1},
    {"op": "max_pool2d", "size": 3, "stride": 2, "padding": 1},
    {"op": "flatten"},
    {"op": "dense", "units": 10, "bias": False},
]


def held_out():
    def read(name, header):
        return np.frombuffer(
            gzip.decompress((needs(FASHION_MNIST) / name).read_bytes()), np.uint8, offset=header
        )

    return read("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28), read("t10k-labels-idx1-ubyte.gz", 8)


def as_tensors(images, labels):
    normalize = json.loads(LENET.read_text())["eval_pipeline"]["stages"][0]["transforms"][0]
    inputs = (torch.tensor(images).float()[:, None] - normalize["mean"][0]) / normalize["std"][0]
    return inputs, torch.tensor(labels).long()


@pytest.mark.parametrize(
    ("network", "changes"),
    [(lenet, {}), (strided, {"layers": STRIDED_LAYERS, "optimizer": {"op": "momentum", "momentum": 0.8}})],
)
def test_ten_steps_track_pytorch(tmp_path, network, changes):
    """An epoch is one batch here, so each line gives the loss of one step."""
    images, labels = (array[:50] for array in held_out())
    write_split(tmp_path / "data", "train", images, labels.tolist())
    recipe = {**json.loads(LENET.read_text()), "schedule": {"op": "cosine"}, "epochs": 10, **changes}
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    torch.manual_seed(0)
    model = network()
    start = write_checkpoint(
        tmp_path / "start", {name: value.numpy() for name, value in model.state_dict().items()}
    )
    reports = lines(
        "train",
        tmp_path / "recipe.json",
        "--data",
        tmp_path / "data",
        "--from",
        start,
        "--out",
        tmp_path,
        "--json",
    )

    settings = {key: value for key, value in recipe["optimizer"].items() if key != "op"}
    optimizer = torch.optim.SGD(model.parameters(), recipe["learning_rate"], **settings)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)
    inputs, targets = as_tensors(images, labels)
    losses = []
    for _ in range(10):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), targets)
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())

    assert losses[-1] < losses[0] - 0.01
    assert [report["loss"] for report in reports] == pytest.approx(losses, abs=2e-5)
    ours = read_checkpoint(tmp_path / "checkpoint.safetensors")[0]
    for name, theirs in model.state_dict().items():
        np.testing.assert_allclose(ours[name], theirs.numpy(), atol=2e-5, err_msg=name)


def test_pytorch_gets_our_accuracy_from_our_checkpoint(tmp_path):
    report = lines(
        "train", LENET, "--data", needs(FASHION_MNIST), "--out", tmp_path, "--epochs", 1, "--json"
    )[-1]
    model = lenet()
    arrays = read_checkpoint(tmp_path / "checkpoint.safetensors")[0]
    model.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    inputs, targets = as_tensors(*held_out())
    with torch.no_grad():
        logits = model(inputs)
    accuracy = (logits.argmax(1) == targets).double().mean().item()
    assert accuracy > 0.83
    # Rounding may tip a near tie, so two of the 10,000 rows may differ.
    assert report["accuracy"] == pytest.approx(accuracy, abs=2.5e-4)
    assert report["eval_loss"] == pytest.approx(nn.functional.cross_entropy(logits, targets).item(), abs=1e-5)
