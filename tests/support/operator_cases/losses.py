import itertools

import numpy as np
from operators import Case, floats, integers

REDUCTIONS = {"mean": np.mean, "sum": np.sum, "none": np.asarray}
PREDICTION, TARGET, CHANCES = floats(2, 3), floats(2, 3, low=-1.3, high=0.9), floats(2, 3, low=0.2, high=0.8)


def loss(op, torch_name, inputs, each, **params):
    return Case(
        op,
        inputs,
        lambda *arrays: REDUCTIONS[params.get("reduction", "mean")](each(*arrays)),
        lambda torch, *tensors: getattr(torch.nn.functional, torch_name)(*tensors, **params),
        params,
    )


def weighted(op, inputs, each):
    return Case(op, [*inputs, floats(3)], lambda x, target, weight: np.mean(each(x, target) * weight))


def smooth_l1(x, target):
    return np.where(abs(x - target) < 1.5, (x - target) ** 2 / 3, abs(x - target) - 0.75)


def binary(x, target):
    return -target * np.maximum(np.log(x), -100) - (1 - target) * np.maximum(np.log(1 - x), -100)


def with_logits(x, target):
    return np.logaddexp(0, x) - x * target


def cross_entropy(logits, labels, reduction="mean", smoothing=0.0, ignore_index=None, **options):
    def in_numpy(logits, labels):
        classes, rows = logits.shape[-1], logits.shape[:-1]
        counts = np.ones(rows, bool)
        if labels.dtype.kind != "f":
            counts = labels.reshape(rows) != ignore_index
            labels = labels.reshape(*rows, 1) == np.arange(classes)
        logs = logits - np.logaddexp.reduce(logits, -1, keepdims=True)
        losses = -(logs * (labels * (1 - smoothing) + smoothing / classes)).sum(-1) * counts
        return losses.sum() / counts.sum() if reduction == "mean" else REDUCTIONS[reduction](losses)

    def in_torch(torch, logits, labels):
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, -2),
            labels.flatten(0, -2) if labels.is_floating_point() else labels.flatten().long(),
            reduction=reduction,
            label_smoothing=smoothing,
            ignore_index=-100 if ignore_index is None else ignore_index,
        )
        return losses.reshape(logits.shape[:-1]) if reduction == "none" else losses

    params = {"reduction": reduction, "smoothing": smoothing, "ignore_index": ignore_index}
    return Case("softmax_cross_entropy", [logits, labels], in_numpy, in_torch, params, **options)


def ctc_by_enumeration(logits, targets, times, lengths, blank):
    chances = np.exp(logits - np.logaddexp.reduce(logits, -1, keepdims=True))
    totals = np.zeros(len(logits))
    for n, time in enumerate(times):
        for path in itertools.product(range(logits.shape[2]), repeat=time):
            if [label for label, _ in itertools.groupby(path) if label != blank] == list(
                targets[n, : lengths[n]]
            ):
                totals[n] += chances[n, range(time), path].prod()
    return -np.log(totals)


def ctc(logits, targets, times, lengths, reduction="mean", blank=0, zero_infinity=False, **options):
    params = {"reduction": reduction, "blank": blank, "zero_infinity": zero_infinity}

    def in_numpy(*arrays):
        losses = np.nan_to_num(ctc_by_enumeration(*arrays, blank), posinf=0 if zero_infinity else np.inf)
        return (
            np.mean(losses / np.maximum(lengths, 1)) if reduction == "mean" else REDUCTIONS[reduction](losses)
        )

    def in_torch(torch, logits, *rest):
        return torch.nn.functional.ctc_loss(logits.log_softmax(-1).transpose(0, 1), *rest, **params)

    inputs = [logits, targets, np.int64(times), np.int64(lengths)]
    options = {"gradients": 1, **options}
    return Case("ctc_loss", inputs, in_numpy if max(times) < 6 else None, in_torch, params, **options)


CASES = [
    ctc(floats(3, 4, 3), np.int64([[1, 1], [2, 1], [0, 0]]), [4, 3, 2], [2, 2, 0]),
    ctc(floats(3, 2, 3), np.int64([[1, 1], [0, 1], [0, 0]]), [2, 2, 0], [2, 1, 0], "none", 2, True),
    ctc(floats(1, 2, 3), np.int64([[1, 1]]), [2], [2], "sum", gradients=0),
    ctc(floats(3, 90, 9), integers(3, 30, low=1, high=9), [90, 71, 55], [30, 9, 22], large=True),
    loss("l1_loss", "l1_loss", [PREDICTION, TARGET], lambda x, target: abs(x - target), reduction="sum"),
    loss("mse_loss", "mse_loss", [PREDICTION, TARGET], lambda x, target: (x - target) ** 2),
    loss("smooth_l1_loss", "smooth_l1_loss", [PREDICTION, TARGET], smooth_l1, beta=1.5, reduction="none"),
    loss("binary_cross_entropy", "binary_cross_entropy", [CHANCES, CHANCES], binary),
    Case(
        "binary_cross_entropy", [np.float32([0, 1, 0]), np.float32([0, 1, 1])], lambda *_: 100 / 3, large=True
    ),
    loss(
        "sigmoid_cross_entropy_with_logits",
        "binary_cross_entropy_with_logits",
        [np.float32([[0, -1, 2], [9, -12, 0.5]]), CHANCES],
        with_logits,
    ),
    weighted("binary_cross_entropy", [CHANCES, CHANCES], binary),
    weighted("sigmoid_cross_entropy_with_logits", [PREDICTION, CHANCES], with_logits),
    Case("l2_loss", [PREDICTION], lambda x: (x * x).sum() / 2),
    cross_entropy(floats(3, 4), integers(3, 1, high=4, dtype="uint8")),
    cross_entropy(floats(2, 2, 3), np.int64([[0, -1], [2, 1]]), smoothing=0.1, ignore_index=-1),
    cross_entropy(floats(2, 2, 3), np.int32([[0, 1], [2, 1]]), "none", ignore_index=1),
    cross_entropy(PREDICTION, CHANCES, "sum", 0.2),
    cross_entropy(floats(5, 60, 65, low=-200, high=200), integers(5, 60, high=65), "none", large=True),
]
