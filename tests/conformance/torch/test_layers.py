"""Each layer beside PyTorch's: the names of its variables, its values, gradients and running statistics."""

import json

import numpy as np
import pytest
import torch
import torchvision
from binding import hr
from command import ROOT
from layer_cases import CASES, LENGTHS, floats, module_of, results_of
from torch import nn
from torch.nn.utils import rnn
from torchvision.models.mobilenetv2 import InvertedResidual
from torchvision.models.resnet import BasicBlock

STEPS = torch.tensor(LENGTHS["lengths"])
IS_PADDING = torch.arange(5) >= STEPS[:, None]
CAUSAL = nn.Transformer.generate_square_subsequent_mask(5)


def packed(lstm, x):
    return lstm(rnn.pack_padded_sequence(x, STEPS, batch_first=True, enforce_sorted=False))


def stack():
    return nn.LSTM(8, 4, 2, batch_first=True, bidirectional=True)


def block(heads, hidden, **keys):
    return nn.TransformerEncoderLayer(8, heads, hidden, dropout=0, batch_first=True, **keys)


def holding(**members):
    holder = nn.Module()
    for name, member in members.items():
        setattr(holder, name, member)
    return holder


def patches(m, x):
    return torch.cat([m.class_token.expand(len(x), -1, -1), m.conv_proj(x).flatten(2).mT], 1)


def image_gradients(_, x):
    return torch.cat([x.diff(dim=2, append=x[:, :, -1:]), x.diff(dim=3, append=x[..., -1:])], 1)


NOTHING = nn.Identity()

# A module, or a module and how to call it.
TWINS = {
    "relu": nn.ReLU(),
    "relu6": nn.ReLU6(),
    "leaky_relu": nn.LeakyReLU(),
    "elu": nn.ELU(),
    "gelu": nn.GELU(),
    "silu": nn.SiLU(),
    "softplus": nn.Softplus(),
    "hswish": nn.Hardswish(),
    "hsigmoid": nn.Hardsigmoid(),
    "sigmoid": nn.Sigmoid(),
    "tanh": nn.Tanh(),
    "softmax": nn.Softmax(-1),
    "log_softmax": nn.LogSoftmax(-1),
    "prelu": nn.PReLU(4),
    "repeat": nn.Sequential(*(nn.Sequential(nn.Linear(inputs, 4), nn.Tanh()) for inputs in (6, 4))),
    "residual": (
        holding(**{"0": nn.Linear(6, 4)}, shortcut=nn.Sequential(nn.Linear(6, 4))),
        lambda m, x: getattr(m, "0")(x).tanh() + m.shortcut(x),
    ),
    "dense": nn.Linear(8, 3),
    "flatten": nn.Flatten(),
    "embedding": nn.Embedding(7, 4),
    "batch_norm": nn.BatchNorm2d(4, momentum=0.3),
    "batch_norm_1d": nn.BatchNorm1d(6),
    "group_norm": nn.GroupNorm(2, 4),
    "layer_norm": nn.LayerNorm([5, 8]),
    "norm": (NOTHING, lambda _, x: x.norm(dim=1)),
    "clip_by_norm": (NOTHING, lambda _, x: x.renorm(2, 0, 2)),
    "conv2d": nn.Conv2d(4, 6, (3, 2), stride=2, padding=1, dilation=2, groups=2),
    "conv2d_transpose": nn.ConvTranspose2d(4, 6, 3, stride=2, padding=1, output_padding=1, groups=2),
    "max_pool2d": nn.MaxPool2d(2),
    "avg_pool2d": nn.AvgPool2d(3, 2, 1),
    "global_max_pool2d": nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Flatten()),
    "global_avg_pool2d": nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
    "resnet_stage": nn.Sequential(BasicBlock(4, 4), BasicBlock(4, 4)),
    "inverted_residual": InvertedResidual(4, 4, 1, 2),
    "patches": (
        holding(conv_proj=nn.Conv2d(4, 6, 4, 4), class_token=nn.Parameter(torch.zeros(1, 1, 6))),
        patches,
    ),
    "image_gradients": (NOTHING, image_gradients),
    "lstm": (nn.LSTM(8, 4, batch_first=True), lambda m, x: m(x)[0]),
    "lstm_stack": (stack(), lambda m, x: rnn.pad_packed_sequence(packed(m, x)[0], batch_first=True)[0]),
    "lstm_last": (stack(), lambda m, x: torch.cat(list(packed(m, x)[1][0][-2:]), 1)),
    "position_embedding": (nn.Embedding(7, 8), lambda m, x: x + m.weight[:5]),
    "attention": (nn.MultiheadAttention(8, 2, batch_first=True), lambda m, x: m(x, x, x, IS_PADDING)[0]),
    "transformer_block": (block(2, 32, activation="gelu", norm_first=True), lambda m, x: m(x, CAUSAL)),
    "transformer_block_post": (block(4, 5), lambda m, x: m(x, src_key_padding_mask=IS_PADDING)),
    "time_step": (NOTHING, lambda _, x: x[:, -2]),
}


def copy_state(ours, theirs):
    theirs.load_state_dict({name: torch.tensor(value) for name, value in ours.state_dict().items()})


@pytest.mark.parametrize("name", TWINS)
def test_a_layer(name):
    theirs, call = TWINS[name] if isinstance(TWINS[name], tuple) else (TWINS[name], lambda m, x: m(x))
    _, x, columns = CASES[name]
    ours = module_of(hr, name)
    copy_state(ours, theirs)
    for is_training in True, False:
        results = results_of(hr, ours.train(is_training), x, columns)
        theirs.train(is_training).zero_grad()
        tensor = torch.tensor(x, requires_grad=x.dtype == np.float32)
        y = call(theirs, tensor)
        (y * torch.arange(y.numel()).cos().reshape(y.shape)).sum().backward()
        expected = {"y": y.detach(), **{key: weight.grad for key, weight in theirs.named_parameters()}}
        expected |= {"x": tensor.grad} if tensor.requires_grad else {}
        assert results.keys() == {"loss", *expected}
        for key, value in expected.items():
            np.testing.assert_allclose(results[key], value, atol=2e-4, rtol=1e-4, err_msg=key)
        for key, value in theirs.state_dict().items():
            np.testing.assert_allclose(ours.state_dict()[key], value, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("name", ["resnet18", "resnet50", "mobilenet_v2"])
def test_torchvision_weights_give_torchvision_outputs(name):
    torch.manual_seed(0)
    theirs, x = torchvision.models.get_model(name), floats(4, 3, 64, 64)
    for module in theirs.modules():
        module.momentum = 1.0  # with the first statistics, MobileNet's outputs would be all but zero
    with torch.no_grad():
        theirs(torch.tensor(x))
        expected = theirs.eval()(torch.tensor(x)).numpy()
    ours = hr.nn.Layers(json.loads((ROOT / "models" / f"{name}.json").read_text())["layers"]).build(x).eval()
    ours.load_state_dict(theirs.state_dict())
    assert expected.std() > 0.05
    np.testing.assert_allclose(hr.jit(ours)(x), expected, atol=2e-3)
