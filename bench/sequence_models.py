"""Times a training step of some sequence models, in Headrace or in PyTorch, from the same weights and data.

    PYTHONPATH=build/python python -m bench.sequence_models gpt headrace --threads 1
    python -m bench.sequence_models gpt torch --threads 1

It prints one JSON object. The optimizer is AdamW, in PyTorch the fused one.
"""

import argparse
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.picture_models import Engine, time_steps

RATE, DECAY = 1e-3, 0.01
SYMBOLS, LAYERS, HEADS = 65, 4, 4


class SequenceEngine(Engine):
    def project(self, x: Any, units: int) -> Any:
        return self.linear(x, self.weight(units, x.shape[-1]), self.weight(units, fill=0))

    def norm(self, x: Any) -> Any:
        return self.normalize(x, self.weight(x.shape[-1], fill=1), self.weight(x.shape[-1], fill=0))

    embed: Callable[..., Any]
    self_attention: Callable[..., Any]
    recur: Callable[..., Any]


def transformer(e: SequenceEngine, x: Any, hidden: int, causal: bool) -> Any:
    width = x.shape[2]
    x = x + e.weight(*x.shape[1:])
    for _ in range(LAYERS):
        mixed = e.self_attention(e.norm(x), e.weight(3 * width, width), e.weight(3 * width, fill=0), causal)
        x = x + e.project(mixed, width)
        x = x + e.project(e.ops.gelu(e.project(e.norm(x), hidden)), width)
    return e.norm(x)


def gpt(e: SequenceEngine, tokens: Any, width: int) -> Any:
    return e.project(transformer(e, e.embed(e.weight(SYMBOLS, width), tokens), 4 * width, True), SYMBOLS)


def vit(e: SequenceEngine, patches: Any) -> Any:
    return e.project(transformer(e, e.project(patches, 64), 128, False).mean(1), SYMBOLS)


def lstm(e: SequenceEngine, tokens: Any, width: int) -> Any:
    x = e.embed(e.weight(SYMBOLS, width), tokens)
    return e.project(
        e.recur(x, e.weight(4 * width, width), e.weight(4 * width, width), e.weight(4 * width, fill=0)),
        SYMBOLS,
    )


Network = Callable[[SequenceEngine, Any], Any]

# With the shape of the input: [batch, time] for tokens.
NETWORKS: dict[str, tuple[Network, tuple[int, ...]]] = {
    "small_gpt": (lambda e, x: gpt(e, x, 128), (16, 128)),
    "gpt": (lambda e, x: gpt(e, x, 256), (32, 128)),
    "vit": (vit, (64, 65, 48)),
    "small_lstm": (lambda e, x: lstm(e, x, 64), (32, 48)),
    "lstm": (lambda e, x: lstm(e, x, 256), (32, 128)),
}


class Headrace(SequenceEngine):
    def __init__(self, network: Network, example: Any, threads: int) -> None:
        super().__init__()
        import headrace as hr

        self.hr, self.ops, self.network = hr, hr.ops, network
        self.normalize, self.linear, self.embed = hr.ops.layer_norm, hr.ops.dense, hr.ops.gather
        self.self_attention, self.recur = self.attend, self.run_lstm
        self.device = hr.Device(threads)
        with self.device:
            network(self, hr.Tensor(example))
        self.variables = self.weights
        self.moments = [
            [self.adopt(np.zeros(weight.shape, np.float32)) for _ in range(2)] for weight in self.weights
        ]
        self.steps = 0
        self.compiled = hr.jit(self.trace)

    def adopt(self, values: Any) -> Any:
        return self.hr.Variable(values)

    def attend(self, x: Any, weight: Any, bias: Any, causal: bool) -> Any:
        parts = zip(self.ops.split(weight, parts=3), self.ops.split(bias, parts=3), strict=True)
        return self.ops.attention(*(self.linear(x, *part) for part in parts), heads=HEADS, causal=causal)

    def run_lstm(self, x: Any, *weights: Any) -> Any:
        start = np.zeros((x.shape[0], x.shape[2]), np.float32)
        return self.ops.lstm(x, start, start, *weights)[0]

    def trace(self, x: Any, labels: Any, step: Any) -> Any:
        def loss_of(weights: list[Any]) -> Any:
            self.weights, self.used = weights, 0
            return self.ops.softmax_cross_entropy(self.network(self, x), labels)

        loss, gradients = self.hr.value_and_grad(loss_of)(self.variables)
        for weight, moments, gradient in zip(self.variables, self.moments, gradients, strict=True):
            self.ops.adam_weight_decay(weight, *moments, gradient, RATE, step, weight_decay=DECAY)
        return loss

    def step(self, x: Any, labels: Any) -> float:
        self.steps += 1
        with self.device:
            return float(self.compiled(x, labels, np.array(self.steps)))


class Torch(SequenceEngine):
    def __init__(self, network: Network, example: Any, threads: int) -> None:
        super().__init__()
        import torch

        torch.set_num_threads(threads)
        self.torch, self.ops, self.network = torch, torch.nn.functional, network
        self.normalize = lambda x, *affine: self.ops.layer_norm(x, x.shape[-1:], *affine)
        self.linear, self.embed = self.ops.linear, lambda table, tokens: self.ops.embedding(tokens, table)
        self.self_attention, self.recur = self.attend, self.run_lstm
        network(self, torch.from_numpy(example))
        self.optimizer = torch.optim.AdamW(self.weights, RATE, weight_decay=DECAY, fused=True)

    def adopt(self, values: Any) -> Any:
        return self.torch.from_numpy(values).requires_grad_()

    def attend(self, x: Any, weight: Any, bias: Any, causal: bool) -> Any:
        parts = (
            part.unflatten(2, (HEADS, -1)).transpose(1, 2)
            for part in self.linear(x, weight, bias).chunk(3, 2)
        )
        return self.ops.scaled_dot_product_attention(*parts, is_causal=causal).transpose(1, 2).flatten(2)

    def run_lstm(self, x: Any, *weights: Any) -> Any:
        start, second_bias = self.torch.zeros(1, x.shape[0], x.shape[2]), self.torch.zeros(4 * x.shape[2])
        options = {"num_layers": 1, "dropout": 0, "train": True, "bidirectional": False, "batch_first": True}
        return self.torch.lstm(x, (start, start), (*weights, second_bias), True, **options)[0]

    def step(self, x: Any, labels: Any) -> float:
        self.used = 0
        self.optimizer.zero_grad()
        logits = self.network(self, self.torch.from_numpy(x))
        loss = self.ops.cross_entropy(logits.flatten(0, -2), self.torch.from_numpy(labels).flatten())
        loss.backward()
        self.optimizer.step()
        return float(loss.detach())


def measure(name: str, engine: str, threads: int, steps: int) -> dict[str, Any]:
    network, shape = NETWORKS[name]
    random = np.random.default_rng(1)
    takes_tokens = len(shape) == 2
    x = random.integers(0, SYMBOLS, shape) if takes_tokens else random.standard_normal(shape, np.float32)
    labels = random.integers(0, SYMBOLS, shape if takes_tokens else len(x))
    trainer = Headrace(network, x[:1], threads) if engine == "headrace" else Torch(network, x[:1], threads)
    return time_steps(lambda: trainer.step(x, labels), steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", choices=NETWORKS)
    parser.add_argument("engine", choices=["headrace", "torch"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--steps", type=int, default=10)
    print(json.dumps(measure(**vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
