"""Every layer, by way of headrace.nn. tests/conformance/torch/test_layers.py compares them with PyTorch."""

import numpy as np
import pytest
from binding import hr
from command import lines
from layer_cases import CASES, EDGES, PICTURES, SEQUENCES, TABLE, module_of, results_of

nn = hr.nn


def test_every_layer_has_a_case():
    layers = {entry["name"] for entry in lines("help", "--json")[0] if entry["kind"] == "layer"}
    assert layers - {"imported"} == {case.layer["op"] for case in CASES.values()}


@pytest.mark.parametrize("name", CASES)
def test_compiled_as_eager(name):
    _, x, columns = CASES[name]
    one, other = module_of(hr, name), module_of(hr, name)
    eager = results_of(hr, one, x, columns)
    compiled = hr.jit(lambda x, columns: results_of(hr, other, x, columns))(x, columns)
    for key, value in eager.items():
        np.testing.assert_allclose(compiled[key], value, atol=2e-4, rtol=1e-4, err_msg=key)
    for key, value in one.state_dict().items():
        np.testing.assert_allclose(other.state_dict()[key], value, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.x.dtype == np.float32])
def test_float16_keeps_float32_variables(name):
    _, x, columns = CASES[name]
    module = module_of(hr, name)
    half = x.astype(np.float16)
    assert module(half, **columns).dtype == "float16"
    results = results_of(hr, module, half, columns)
    np.testing.assert_allclose(results["y"], module(x, **columns), atol=0.03, rtol=0.01)
    assert all(results[key].dtype == "float32" for key in module.parameters())
    assert {array.dtype.name for array in module.state_dict().values()} <= {"float32", "int64"}


def test_batch_norm_follows_the_batches():
    layer = nn.BatchNorm(momentum=0.5, epsilon=0)
    np.testing.assert_allclose(layer(np.array([[1.0], [5.0]])), [[-1], [1]], rtol=1e-6)
    state = {name: value.item() for name, value in layer.state_dict().items()}
    assert state == {
        "weight": 1,
        "bias": 0,
        "running_mean": 1.5,
        "running_var": 4.5,
        "num_batches_tracked": 1,
    }
    assert layer.eval()(np.array([[4.5]])).item() == pytest.approx(3 / 4.5**0.5)


def test_graph_conv_is_the_normalised_adjacency():
    layer = module_of(hr, "graph_conv")
    adjacency = np.eye(len(TABLE))
    adjacency[EDGES["edges"][:, 1], EDGES["edges"][:, 0]] = 1
    scale = adjacency.sum(1) ** -0.5
    state = layer.state_dict()
    expected = (scale[:, None] * adjacency * scale) @ TABLE @ state["lin.weight"].T + state["bias"]
    np.testing.assert_allclose(layer(TABLE, **EDGES), expected, atol=1e-5)
    np.testing.assert_allclose(layer(TABLE[None], edges=EDGES["edges"][None]), expected[None], atol=1e-5)


@pytest.mark.parametrize("name", ["lstm_stack", "lstm_last", "attention", "transformer_block_post"])
def test_padding_is_not_read(name):
    _, x, columns = CASES[name]
    module = module_of(hr, name)
    alone = module(x[1:2, :2], lengths=np.array([2])).numpy()[0]
    np.testing.assert_allclose(module(x, **columns).numpy()[1, : len(alone)], alone, atol=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.LSTM(4, layers=2, dropout=0.5),
        lambda: nn.Attention(2, dropout=0.5),
        lambda: nn.TransformerBlock(2, dropout=0.5),
    ],
)
def test_inner_dropout_draws_only_in_training(make):
    layer = make()
    assert not np.allclose(layer(SEQUENCES), layer(SEQUENCES))
    np.testing.assert_array_equal(layer.eval()(SEQUENCES), layer(SEQUENCES))


@pytest.mark.parametrize(
    ("init", "deviation", "is_uniform"),
    [
        *((f"he_{kind}", (2 / 180) ** 0.5, kind == "uniform") for kind in ("uniform", "normal")),
        *((f"xavier_{kind}", (2 / 630) ** 0.5, kind == "uniform") for kind in ("uniform", "normal")),
        *((f"lecun_{kind}", (1 / 180) ** 0.5, kind == "uniform") for kind in ("uniform", "normal")),
        ("uniform", 3**-0.5, True),
        ("normal", 1, False),
        ("truncated_normal", 0.8796, False),
    ],
)
def test_initialisers(init, deviation, is_uniform):
    nn.seed(0)
    weight = nn.Conv2d(50, 3, init=init, init_scale=2).build(np.zeros((1, 20, 3, 3))).weight.numpy() / 2
    assert weight.std() == pytest.approx(deviation, rel=0.03)
    assert abs(weight.mean()) < 0.05 * deviation
    assert (np.abs(weight).max() < 1.74 * deviation) == is_uniform
    assert init != "truncated_normal" or np.abs(weight).max() <= 2


def test_names():
    def names(case):
        return [name for name in module_of(hr, case).state_dict() if name.endswith("weight")]

    assert names("sequential") == ["0.weight", "last.weight"]
    assert names("repeat") == ["0.0.weight", "1.0.weight"]
    assert names("residual") == ["0.weight", "shortcut.0.weight"]


DENSE = {"op": "dense", "units": 4}


@pytest.mark.parametrize(
    ("layer", "x", "message"),
    [
        (
            {"op": "residual", "name": "block", "layers": [DENSE]},
            TABLE,
            "block: residual: the layers give float32 [5, 4], but the shortcut float32 [5, 6]",
        ),
        (
            {"op": "repeat", "count": 2, "layers": [{**DENSE, "name": "fc"}, {"op": "lstm", "units": 2}]},
            TABLE,
            "0.0.1: lstm: the input is float32 [5, 4], expected floats of [batch, time, features]",
        ),
        (
            {"op": "sequential", "layers": [{"op": "rleu"}]},
            TABLE,
            'layers[0]: layers[0]: unknown layer "rleu"',
        ),
        ({**DENSE, "name": 3}, TABLE, '"name" must be a string'),
        (
            {"op": "conv2d", "filters": 6, "size": 1, "groups": 3},
            PICTURES,
            "3 groups must divide both the 6 filters and the channels of float32 [3, 4, 8, 8]",
        ),
        ({"op": "batch_norm"}, TABLE[:1], "training needs several values a channel"),
        ({"op": "embedding", "count": 3, "features": 2}, TABLE, "expected integers"),
        ({"op": "patches", "size": 3, "features": 2}, PICTURES, "patches of [3, 3] do not tile"),
        (
            {"op": "position_embedding", "length": 4},
            SEQUENCES,
            "the input [3, 5, 8] has more steps than the table [4, 8]",
        ),
        ({"op": "time_step", "position": 5}, SEQUENCES, "has no step 5"),
        ({"op": "graph_conv", "units": 2}, TABLE, 'no column "edges" was given'),
    ],
)
def test_refusals(layer, x, message):
    with pytest.raises(hr.Error) as failure:
        nn.Layers([layer])(x)
    assert message in str(failure.value)
