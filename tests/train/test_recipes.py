"""What a recipe can say of its data, its loss and its metrics, against NumPy."""

import json

import numpy as np
import pytest
from command import failure, lines, run
from training import read_checkpoint, write_checkpoint

ROWS = 23
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 4)).astype(np.float32)
WEIGHT, BIAS = RNG.normal(size=(5, 4)).astype(np.float32), RNG.normal(size=5).astype(np.float32)
LOGITS = X.astype(float) @ WEIGHT.T + BIAS
LABELS = np.where(RNG.random(ROWS) < 0.5, LOGITS.argmax(1), RNG.integers(0, 4, ROWS))
PADDED = {"op": "batch", "size": 5, "pad": True}


class Task:
    """Arrays as the columns of a data set, and a model of one layer whose weights are known."""

    def __init__(self, folder, **columns):
        self.folder, self.data, self.out = folder, folder / "data", folder / "out"
        self.data.mkdir()
        for name, array in columns.items():
            np.save(self.data / f"{name}.npy", array)
        inputs = [{"source": {"op": "npy", "path": f"{name}.npy", "column": name}} for name in columns]
        self.source = {"op": "zip", "inputs": inputs}

    def pipeline(self, *stages):
        return {"source": self.source, "stages": list(stages)}

    def command(self, units=5, **changes):
        keys = {
            "pipeline": self.pipeline(PADDED),
            "eval_pipeline": self.pipeline(PADDED),
            "input_column": "x",
            "layers": [{"op": "dense", "units": units}],
            "loss": {"op": "softmax_cross_entropy"},
            "optimizer": {"op": "sgd"},
            "learning_rate": 0,
            "epochs": 1,
        }
        (self.folder / "r.json").write_text(json.dumps(keys | changes))
        start = write_checkpoint(self.folder / "start", {"0.weight": WEIGHT[:units], "0.bias": BIAS[:units]})
        return [
            "train",
            self.folder / "r.json",
            "--data",
            self.data,
            "--out",
            self.out,
            "--from",
            start,
            "--json",
        ]

    def report(self, *options, **changes):
        return lines(*self.command(**changes), "--eval-data", self.data, *options)[-1]

    def weights(self, name="checkpoint"):
        return read_checkpoint(self.out / f"{name}.safetensors")[0]


def log_softmax(logits):
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


def surprises(logits, labels):
    return -np.take_along_axis(log_softmax(logits), labels[..., None], -1)[..., 0]


def figures(report, *names):
    return pytest.approx([report[name] for name in names], rel=1e-4)


def test_the_metrics_of_classes(tmp_path):
    names = ["accuracy", "top_2", "precision", "recall", "f1", "perplexity"]
    loss = {"op": "softmax_cross_entropy", "smoothing": 0.2}
    report = Task(tmp_path, x=X, label=LABELS).report(metrics=names, loss=loss)
    chosen = LOGITS.argmax(1)
    classes = np.union1d(chosen, LABELS)
    both, predicted, labelled = (
        np.array([np.sum(rows == label) for label in classes])
        for rows in (chosen[chosen == LABELS], chosen, LABELS)
    )
    assert figures(report, *names, "eval_loss") == [
        np.mean(chosen == LABELS),
        np.mean((np.argsort(-LOGITS)[:, :2] == LABELS[:, None]).any(1)),
        np.mean(both / np.maximum(predicted, 1)),
        np.mean(both / np.maximum(labelled, 1)),
        np.mean(2 * both / (predicted + labelled)),
        np.exp(surprises(LOGITS, LABELS).mean()),
        0.8 * surprises(LOGITS, LABELS).mean() - 0.2 * log_softmax(LOGITS).mean(),
    ]


def test_soft_labels(tmp_path):
    soft = RNG.dirichlet(np.ones(5), ROWS)
    report = Task(tmp_path, x=X, label=soft).report()
    want = [-(soft * log_softmax(LOGITS)).sum(1).mean(), np.mean(soft.argmax(1) == LOGITS.argmax(1))]
    assert figures(report, "loss", "accuracy") == want


def test_labels_by_token_with_an_ignored_one(tmp_path):
    labels = np.where(np.arange(22) % 3 == 0, -100, LABELS[:22])
    task = Task(tmp_path, x=X[:22].reshape(11, 2, 4), label=labels.reshape(11, 2))
    report = task.report(loss={"op": "softmax_cross_entropy", "ignore_index": -100})
    logits, labels = LOGITS[:22][labels >= 0], labels[labels >= 0]
    loss = surprises(logits, labels).mean()
    assert figures(report, "loss", "eval_loss", "accuracy") == [
        loss,
        loss,
        np.mean(logits.argmax(1) == labels),
    ]


def test_one_row_of_which_masks_pick_the_labels(tmp_path):
    known, asked = np.arange(ROWS) < 8, np.arange(ROWS) > 12
    labels = np.where(known | asked, LABELS, -1)
    task = Task(
        tmp_path, x=X[None], label=labels[None], known=known[None], asked=asked[None].astype(np.uint8)
    )
    masks = {"mask_column": "known", "eval_mask_column": "asked", "row_is_batch": True}
    (report,) = lines(*task.command(pipeline=task.pipeline(), eval_pipeline=task.pipeline(), **masks))
    losses, right = surprises(LOGITS, LABELS), LOGITS.argmax(1) == LABELS
    want = [losses[known].mean(), losses[asked].mean(), right[asked].mean()]
    assert figures(report, "loss", "eval_loss", "accuracy") == want


@pytest.mark.parametrize(
    ("loss", "formula"),
    [
        ({"op": "mse_loss"}, np.square),
        ({"op": "l1_loss"}, abs),
        ({"op": "smooth_l1_loss", "beta": 2}, lambda d: np.where(abs(d) < 2, d * d / 4, abs(d) - 1)),
    ],
)
def test_regression_on_several_columns(tmp_path, loss, formula):
    task = Task(tmp_path, a=X[:, 0].astype(float), b=X[:, 1:], label=LABELS)
    report = task.report(units=1, input_column=["a", "b"], loss=loss, metrics=["mae", "mse"])
    errors = LOGITS[:, 0] - LABELS
    assert figures(report, "loss", "mae", "mse") == [
        formula(errors).mean(),
        abs(errors).mean(),
        np.mean(errors**2),
    ]
    assert report["accuracy"] is None


@pytest.mark.parametrize("op", ["sigmoid_cross_entropy_with_logits", "binary_cross_entropy"])
def test_yes_or_no(tmp_path, op):
    labels, chance = LABELS % 2 == 0, 1 / (1 + np.exp(-LOGITS[:, 0]))
    layers = [{"op": "dense", "units": 1}, *([{"op": "sigmoid"}] if op == "binary_cross_entropy" else [])]
    task = Task(tmp_path, x=X, label=labels)
    report = task.report(units=1, layers=layers, loss={"op": op}, metrics=["precision", "recall"])
    yes = chance > 0.5
    loss = -np.log(np.where(labels, chance, 1 - chance)).mean()
    want = [loss, np.mean(yes == labels), labels[yes].mean(), yes[labels].mean()]
    assert figures(report, "loss", "accuracy", "precision", "recall") == want


def test_a_split_stage_holds_rows_out(tmp_path):
    task = Task(tmp_path, x=X, label=LABELS)
    first, second = (
        task.pipeline({"op": "split", "sizes": [15, 8], "part": part, "randomize": False}, PADDED)
        for part in (0, 1)
    )
    (report,) = lines(*task.command(pipeline=first, eval_pipeline=second))
    losses = surprises(LOGITS, LABELS)
    assert figures(report, "loss", "eval_loss") == [losses[:15].mean(), losses[15:].mean()]
    assert lines(*task.command())[-1]["eval_loss"] is None
    leaking = {"eval_pipeline": second}
    assert "the held-out rows would be trained on" in failure(*task.command(**leaking), status=2)


def split(sizes, part, **keys):
    return {"op": "split", "sizes": sizes, "part": part, **keys}


@pytest.mark.parametrize(
    ("training", "evaluation", "are_apart"),
    [
        ([split([15, 8], 0)], [split([15, 8], 0)], False),
        ([split([15, 8], 0)], [split([15, 8], 1, seed=1)], False),
        ([split([15, 8], 0)], [split([15, 8], 1, randomize=False)], False),
        ([split([15, 8], 0)], [split([0.5, 0.5], 1)], False),
        ([split([15, 8], 0, seed=0)], [split([15, 4, 4], 2)], True),
        ([split([15, 8], 0), split([10, 5], 0)], [split([15, 8], 0), split([10, 5], 1)], True),
        ([split([15, 8], 0)], [split([15, 8], 0), split([10, 5], 1)], False),
    ],
)
def test_splits_that_share_rows_are_refused(tmp_path, training, evaluation, are_apart):
    task = Task(tmp_path, x=X, label=LABELS)
    command = task.command(
        pipeline=task.pipeline(*training, PADDED), eval_pipeline=task.pipeline(*evaluation, PADDED)
    )
    if are_apart:
        assert lines(*command)[-1]["eval_loss"] > 0
    else:
        assert "must keep different parts" in failure(*command, status=2)


@pytest.mark.parametrize(
    ("changes", "endless", "steps_by_epoch"),
    [
        ({"epochs": None, "steps": 12}, False, [5, 10, 12]),
        ({"epochs": 2, "steps": 12}, False, [5, 10]),
        ({"epochs": None, "steps": 4, "accumulate": 2}, False, [3, 4]),
        ({"epochs": None, "steps": 12}, True, [12]),
    ],
)
def test_a_limit_in_steps(tmp_path, changes, endless, steps_by_epoch):
    task = Task(tmp_path, x=X, label=LABELS)
    pipeline = task.pipeline(*[{"op": "repeat"}] * endless, PADDED)
    command = task.command(pipeline=pipeline, learning_rate=1, schedule={"op": "linear"}, **changes)
    printed = lines(*command, "--log-every", 1)
    assert [line["steps"] for line in printed if "epoch" in line] == steps_by_epoch
    steps = steps_by_epoch[-1]
    rates = [line["learning_rate"] for line in printed if "step" in line]
    assert rates == pytest.approx(1 - np.arange(steps) / steps)


@pytest.mark.parametrize("options", [[], ["--eager"], ["--without", "all"], ["--recompute"]], ids=str)
def test_accumulating_uneven_batches_gives_the_gradient_of_them_all(tmp_path, options):
    counted = np.arange(ROWS) // 5 != 1  # a whole batch counts for nothing
    counted[::4] = False
    task = Task(tmp_path, x=X, label=LABELS, counted=counted)
    task.report(*options, accumulate=8, mask_column="counted", learning_rate=1)
    slopes = (np.exp(log_softmax(LOGITS)) - np.eye(5)[LABELS])[counted] / counted.sum()
    np.testing.assert_allclose(task.weights()["0.weight"], WEIGHT - slopes.T @ X[counted], atol=1e-5)


@pytest.mark.parametrize(("precision", "tolerance"), [("bfloat16", 0.05), ("float16", 0.01)])
def test_mixed_precision_follows_float32(tmp_path, precision, tolerance):
    task = Task(tmp_path, x=X, label=LABELS)
    task.report(learning_rate=0.3)
    want = task.weights()["0.weight"]
    report = task.report("--precision", precision, learning_rate=0.3, loss_scale=1024)
    assert 0 < abs(task.weights()["0.weight"] - want).max() < tolerance < abs(WEIGHT - want).max() / 2
    assert report["skipped_steps"] == 0


def test_steps_that_overflow_float16_are_skipped_until_the_scale_fits(tmp_path):
    task = Task(tmp_path, x=X, label=LABELS)
    command = task.command(precision="float16", loss_scale=2**22, learning_rate=0.1, epochs=3)
    *printed, last = lines(*command, "--log-every", 1)
    skipped = [line for line in printed if "step" in line and line["gradient_norm"] is None]
    assert 3 <= len(skipped) == last["skipped_steps"] < 10
    assert [line["loss_scale"] for line in skipped] == [2 ** (21 - i) for i in range(len(skipped))]
    assert last["loss"] < surprises(LOGITS, LABELS).mean()


def test_a_fixed_loss_scale_stays_and_changes_no_weight(tmp_path):
    task = Task(tmp_path, x=X, label=LABELS)
    task.report(learning_rate=0.3)
    want = task.weights()["0.weight"]
    command = task.command(loss_scaling="fixed", loss_scale=1024, loss_scale_interval=1, learning_rate=0.3)
    assert {line["loss_scale"] for line in lines(*command, "--log-every", 1) if "step" in line} == {1024}
    np.testing.assert_allclose(task.weights()["0.weight"], want, atol=1e-6)


def test_early_stopping_keeps_the_best_weights(tmp_path):
    task = Task(tmp_path, x=X, label=LABELS)
    first, second = (task.pipeline({"op": op, "count": 15}, PADDED) for op in ("take", "skip"))
    keys = {"pipeline": first, "eval_pipeline": second, "learning_rate": 1, "epochs": 50}
    reports = lines(*task.command(early_stopping={"patience": 2}, **keys))
    best = min(reports, key=lambda report: report["eval_loss"])
    assert len(reports) == best["epoch"] + 2 == reports[-1]["best_epoch"] + 2
    for path, want in (task.out / "best.safetensors", best), (task.out, reports[-1]):
        assert lines("eval", path, "--data", task.data, "--json")[0]["eval_loss"] == want["eval_loss"]


def test_a_nan_is_traced_to_its_operator_and_the_last_checkpoint_stays(tmp_path):
    x = X.copy()
    x[12] = np.inf  # which the weights of either sign turn into NaN
    task = Task(tmp_path, x=x, label=LABELS)
    message = failure(*task.command(learning_rate=0.1), "--save-every", 1)
    assert "epoch 1/1, batch 2: the loss is not finite" in message
    assert "it begins at layers[0]: dense: " in message
    assert message.endswith("made NaN")
    saved = read_checkpoint(task.out / "checkpoint.safetensors", whole=True)[0]
    assert saved["progress/step"] == 2
    assert np.isfinite(saved["0.weight"]).all()


def test_a_mask_for_evaluation_alone_is_refused(tmp_path):
    task = Task(tmp_path, x=X, label=LABELS, asked=np.arange(ROWS) > 12)
    message = failure(*task.command(eval_mask_column="asked"), status=2)
    assert "the held-out labels would be trained on" in message


def test_passes_can_be_shown(tmp_path):
    task = Task(tmp_path, x=X, label=LABELS)
    assert "sgd" in run(*task.command(), "--show", "dead_code").stderr
    assert "sgd" in run(*task.command(compile={"show": "all"})).stderr
    assert 'the nearest is "dead_code"' in failure(*task.command(), "--without", "deadcode", status=2)


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"metrics": ["f_1"]}, 2, 'unknown metric "f_1"; the nearest is "f1"'),
        ({"metrics": ["mae"]}, 1, 'the metric "mae" does not suit this loss'),
        ({"early_stopping": {"metric": "f1"}}, 2, 'early_stopping: "f1" is neither'),
        ({"epochs": None}, 2, '"epochs" is missing'),
        ({"loss": None}, 2, '"loss" is missing'),
        ({"loss": {"op": "mse_loss"}}, 1, "the prediction is float32 [5, 5], but the labels are int64 [5]"),
        ({"mask_column": "x"}, 1, "the mask is [5, 4], expected the leading axes of [5]"),
    ],
)
def test_what_does_not_fit(tmp_path, changes, status, words):
    task = Task(tmp_path, x=X, label=LABELS)
    assert words in failure(*task.command(**changes), "--eval-data", task.data, status=status)
    assert not task.out.exists()
