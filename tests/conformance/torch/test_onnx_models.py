"""Whole models through ONNX: ours on ONNX Runtime, and PyTorch's here."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors.torch
import timm
import torch
import transformers
from binding import hr
from command import ROOT, lines, run
from layer_cases import CASES, module_of
from zoo import DATA_OF, set_up


def session_of(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def predicted(model, inputs, folder):
    for index, array in enumerate(inputs):
        np.save(folder / f"x{index}.npy", array)
    files = ",".join(str(folder / f"x{index}.npy") for index in range(len(inputs)))
    run("predict", model, "--input", files, "--output", folder / "y.npy")
    return np.load(folder / "y.npy")


def random_inputs(ports, rows):
    generator = np.random.default_rng(rows)
    for port in ports:
        shape = [{"batch": rows, "time": 9}.get(axis, axis) for axis in port["shape"]]
        if port["dtype"] == "float32":
            yield generator.normal(size=shape).astype("float32")
        else:  # ids, lengths or edges
            yield generator.integers(1, 10, shape).astype(port["dtype"])


@pytest.mark.parametrize("name", DATA_OF)
def test_onnx_runtime_runs_each_model_of_the_zoo(name, tmp_path):
    recipe, data = set_up(name, tmp_path, side=64)
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    run(
        "train",
        tmp_path / "recipe.json",
        "--data",
        data,
        "--out",
        tmp_path / "run",
        "--steps",
        2,
        "--no-record",
    )
    model = tmp_path / "model.onnx"
    run("model", "convert", tmp_path / "run", model)
    onnx.checker.check_model(model, full_check=True)
    ports = lines("model", "inspect", model, "--json")[0]["inputs"]
    assert all(port["shape"][0] == "batch" for port in ports) == (name != "gcn")
    for rows in 1, 4:
        inputs = list(random_inputs(ports, rows))
        (want,) = session_of(model).run(
            None, {port["name"]: x for port, x in zip(ports, inputs, strict=True)}
        )
        np.testing.assert_allclose(predicted(model, inputs, tmp_path), want, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_onnx_runtime_gives_what_each_layer_gives(name, tmp_path):
    _, x, columns = CASES[name]
    module = module_of(hr, name).eval()
    net = hr.Net.trace(
        lambda x, *others: module(x, **dict(zip(columns, others, strict=True))), x=x, **columns
    )
    net.save(tmp_path / "m.onnx")
    (got,) = session_of(tmp_path / "m.onnx").run(None, {"x": x, **columns})
    np.testing.assert_allclose(got, module(x, **columns).numpy(), rtol=1e-4, atol=1e-4)


def export(model, inputs, path, dynamo, axes):
    names = list(inputs)
    shapes = (
        {"dynamic_shapes": [dict.fromkeys(axes, torch.export.Dim.AUTO)] * len(names)}
        if dynamo
        else {"dynamic_axes": {name: dict(axes) for name in names}}
    )
    torch.onnx.export(model.eval(), tuple(inputs.values()), path, input_names=names, dynamo=dynamo, **shapes)
    return path


class Classifier(torch.nn.Module):
    def __init__(self, name):
        super().__init__()
        self.model = transformers.AutoModelForImageClassification.from_pretrained(name)

    def forward(self, pixels):
        return self.model(pixels).logits


class Sentiment(torch.nn.Module):
    def __init__(self, name):
        super().__init__()
        self.model = transformers.AutoModelForSequenceClassification.from_pretrained(name)

    def forward(self, ids, mask):
        return self.model(ids, mask).logits


@pytest.mark.parametrize("dynamo", [True, False])
def test_a_vision_transformer_from_pytorch(dynamo, tmp_path):
    model = Classifier("google/vit-base-patch16-224")
    pixels = torch.randn(3, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    path = export(model, {"pixels": pixels[:2]}, tmp_path / "vit.onnx", dynamo, {0: "batch"})
    with torch.no_grad():
        error = np.abs(predicted(path, [pixels.numpy()], tmp_path) - model(pixels).numpy()).max()
    print(f"largest error {error:.1e}")
    assert error < 1e-3


@pytest.mark.parametrize("dynamo", [True, False])
def test_distilbert_from_pytorch(dynamo, tmp_path):
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model, tokenizer = Sentiment(name), transformers.AutoTokenizer.from_pretrained(name)

    def encoded(*texts):
        batch = tokenizer(list(texts), padding=True, return_tensors="pt")
        return {"ids": batch["input_ids"], "mask": batch["attention_mask"]}

    path = export(
        model,
        encoded("It is dull.", "It is very good."),
        tmp_path / "bert.onnx",
        dynamo,
        {0: "batch", 1: "time"},
    )
    inputs = encoded("Fine.", "The water ran fast down the long channel to the wheel.", "I left early.")
    with torch.no_grad():
        error = np.abs(
            predicted(path, [x.numpy() for x in inputs.values()], tmp_path) - model(**inputs).numpy()
        ).max()
    print(f"largest error {error:.1e}")
    assert error < 1e-3


def test_an_imported_graph_has_the_gradients_of_pytorch(tmp_path):
    torch.manual_seed(0)
    model = timm.create_model("vit_tiny_patch16_224", img_size=32, depth=2, num_classes=4).eval()
    for parameter in model.parameters():  # or else the exporter merges those that are equal
        parameter.data += 0.02 * torch.randn_like(parameter)
    pixels = torch.randn(3, 3, 32, 32)
    torch.onnx.export(model, (pixels,), tmp_path / "vit.onnx", dynamo=False, do_constant_folding=False)
    model(pixels).square().sum().backward()
    layer = hr.nn.Imported(tmp_path / "vit.onnx").build(hr.Tensor(pixels.numpy()))
    weights = layer.parameters()
    gradients = hr.grad(lambda: (layer(pixels.numpy()) ** 2).sum(), None, variables=list(weights.values()))()
    assert weights.keys() == dict(model.named_parameters()).keys()
    for name, gradient in zip(weights, gradients, strict=True):
        np.testing.assert_allclose(
            gradient.numpy(), model.get_parameter(name).grad, rtol=1e-3, atol=1e-4, err_msg=name
        )


def dump_layers(model, x, path):
    """As docs/predicting.md has it."""
    seen = {}
    for name, module in model.named_modules():
        module.register_forward_hook(lambda _, __, y, name=name: seen.update({name: y.clone().contiguous()}))
    with torch.no_grad():
        model(x)
    safetensors.torch.save_file(seen, path)


def test_compare_finds_the_layer_that_differs_from_pytorch(tmp_path):
    torch.manual_seed(0)
    model = timm.create_model("resnet18", zero_init_last=False).eval()
    safetensors.torch.save_file(model.state_dict(), tmp_path / "weights.safetensors")
    x = torch.randn(2, 3, 64, 64)
    np.save(tmp_path / "x.npy", x.numpy())
    recipe = "--recipe", ROOT / "models/resnet18.json", "--shape", "1,3,64,64"
    run(
        "model",
        "dump",
        tmp_path / "weights.safetensors",
        tmp_path / "ours",
        *recipe,
        "--input",
        tmp_path / "x.npy",
    )
    dump_layers(model, x, tmp_path / "same")
    (report,) = lines("model", "compare", tmp_path / "same", tmp_path / "ours", "--json")
    assert {"conv1", "layer2.0.downsample.1", "layer3.1", "fc"} <= {
        layer["name"] for layer in report["layers"]
    }

    model.layer3[0].bn2.eps = 0.1
    dump_layers(model, x, tmp_path / "other")
    (report,) = lines("model", "compare", tmp_path / "ours", tmp_path / "other", "--json", status=1)
    assert report["first_diverging"]["name"] == "layer3.0.bn2"
