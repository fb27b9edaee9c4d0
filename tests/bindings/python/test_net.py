"""Model files from Python. ONNX's reference evaluator runs what we export."""

import numpy as np
import onnx
import pytest
from binding import hr
from layer_cases import CASES, module_of
from onnx.reference import ReferenceEvaluator
from onnx_files import WEIGHT, linear, model_of, node, port, saved


def test_a_net_runs_alone_and_within_a_gradient(tmp_path):
    net = hr.Net(saved(linear(), tmp_path / "m.onnx"))
    assert net(np.float32([[1, 2]])).numpy().tolist() == [[0, 2, 5]]
    gradient = hr.grad(lambda x: net(x).sum())(hr.Tensor([[1.0, 2.0]]))
    assert gradient.numpy().tolist() == [WEIGHT[:, 1:].sum(1).tolist()]
    with pytest.raises(TypeError, match="takes 1 inputs, not 0"):
        net()


@pytest.mark.parametrize("aliased", [False, True])
def test_statistics_that_an_exporter_merged_with_weights_are_not_trained(tmp_path, aliased):
    nodes = [node("BatchNormalization", "x scale bias bias scale", "y", epsilon=0.0)]
    if aliased:
        nodes = [node("Identity", "bias", "mean"), node("Identity", "scale", "variance")]
        nodes += [node("BatchNormalization", "x scale bias mean variance", "y", epsilon=0.0)]
    weights = {"scale": np.float32([1, 1]), "bias": np.float32([0, 0])}
    path = saved(model_of(nodes, [port("x", [2, 2])], [port("y", [2, 2])], weights), tmp_path / "m.onnx")
    x = hr.Tensor([[1.0, 2.0], [3.0, 4.0]])
    layer = hr.nn.Imported(path).build(x)
    trained = layer.parameters()
    gradients = hr.grad(lambda: layer(x).sum(), None, variables=list(trained.values()))()
    got = {name: gradient.numpy().tolist() for name, gradient in zip(trained, gradients, strict=True)}
    assert got == {"scale": [4, 6], "bias": [2, 2]}


def test_a_module_is_exported_as_it_evaluates_with_its_names(tmp_path):
    module = hr.nn.Sequential(hr.nn.Dense(3), hr.nn.BatchNorm(), hr.nn.Dropout())
    hr.Net.trace(module, x=np.zeros((2, 4), "float32")).save(tmp_path / "m.onnx")
    assert module.training
    model = onnx.load(tmp_path / "m.onnx")
    assert {weight.name for weight in model.graph.initializer} == module.state_dict().keys() - {
        "1.num_batches_tracked"
    }
    x = np.random.default_rng(0).normal(size=(5, 4)).astype("float32")
    want = x @ module.state_dict()["0.weight"].T / np.sqrt(1 + 1e-5)
    np.testing.assert_allclose(ReferenceEvaluator(model).run(None, {"x": x})[0], want, atol=1e-6)


@pytest.mark.parametrize(
    ("function", "first_axis"),
    [
        (lambda x: x.reshape(len(x) * 2, 2)[1:], "batch"),
        (lambda x: x + hr.Tensor(np.arange(len(x))).astype("float32").reshape(-1, 1), "batch"),
        (lambda x: x / len(x), 8),
        (lambda x: x.reshape(4, 8), 8),
        (lambda x: x[: len(x) // 4], 8),
        (lambda x: x if len(x) > 10 else -x, 8),
    ],
)
def test_the_batch_is_free_only_if_every_batch_gives_the_same(function, first_axis, tmp_path):
    net = hr.Net.trace(function, x=np.zeros((8, 4), "float32"))
    assert net.describe()["inputs"][0]["shape"] == [first_axis, 4]
    net.save(tmp_path / "m.onnx")
    x = np.random.default_rng(0).normal(size=(8 if first_axis == 8 else 11, 4)).astype("float32")
    (got,) = ReferenceEvaluator(str(tmp_path / "m.onnx")).run(None, {"x": x})
    np.testing.assert_allclose(got, function(hr.Tensor(x)).numpy(), atol=1e-6)


def test_what_happens_only_to_a_batch_as_large_as_the_example_is_exported():
    x = np.arange(64, dtype="float32")
    assert hr.Net.trace(lambda x: x[:50], x=x)(x).numpy().tolist() == list(range(50))


@pytest.mark.parametrize("name", CASES)
def test_every_layer_is_exported(name, tmp_path):
    _, x, columns = CASES[name]
    module = module_of(hr, name).eval()
    want = module(x, **columns).numpy()
    net = hr.Net.trace(
        lambda x, *others: module(x, **dict(zip(columns, others, strict=True))), x=x, **columns
    )
    net.save(tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    np.testing.assert_allclose(
        hr.Net(tmp_path / "m.onnx")(x, *columns.values()).numpy(), want, rtol=1e-4, atol=1e-5
    )


def test_bools_are_ordered_as_integers(tmp_path):
    hr.Net.trace(lambda x: (x > 0) < (x > -1), x=np.zeros(3, "float32")).save(tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    assert hr.Net(tmp_path / "m.onnx")(np.float32([1, -0.5, -2])).numpy().tolist() == [False, True, False]


def test_all_that_cannot_be_exported_is_named():
    with pytest.raises(hr.UnsupportedError, match="cannot hold these operators: atan2, erfc"):
        hr.Net.trace(lambda x: hr.ops.erfc(hr.ops.atan2(x, x)), x=np.zeros(2, "float32"))
    with pytest.raises(hr.UnsupportedError, match="cannot hold"):
        hr.Net.trace(lambda x: hr.cond(x.sum() > 0, lambda: x, lambda: -x), x=np.zeros(2, "float32"))
    with pytest.raises(ZeroDivisionError):
        hr.Net.trace(lambda x: 1 // 0, x=np.zeros(2, "float32"))


def test_a_traced_function_may_give_a_variable_of_its_own():
    net = hr.Net.trace(lambda x: (-x, hr.Variable(np.full(100000, 3, np.float32))), x=np.float32([1]))
    assert set(net(np.float32([1]))[1].numpy().tolist()) == {3}


def test_an_old_batch_normalization_is_refused_only_if_it_says_that_it_trains(tmp_path):
    def normalised(**mode):
        nodes = [node("BatchNormalization", "x one one one four", "y", epsilon=0.0, **mode)]
        weights = {"one": np.float32([1]), "four": np.float32([4])}
        model = model_of(nodes, [port("x", [2, 1])], [port("y", [2, 1])], weights, opset=6)
        return hr.Net(saved(model, tmp_path / "m.onnx"))(np.float32([[3], [5]])).numpy().tolist()

    assert normalised() == normalised(is_test=1) == [[2], [3]]
    with pytest.raises(hr.Error, match="exported in training mode"):
        normalised(is_test=0)
