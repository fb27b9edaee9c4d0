"""Weights of timm and torchvision in the zoo's recipes."""

import json

import numpy as np
import pytest
import timm
import torch
import torchvision
from binding import hr
from command import DATA, ROOT, needs
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file, save_file
from torchvision import transforms

pytestmark = pytest.mark.filterwarnings("ignore:.*its names are taken")


def recipe_of(name):
    return json.loads((ROOT / f"models/{name}.json").read_text())


def loaded(layers, path, x):
    net = hr.nn.Layers(layers).build(x.numpy()).eval()
    net.load_weights(path)
    return hr.jit(net)


def public(name, x):
    path = hf_hub_download(f"timm/{name}.a1_in1k", "model.safetensors")
    theirs = timm.create_model(name).eval().requires_grad_(False)
    theirs.load_state_dict(load_file(path))
    return loaded(recipe_of(name)["layers"], path, x), theirs


@pytest.mark.parametrize("name", ["resnet18", "resnet50"])
def test_logits(name):
    x = torch.randn(2, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    ours, theirs = public(name, x)
    np.testing.assert_allclose(ours(x.numpy()).numpy(), theirs(x), rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", ["resnet18", "resnet50"])
def test_top_classes_of_photos(name):
    photos = needs(DATA / "photos")
    ours, theirs = public(name, torch.zeros(1, 3, 224, 224))
    normalise = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    prepare = transforms.Compose(
        [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), normalise]
    )
    steps = recipe_of(name)["eval_pipeline"]["stages"][0]["transforms"]
    agreements = []
    for batch in (
        hr.image_folder(photos)
        .map("image", *(getattr(hr, step.pop("op"))(**step) for step in steps))
        .batch(20)
    ):
        x = torch.stack([prepare(Image.open(photos / file).convert("RGB")) for file in batch["file_name"]])
        agreements += list(ours(batch["image"]).numpy().argmax(1) == theirs(x).numpy().argmax(1))
    print(f"{name}: {sum(agreements)} of {len(agreements)} agree")
    assert np.mean(agreements) >= 0.99


VIT = {"patch_size": 4, "num_heads": 4, "num_classes": 10}
OTHERS = {
    "timm vit": lambda: timm.models.VisionTransformer(32, embed_dim=64, depth=4, mlp_ratio=2, **VIT),
    "torchvision vit": lambda: torchvision.models.VisionTransformer(
        32, num_layers=4, hidden_dim=64, mlp_dim=128, **VIT
    ),
    "timm mobilenet_v2": lambda: timm.create_model("mobilenetv2_100"),
    "torchvision mobilenet_v2": torchvision.models.mobilenet_v2,
}


@pytest.mark.parametrize("name", OTHERS)
@torch.no_grad()
def test_names(tmp_path, name):
    torch.manual_seed(0)
    theirs, x = OTHERS[name](), torch.randn(8, 3, 32, 32)
    for weight in theirs.parameters():
        weight += 0.05 * torch.randn_like(weight)
    for _ in range(5):
        theirs(x)  # for running statistics that differ
    save_file(theirs.state_dict(), tmp_path / "model.safetensors")
    layers = recipe_of(name.split()[1])["layers"]
    if "vit" in name:
        layers[2]["layers"][0]["epsilon"] = layers[4]["epsilon"] = 1e-6
    want = theirs.eval()(x)
    assert want.std() > 0.1
    np.testing.assert_allclose(loaded(layers, tmp_path, x)(x.numpy()).numpy(), want, rtol=0, atol=1e-4)
