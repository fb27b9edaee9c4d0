"""Checkpoints and MindIR, to and from the real MindSpore."""

import json

import mindspore as ms
import numpy as np
import pytest
from command import DATA, ROOT, failure, needs, run
from mindspore import nn, ops


@pytest.fixture(autouse=True, scope="module")
def graph_mode():
    ms.set_context(mode=ms.GRAPH_MODE)
    yield
    ms.set_context(mode=ms.PYNATIVE_MODE)


def conv(inputs, outputs, size, stride=1, bias=False):
    return nn.Conv2d(inputs, outputs, size, stride, "pad", size // 2, has_bias=bias)


def lenet():
    layers = [conv(1, 6, 5, bias=True), nn.MaxPool2d(2, 2), nn.ReLU()]
    layers += [
        nn.Conv2d(6, 16, 5, pad_mode="valid", has_bias=True),
        nn.MaxPool2d(2, 2),
        nn.ReLU(),
        nn.Flatten(),
    ]
    return nn.SequentialCell(
        *layers, nn.Dense(400, 120), nn.ReLU(), nn.Dense(120, 84), nn.ReLU(), nn.Dense(84, 10)
    )


class Block(nn.Cell):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv1, self.bn1 = conv(inputs, outputs, 3, outputs // inputs), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = conv(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        shortcut = [conv(inputs, outputs, 1, 2), nn.BatchNorm2d(outputs)]
        self.downsample = nn.SequentialCell(shortcut) if outputs > inputs else nn.Identity()

    def construct(self, x):
        return ops.relu(self.bn2(self.conv2(ops.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


class ResNet18(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = conv(3, 64, 7, 2), nn.BatchNorm2d(64)
        self.pool = nn.MaxPool2d(3, 2, "pad", 1)
        for index, width in enumerate([64, 128, 256, 512], 1):
            setattr(
                self,
                f"layer{index}",
                nn.SequentialCell(Block(max(width // 2, 64), width), Block(width, width)),
            )
        self.fc = nn.Dense(512, 1000)

    def construct(self, x):
        x = self.pool(ops.relu(self.bn1(self.conv1(x))))
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


class Assorted(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(
            nn.Conv2d(3, 4, 3, stride=2, has_bias=True),
            nn.MaxPool2d(3, 2, "same"),
            nn.Conv2d(4, 4, 3, pad_mode="pad", padding=(1, 2, 0, 1), group=4),
            nn.AvgPool2d(2, 1),
            nn.AvgPool2d(2, 1, "same"),
            nn.Pad(((0, 0), (0, 0), (1, 2), (1, 0))),
            nn.Conv2dTranspose(4, 4, 3, stride=2),
            nn.PReLU(4),
        )
        self.pool = nn.SequentialCell(nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.head = nn.SequentialCell(
            nn.Dense(4, 6), nn.LayerNorm((6,)), nn.Dropout(p=0.5), nn.BatchNorm1d(6)
        )
        simple = nn.ReLU6, nn.Sigmoid, nn.Tanh, nn.GELU, nn.LeakyReLU, nn.HSwish, nn.HSigmoid, nn.SiLU, nn.ELU
        self.activations = nn.CellList([make() for make in (*simple, nn.Softmax, nn.LogSoftmax)])
        self.embedding = nn.Embedding(6, 3)

    def construct(self, x):
        x = self.body(x)
        larger = ops.interpolate(x, size=(20, 20), mode="nearest")
        y = self.head(self.pool(x) * 2 - larger.sum(axis=(2, 3)) / 300 + x.max(axis=2)[:, :, -1])
        left, right = ops.split(y, 3, 1)
        pair = ops.stack([left, right + self.embedding(y.argmax(-1))], 1)
        products = ops.matmul(pair, pair.transpose(0, 2, 1))[:, 0, 1:]
        return ops.cat([products] + [activation(y) for activation in self.activations], 1)


def randomised(net):
    rng = np.random.default_rng(0)
    for weight in net.get_parameters():
        fan_in = weight.size // weight.shape[0]
        values = (
            rng.normal(0, fan_in**-0.5, weight.shape)
            if weight.ndim > 1
            else rng.uniform(-0.5, 0.5, weight.shape)
        )
        weight.set_data(ms.Tensor(values + weight.name.endswith(("gamma", "variance")), ms.float32))
    return net.set_train(False)


def example(shape):
    return np.random.default_rng(1).normal(size=shape).astype(np.float32)


def ours(path, folder, x):
    np.save(folder / "x.npy", x)
    run("predict", path, "--input", folder / "x.npy", "--output", folder / "y.npy")
    return np.load(folder / "y.npy")


def theirs(path, *inputs):
    return nn.GraphCell(ms.load(str(path)))(*map(ms.Tensor, inputs)).asnumpy()


def assert_close(got, want):
    assert want.std() > 0.01
    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "make", "shape"), [("lenet", lenet, (2, 1, 28, 28)), ("resnet18", ResNet18, (2, 3, 64, 64))]
)
def test_both_formats_both_ways(tmp_path, name, make, shape):
    net, x, dims = randomised(make()), example(shape), ",".join(map(str, shape))
    want = net(ms.Tensor(x)).asnumpy()
    ms.save_checkpoint(
        net, str(tmp_path / "theirs.ckpt"), crc_check=True, append_dict={"note": "né", "epoch_num": 3}
    )
    ms.export(net, ms.Tensor(x), file_name=str(tmp_path / "theirs"), file_format="MINDIR")
    assert_close(ours(tmp_path / "theirs.mindir", tmp_path, x), want)

    flags = "--recipe", ROOT / f"models/{name}.json", "--shape", dims, "--fixed-shape", dims
    run("model", "convert", tmp_path / "theirs.ckpt", tmp_path / "ours.mindir", *flags)
    assert_close(ours(tmp_path / "ours.mindir", tmp_path, x), want)
    assert_close(theirs(tmp_path / "ours.mindir", x), want)

    run("model", "convert", tmp_path / "theirs.ckpt", tmp_path / "between.safetensors")
    run("model", "convert", tmp_path / "between.safetensors", tmp_path / "ours.ckpt")
    fresh, loaded = make().set_train(False), ms.load_checkpoint(str(tmp_path / "ours.ckpt"))
    assert ms.load_param_into_net(fresh, loaded)[0] == []
    assert loaded["note"] == "né"
    assert_close(fresh(ms.Tensor(x)).asnumpy(), want)


def test_assorted_operators(tmp_path):
    net, x = randomised(Assorted()), example((2, 3, 16, 16))
    ms.export(net, ms.Tensor(x), file_name=str(tmp_path / "a"), file_format="MINDIR")
    assert_close(ours(tmp_path / "a.mindir", tmp_path, x), net(ms.Tensor(x)).asnumpy())
    message = failure("model", "convert", tmp_path / "a.mindir", tmp_path / "b.mindir")
    assert all(op in message for op in ("ConvTranspose", "Resize", "ArgMax"))


class Writable(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(
            nn.MaxPool2d(3, 2, "same"), nn.Pad(((0, 0), (0, 0), (1, 2), (1, 0))), nn.AvgPool2d(2, 2)
        )
        self.norm = nn.BatchNorm1d(3)
        self.embedding = nn.Embedding(6, 3)
        self.activations = nn.CellList([nn.HSwish(), nn.HSigmoid(), nn.ELU(), nn.LogSoftmax(), nn.Tanh()])

    def construct(self, x, ids):
        x = self.body(x)
        y = self.norm(x.sum(axis=(2, 3)) / 30 - ops.ReduceMin()(x, (2, 3))) + self.embedding(ids)
        first, _, last = ops.split(y, 1, 1)
        chosen = ops.select(first > last, ops.exp(first), ops.sqrt(ops.abs(last)))
        return chosen, ops.cat([activation(y) for activation in self.activations], 1)[:, 1::2]


def test_several_inputs_and_outputs_come_back(tmp_path):
    net, inputs = (
        randomised(Writable()),
        (ms.Tensor(example((4, 3, 8, 8))), ms.Tensor([5, 0, 2, 2], ms.int32)),
    )
    ms.export(net, *inputs, file_name=str(tmp_path / "a"), file_format="MINDIR")
    run("model", "convert", tmp_path / "a.mindir", tmp_path / "b.mindir")
    for got, want in zip(
        nn.GraphCell(ms.load(str(tmp_path / "b.mindir")))(*inputs), net(*inputs), strict=True
    ):
        assert_close(got.asnumpy(), want.asnumpy())


class Branching(nn.Cell):
    def construct(self, x):
        if x.sum() > 0:
            return x + 1
        return x * 2


def test_a_branch_is_unsupported(tmp_path):
    ms.export(Branching(), ms.Tensor(example((2, 2))), file_name=str(tmp_path / "a"), file_format="MINDIR")
    assert "mindspore.Call" in run("model", "inspect", tmp_path / "a.mindir").stdout


def test_split_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(ms.train.serialization, "TOTAL_SAVE", 1)
    net, x = randomised(lenet()), example((2, 1, 28, 28))
    ms.export(net, ms.Tensor(x), file_name=str(tmp_path / "a"), file_format="MINDIR")
    assert (tmp_path / "a_variables/data_0").exists()
    assert_close(ours(tmp_path / "a_graph.mindir", tmp_path, x), net(ms.Tensor(x)).asnumpy())


def test_the_lenet_of_an_older_release(tmp_path):
    path, x = needs(DATA / "training-files/ori_net.mindir"), example((1, 1, 32, 32)) * 1000
    np.testing.assert_allclose(ours(path, tmp_path, x), theirs(path, x), rtol=1e-3, atol=1e-6)


def test_the_lstm_of_an_older_release(tmp_path):
    path = needs(DATA / "training-files/old_version_mindir_2.mindir")
    inputs = {"inputs": example((1, 9, 10)), "h": example((1, 1, 50)), "c": -example((1, 1, 50))}
    for name, array in inputs.items():
        np.save(tmp_path / f"{name}.npy", array)
    run(
        "predict",
        path,
        "--input",
        ",".join(str(tmp_path / f"{name}.npy") for name in inputs),
        "--output",
        tmp_path / "y.npy",
    )
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), theirs(path, *inputs.values()), atol=1e-6)


@pytest.mark.parametrize("name", ["vit", "mobilenet_v2", "cifar10"])
def test_other_recipes_run_there(tmp_path, name):
    from binding import hr

    path, x = ROOT / f"models/{name}.json", example((2, 3, 32, 32))
    net = hr.nn.Layers(json.loads(path.read_text())["layers"]).build(x).eval()
    hr.save_weights(tmp_path / "w.npz", net.state_dict())
    run(
        "model",
        "convert",
        tmp_path / "w.npz",
        tmp_path / "a.mindir",
        "--recipe",
        path,
        "--shape",
        "2,3,32,32",
        "--fixed-shape",
        "2,3,32,32",
    )
    want = net(x).numpy()
    np.testing.assert_allclose(theirs(tmp_path / "a.mindir", x), want, atol=1e-3 * np.abs(want).max())
