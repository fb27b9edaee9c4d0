"""Cases for the optimizers, with their formulas in NumPy."""

import numpy as np

RATE = 0.05
CASES = [
    ("sgd", {"weight_decay": 0.1}),
    ("momentum", {"momentum": 0.8, "weight_decay": 0.1}),
    ("momentum", {"momentum": 0.8, "nesterov": True}),
    ("adam", {"beta1": 0.8, "beta2": 0.9, "epsilon": 0.01, "weight_decay": 0.1}),
    ("adam", {}),
    ("adam_weight_decay", {}),
    ("adam_weight_decay", {"weight_decay": 0.5, "beta2": 0.95}),
    ("lamb", {"weight_decay": 0.1, "epsilon": 0.01}),
    ("lars", {"trust": 0.5, "weight_decay": 0.1, "momentum": 0.8}),
    ("rms_prop", {}),
    ("rms_prop", {"alpha": 0.9, "momentum": 0.5, "centered": True, "weight_decay": 0.1, "epsilon": 0.01}),
    ("ftrl", {"l1": 2, "l2": 0.5}),
]


def problem(shape, steps=5):
    """A weight, and a gradient for each step."""
    weight, *gradients = np.random.default_rng(0).normal(size=(steps + 1, *shape)).astype(np.float32)
    return weight, gradients


def _adam(op, w, g, state, step, beta1=0.9, beta2=0.999, epsilon=1e-8, weight_decay=None):
    decay = (0.01 if op == "adam_weight_decay" else 0) if weight_decay is None else weight_decay
    g = g + decay * w if op == "adam" else g
    state[0] += (1 - beta1) * (g - state[0])
    state[1] += (1 - beta2) * (g * g - state[1])
    direction = state[0] / (1 - beta1**step) / (np.sqrt(state[1] / (1 - beta2**step)) + epsilon)
    direction += 0 if op == "adam" else decay * w
    return w - RATE * direction * (np.linalg.norm(w) / np.linalg.norm(direction) if op == "lamb" else 1)


def _momentum(op, w, g, state, _, momentum=0, nesterov=False, weight_decay=0, trust=None):
    size = np.linalg.norm(w)
    ratio = trust * size / (np.linalg.norm(g) + weight_decay * size) if op == "lars" else 1
    g = ratio * (g + weight_decay * w)
    state[0] = momentum * state[0] + g
    return w - RATE * (g + momentum * state[0] if nesterov else state[0])


def _rms_prop(_op, w, g, state, _, alpha=0.99, momentum=0, centered=False, weight_decay=0, epsilon=1e-8):
    g = g + weight_decay * w
    state[0] += (1 - alpha) * (g * g - state[0])
    state[1] += (1 - alpha) * (g - state[1])
    state[2] = momentum * state[2] + g / (np.sqrt(state[0] - centered * state[1] ** 2) + epsilon)
    return w - RATE * state[2]


def _ftrl(_op, w, g, state, _, l1, l2):
    before, after = np.sqrt(0.1 + state[0]), np.sqrt(0.1 + state[0] + g * g)
    state[0] += g * g
    state[1] += g - (after - before) / RATE * w
    return np.where(abs(state[1]) > l1, (np.sign(state[1]) * l1 - state[1]) / (after / RATE + 2 * l2), 0)


def by_formula(op, params, weight, gradients):
    rule = {"sgd": _momentum, "momentum": _momentum, "lars": _momentum, "rms_prop": _rms_prop, "ftrl": _ftrl}
    weight, state = weight.astype(float), np.zeros((3, *weight.shape))
    for step, gradient in enumerate(gradients, start=1):
        weight = rule.get(op, _adam)(op, weight, gradient.astype(float), state, step, **params)
    return weight
