"""Modules: their variables, their modes, and both under grad and jit."""

import numpy as np
import pytest
from binding import hr
from layer_cases import LENGTHS, SEQUENCES, TABLE

nn = hr.nn


class Network(nn.Module):
    def __init__(self):
        self.body = nn.Sequential(nn.Dense(4), nn.BatchNorm(), nn.Dropout(), nn.ReLU())
        self.heads = nn.ModuleList([nn.Dense(2, bias=False)])
        self.extra = {"scale": hr.Variable(2.0), "seen": nn.Buffer(0)}
        self.unused = nn.Dense(1)

    def forward(self, x):
        return self.heads[0](self.body(x)) * self.extra["scale"]


def network(seed=0):
    nn.seed(seed)
    return Network().build(TABLE)


def test_names():
    weights = [
        "body.0.weight",
        "body.0.bias",
        "body.1.weight",
        "body.1.bias",
        "heads.0.weight",
        "extra.scale",
    ]
    buffers = {"body.1.running_mean", "body.1.running_var", "body.1.num_batches_tracked", "extra.seen"}
    assert list(network().parameters()) == weights
    assert network().state_dict().keys() == {*weights, *buffers}


def test_building_changes_no_statistics():
    assert network().state_dict()["body.1.num_batches_tracked"] == 0


def test_variables_need_an_input_first():
    with pytest.raises(hr.InvalidError, match=r"body\.0 has seen no input yet"):
        Network().parameters()


def test_the_seed_keys_weights_and_dropout():
    np.testing.assert_array_equal(network(1)(TABLE), network(1)(TABLE))
    assert not np.allclose(network(1).body[0].weight, network(2).body[0].weight)


def test_loading_reaches_compiled_functions():
    model, other = network(1).eval(), network(2).eval()
    compiled = hr.jit(model)
    compiled(TABLE)
    model.load_state_dict(other.state_dict())
    np.testing.assert_allclose(compiled(TABLE), other(TABLE), atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stray": 0}, 'no layer takes "stray"'),
        ({"heads.0.weight": None}, 'the state has no "heads.0.weight"'),
        ({"heads.0.weight": np.zeros((4, 2))}, r"is \[4, 2\] in the state, but \[2, 4\] in the model"),
    ],
)
def test_a_refused_state_changes_nothing(change, message):
    model = network(1)
    state = {name: value for name, value in (network(2).state_dict() | change).items() if value is not None}
    with pytest.raises(hr.InvalidError, match=message):
        model.load_state_dict(state)
    np.testing.assert_array_equal(model.body[0].weight, network(1).body[0].weight)


def test_steps_agree_eager_and_compiled_through_changes_of_mode():
    def run(compile):
        model = network()

        def step(x):
            weights = model.parameters()
            loss, gradients = hr.value_and_grad(
                lambda: (model(x) * model(x)).mean(), None, variables=weights
            )()
            for name, weight in weights.items():
                hr.ops.assign_sub(weight, 0.01 * gradients[name])
            return loss

        compiled = compile(step)
        losses = []
        for mode in True, True, False, True, False:
            model.train(mode)
            losses.append(float(compiled(TABLE)))
        return losses, model.state_dict()

    (eager, eager_state), (compiled, state) = run(lambda step: step), run(hr.jit)
    assert compiled == pytest.approx(eager, rel=1e-4)
    assert state["body.1.num_batches_tracked"] == 6
    np.testing.assert_allclose(state["body.1.running_var"], eager_state["body.1.running_var"], rtol=1e-4)


def test_each_mode_compiles_once():
    model, traces = network(), []
    compiled = hr.jit(lambda x: traces.append(model.training) or model(x))
    for mode in True, False, True, False:
        model.train(mode)
        compiled(TABLE)
    assert traces == [True, False]


@pytest.mark.parametrize("compile", [lambda function: function, hr.jit])
def test_dropout_draws_anew_and_its_gradient_follows(compile):
    nn.seed(0)
    one, other, ones = nn.Dropout(0.25), nn.Dropout(0.25), np.ones(4000, np.float32)
    both = compile(hr.grad(lambda x: ((y := one(x)).sum(), y, one(x), other(x)), has_aux=True))
    gradient, *draws = both(ones)
    np.testing.assert_array_equal(gradient, draws[0])
    kept = np.array([*draws, *both(ones)[1:]]) > 0
    np.testing.assert_allclose(kept.mean(1), 0.75, atol=0.03)
    np.testing.assert_allclose(np.corrcoef(kept), np.eye(6), atol=0.07)


def test_a_shared_weight_is_one_parameter():
    model = nn.Sequential(nn.Dense(6, bias=False), nn.Dense(6, bias=False)).build(TABLE)
    model[1].weight = weight = model[0].weight
    assert list(model.parameters()) == ["0.weight"]
    np.testing.assert_allclose(model(TABLE), TABLE @ weight.numpy().T @ weight.numpy().T, atol=1e-5)


def test_containers_pass_columns_to_those_that_take_them():
    lstm = nn.LSTM(8)
    model = nn.Sequential(nn.Residual(lstm, shortcut=[nn.ReLU()]), nn.Tanh())
    expected = np.tanh(lstm(SEQUENCES, **LENGTHS).numpy() + np.maximum(SEQUENCES, 0))
    np.testing.assert_allclose(model(SEQUENCES, **LENGTHS), expected, atol=1e-6)
    assert not np.allclose(model(SEQUENCES), expected)
    with pytest.raises(TypeError, match="Sequential takes no 'length'"):
        model(SEQUENCES, length=LENGTHS["lengths"])


def test_an_error_names_the_path_and_both_shapes():
    with pytest.raises(hr.DataError) as failure:
        network()(TABLE[:, :5])
    assert str(failure.value) == (
        'body.0: dense: "weight" is float32 [4, 6] in the model, but this input needs float32 [4, 5]'
    )


def test_a_variable_that_is_assigned_before_building_is_used():
    layer, weight = nn.Dense(1, bias=False), hr.Variable([[1.0, 2.0]])
    layer.weight = weight
    assert layer(np.float32([[3, 4]])).numpy().tolist() == [[11]]
    assert layer.weight is weight and layer.parameters()["weight"] is weight
    layer = nn.Dense(1)
    layer.weight = np.ones((1, 2))
    with pytest.raises(TypeError, match="weight must be a Variable"):
        layer.build(np.float32([[3, 4]]))


def test_what_a_layers_subclass_keeps_is_trained():
    class Adapted(nn.Dense):
        def __init__(self):
            super().__init__(2)
            self.gain, self.adapter = hr.Variable(2.0), nn.Dense(2, bias=False)

        def forward(self, x):
            return super().forward(x) + self.gain * self.adapter(x)

    assert list(Adapted().build(TABLE).parameters()) == ["weight", "bias", "gain", "adapter.weight"]
