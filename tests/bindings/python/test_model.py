"""`hr.Model`, which is the command's trainer over a network in Python."""

import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from binding import PACKAGES, hr
from command import ROOT, lines
from training import idx_folder, layers, read_checkpoint, recipe

nn = hr.nn
RNG = np.random.default_rng(0)
X = RNG.normal(size=(50, 4)).astype(np.float32)
ROWS = hr.from_arrays({"image": X, "label": X[:, :3].argmax(1)})
BATCHES = ROWS.shuffle().batch(8)


def model(**keys):
    nn.seed(0)
    network = nn.Sequential(nn.Dense(16), nn.BatchNorm(), nn.ReLU(), nn.Dropout(0.2), nn.Dense(3))
    optimizer = hr.optim.adam(0.05, schedule=hr.optim.cosine(), accumulate=2, clip_norm=1)
    return hr.Model(network, "softmax_cross_entropy", optimizer, ["top_2"], **keys)


class Norms(hr.Callback):
    def __init__(self):
        self.seen = []

    def on_step(self, report):
        self.seen.append(report.gradient_norm)


class At(hr.Callback):
    """Answers one step with what `act` gives."""

    def __init__(self, step, act):
        self.step, self.act = step, act

    def on_step(self, report):
        return self.act() if report.step == self.step else None


def test_each_call_counts_its_own_skipped_steps():
    optimizer = hr.optim.sgd(0.1, loss_scale=2**22)
    ours = hr.Model(nn.Dense(3), "softmax_cross_entropy", optimizer, precision="float16")
    skipped = []
    for _ in range(2):
        norms = Norms()
        (report,) = ours.train(BATCHES, epochs=1, callbacks=[norms])
        skipped.append(np.count_nonzero(~np.isfinite(norms.seen)))
        assert (report.steps, report.skipped_steps) == (7, skipped[-1])
    assert skipped[0] > 0


def test_it_gives_the_weights_and_figures_of_the_command(tmp_path):
    data, out = idx_folder(tmp_path / "data"), tmp_path / "out"
    command = ["train", recipe(tmp_path / "r.json"), "--data", data, "--json"]
    lines(*command, "--out", tmp_path / "start", "--steps", 1)
    want = lines(*command, "--out", out, "--from", tmp_path / "start")

    def batches(rows):
        return rows.map("image", hr.rescale(1 / 255), hr.hwc_to_chw()).batch(16)

    ours, test = (
        hr.Model(nn.Layers(layers()), "softmax_cross_entropy", hr.optim.momentum(0.05)),
        hr.mnist(data, usage="test"),
    )
    got = ours.train(
        batches(hr.mnist(data).shuffle()), 2, eval_data=batches(test), start_from=tmp_path / "start"
    )
    assert [(report.loss, report.eval_loss) for report in got] == [
        (line["loss"], line["eval_loss"]) for line in want
    ]
    np.testing.assert_equal(ours.network.state_dict(), read_checkpoint(out / "checkpoint.safetensors")[0])
    fresh = hr.Model(nn.Layers(layers()), "softmax_cross_entropy")
    assert fresh.eval(batches(test), start_from=out) == {"loss": want[-1]["eval_loss"], "accuracy": 1}


@pytest.mark.parametrize("keys", [{}, {"eager": True}, {"precision": "bfloat16"}], ids=str)
def test_it_learns_and_evaluates_without_dropout(keys):
    trained = model(**keys)
    reports = trained.train(BATCHES, 10)
    assert reports[-1].loss < reports[0].loss / 2
    assert (reports[-1].steps, reports[-1].accuracy, trained.network.training) == (40, None, True)
    figures = trained.eval(ROWS.batch(7, pad=True))
    logits = trained.network.eval()(X).numpy()
    assert figures["accuracy"] == pytest.approx(np.mean(logits.argmax(1) == X[:, :3].argmax(1)), abs=0.021)
    assert figures["top_2"] >= figures["accuracy"] > 0.85


def interrupt():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("act", [lambda: False, interrupt], ids=["callback", "Ctrl-C"])
def test_stopped_and_resumed(tmp_path, act):
    whole, second = model(), model()
    want = whole.train(BATCHES, 3)
    if act is interrupt:
        with pytest.raises(KeyboardInterrupt):
            model().train(BATCHES, 3, out=tmp_path, callbacks=[At(6, act)])
    else:
        assert len(model().train(BATCHES, 3, out=tmp_path, callbacks=[At(6, act)])) == 1
    with hr.Device(3):
        got = second.train(BATCHES, 3, out=tmp_path, resume=True)
    assert [report.loss for report in got] == [report.loss for report in want[1:]]
    np.testing.assert_equal(second.network.state_dict(), whole.network.state_dict())
    second.optimizer = hr.optim.sgd(0.05)
    with pytest.raises(hr.InvalidError, match=r'optimizer\.op was "adam", and is now "sgd"'):
        second.train(BATCHES, 3, out=tmp_path, resume=True)


def test_ctrl_c_reaches_a_run_without_callbacks(tmp_path):
    def interrupting(label):
        if (tmp_path / "checkpoint.safetensors").exists() and not sent:
            sent.append(os.kill(os.getpid(), signal.SIGINT))
            time.sleep(0.06)
        return label

    sent = []
    with pytest.raises(KeyboardInterrupt):
        model().train(ROWS.map("label", interrupting).batch(8).loader(threads=1), 10**5, out=tmp_path)


def test_a_later_call_goes_on_with_the_next_epoch():
    def plain():
        made = model()
        made.optimizer = hr.optim.adam(0.05)
        return made

    whole, by_pipeline, by_loader, loader = plain(), plain(), plain(), BATCHES.loader(threads=1)
    whole.train(BATCHES, 3)
    for epochs in 1, 2:
        by_pipeline.train(BATCHES, epochs)
        by_loader.train(loader, epochs)
    assert loader.epoch == 3
    for other in by_pipeline, by_loader:
        np.testing.assert_equal(other.network.state_dict(), whole.network.state_dict())


class Product(nn.Module):
    def __init__(self):
        self.factor = hr.Variable(0.0)

    def forward(self, a, *, b):
        return a * b * self.factor


def test_a_loss_and_a_variable_of_ones_own():
    data = hr.from_arrays({"a": X[:, 0], "b": X[:, 1], "label": 3 * X[:, 0] * X[:, 1]}).batch(16)
    columns = {"input_column": "a", "keyword_columns": "b"}
    own = hr.Model(Product(), lambda y, label: (y - label) ** 2, hr.optim.sgd(0.2), "mse", **columns)
    before = np.mean((3 * X[:, 0] * X[:, 1]) ** 2)
    assert own.eval(data) == pytest.approx({"loss": before, "mse": before})
    own.train(data, steps=60)
    assert own.network.factor.item() == pytest.approx(3, abs=1e-3)


def test_early_stopping_returns_to_the_best_weights():
    other = hr.from_arrays({"image": X, "label": X[:, 1:].argmax(1)}).batch(50)
    trained = model()
    reports = trained.train(BATCHES, 30, eval_data=other, early_stopping={"patience": 2})
    best = min(report.eval_loss for report in reports)
    assert len(reports) == reports[-1].best_epoch + 2
    assert trained.eval(other)["loss"] == best < reports[-1].eval_loss


def test_exceptions_come_through():
    with pytest.raises(ZeroDivisionError):
        model().train(BATCHES, 1, callbacks=[At(2, lambda: 1 / 0)])
    with pytest.raises(TypeError, match="keyword-only argument: 'b'"):
        hr.Model(Product(), "mse_loss").eval(BATCHES)
    with pytest.raises(hr.InvalidError, match="training needs an optimizer"):
        hr.Model(nn.Dense(3), "mse_loss").train(BATCHES, 1)
    with pytest.raises(hr.InvalidError, match='"epochs" is missing'):
        model().train(BATCHES)
    with pytest.raises(TypeError, match="expected a Pipeline"):
        model().train([X], 1)


def test_a_nan_in_the_backward_pass_is_named():
    rooted = hr.Model(nn.Dense(1), lambda y, _: hr.ops.sqrt(y * 0), hr.optim.sgd(1))
    with pytest.raises(hr.DataError, match=r"the gradient is not finite.*in the backward pass, made NaN"):
        rooted.train(BATCHES, 1)
    assert all(np.isfinite(array).all() for array in rooted.network.state_dict().values())


def test_the_example(tmp_path):
    example = [
        sys.executable,
        ROOT / "examples/python/train_model.py",
        "--epochs",
        "8",
        "--out",
        tmp_path / "out",
    ]
    environment = {**os.environ, "PYTHONPATH": str(PACKAGES)}
    printed = subprocess.check_output(
        [*example, "--data", idx_folder(tmp_path / "data", 640)], env=environment, text=True
    )
    assert "'accuracy': 1.0" in printed.splitlines()[-1]


def test_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"training": BATCHES, "test": ROWS.batch(50), "example": X}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/training-from-code.md").read_text(), re.DOTALL
    ):
        exec(block, names)
    assert len(names["reports"]) == 5
    losses = [names["step"](X, X[:, :3].argmax(1)).item() for _ in range(30)]
    assert losses[-1] < losses[0] - 0.2


@pytest.mark.parametrize("eager", [False, True])
def test_a_hook_within_the_network_may_use_operators(eager):
    def freeze(gradient):
        hr.tap(gradient, seen.append)
        return gradient * 0

    def train(change):
        network.change = change
        hr.Model(network, "softmax_cross_entropy", hr.optim.momentum(0.1), eager=eager).train(BATCHES, 1)

    class Hooked(nn.Dense):
        change = None

        def forward(self, x):
            return hr.gradient_hook(super().forward(x), self.change)

    network, seen = Hooked(3).build(X), []
    before = network.state_dict()
    train(freeze)
    np.testing.assert_equal(network.state_dict(), before)
    assert [gradient.shape for gradient in seen] == [(8, 3)] * 6 + [(2, 3)]
    with pytest.raises(ZeroDivisionError):
        train(lambda gradient: 1 / 0)
