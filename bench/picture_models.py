"""Times a training step of some picture networks, in Headrace or in PyTorch, from the same weights and data.

    PYTHONPATH=build/python python bench/picture_models.py resnet18 headrace --threads 1
    python bench/picture_models.py resnet18 torch-channels-last --threads 1

It prints one JSON object. Each network is written once, against the few operations of an engine.
"""

import argparse
import json
import resource
import time
from collections.abc import Callable
from typing import Any

import numpy as np

RATE, MOMENTUM = 0.01, 0.9


class Engine:
    """Hands out the weights in the order of their use, and draws each the first time."""

    def __init__(self) -> None:
        self.weights: list[Any] = []
        self.used = 0
        self.random = np.random.default_rng(0)

    def weight(self, *shape: int, fill: float | None = None) -> Any:
        if self.used == len(self.weights):
            bound = np.prod(shape[1:]) ** -0.5
            values = self.random.uniform(-bound, bound, shape) if fill is None else np.full(shape, fill)
            self.weights.append(self.adopt(values.astype(np.float32)))
        self.used += 1
        return self.weights[self.used - 1]

    def adopt(self, values: Any) -> Any:
        raise NotImplementedError

    def conv(self, x: Any, filters: int, size: int, bias: bool = False, **options: int) -> Any:
        weight = self.weight(filters, x.shape[1] // options.get("groups", 1), size, size)
        return self.ops.conv2d(x, weight, *([self.weight(filters, fill=0)] if bias else []), **options)

    def unit(self, x: Any, filters: int, size: int, stride: int = 1, groups: int = 1) -> Any:
        x = self.conv(x, filters, size, stride=stride, padding=size // 2, groups=groups)
        return self.normalize(x, self.weight(filters, fill=1), self.weight(filters, fill=0))

    def dense(self, x: Any, units: int) -> Any:
        x = x.reshape(x.shape[0], -1)
        return self.linear(x, self.weight(units, x.shape[1]), self.weight(units, fill=0))

    ops: Any
    normalize: Callable[..., Any]
    linear: Callable[..., Any]
    pool: Callable[..., Any]
    relu: Callable[..., Any]
    relu6: Callable[..., Any]


def resnet(e: Engine, x: Any, depths: tuple[int, ...], is_bottleneck: bool) -> Any:
    x = e.pool(e.relu(e.unit(x, 64, 7, 2)), 3, 2, 1)
    for stage, depth in enumerate(depths):
        for block in range(depth):
            width, stride = 64 << stage, 2 if stage > 0 and block == 0 else 1
            if is_bottleneck:
                y = e.unit(e.relu(e.unit(e.relu(e.unit(x, width, 1)), width, 3, stride)), 4 * width, 1)
            else:
                y = e.unit(e.relu(e.unit(x, width, 3, stride)), width, 3)
            x = e.relu(y + (x if x.shape == y.shape else e.unit(x, y.shape[1], 1, stride)))
    return e.dense(x.mean((2, 3)), 1000)


def mobilenet_v2(e: Engine, x: Any) -> Any:
    x = e.relu6(e.unit(x, 32, 3, 2))
    stages = (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for width, depth, stride in stages:
        for block in range(depth):
            y = x if width == 16 else e.relu6(e.unit(x, 6 * x.shape[1], 1))
            y = e.unit(e.relu6(e.unit(y, y.shape[1], 3, 1 if block else stride, y.shape[1])), width, 1)
            x = x + y if block else y
    return e.dense(e.relu6(e.unit(x, 1280, 1)).mean((2, 3)), 1000)


def cifar(e: Engine, x: Any) -> Any:
    for width in 32, 64, 128:
        x = e.pool(e.relu(e.unit(e.relu(e.unit(x, width, 3)), width, 3)), 2, 2, 0)
    return e.dense(x, 10)


def lenet(e: Engine, x: Any) -> Any:
    x = e.relu(e.pool(e.conv(x, 6, 5, bias=True, padding=2), 2, 2, 0))
    x = e.relu(e.pool(e.conv(x, 16, 5, bias=True), 2, 2, 0))
    return e.dense(e.relu(e.dense(e.relu(e.dense(x, 120)), 84)), 10)


Network = Callable[[Engine, Any], Any]

NETWORKS: dict[str, tuple[Network, tuple[int, ...]]] = {
    "resnet18": (lambda e, x: resnet(e, x, (2, 2, 2, 2), False), (32, 3, 224, 224)),
    "resnet50": (lambda e, x: resnet(e, x, (3, 4, 6, 3), True), (32, 3, 224, 224)),
    "mobilenet_v2": (mobilenet_v2, (32, 3, 224, 224)),
    "cifar": (cifar, (128, 3, 32, 32)),
    "lenet": (lenet, (64, 1, 28, 28)),
}


class Headrace(Engine):
    def __init__(self, network: Network, example: Any, threads: int) -> None:
        super().__init__()
        import headrace as hr

        self.hr, self.ops, self.network = hr, hr.ops, network
        self.normalize = lambda *inputs: hr.ops.batch_norm(*inputs)[0]
        self.linear, self.relu, self.relu6 = hr.ops.dense, hr.ops.relu, hr.ops.relu6
        self.pool = lambda x, size, stride, padding: hr.ops.max_pool2d(
            x, size=size, stride=stride, padding=padding
        )
        self.device = hr.Device(threads)
        with self.device:
            network(self, hr.Tensor(example))
        self.variables = self.weights
        self.velocities = [hr.Variable(np.zeros(weight.shape, np.float32)) for weight in self.weights]
        self.compiled = hr.jit(self.trace)

    def adopt(self, values: Any) -> Any:
        return self.hr.Variable(values)

    def trace(self, x: Any, labels: Any) -> Any:
        def loss_of(weights: list[Any]) -> Any:
            self.weights, self.used = weights, 0
            return self.ops.softmax_cross_entropy(self.network(self, x), labels)

        loss, gradients = self.hr.value_and_grad(loss_of)(self.variables)
        for weight, velocity, gradient in zip(self.variables, self.velocities, gradients, strict=True):
            self.ops.momentum(weight, velocity, gradient, RATE, momentum=MOMENTUM)
        return loss

    def step(self, x: Any, labels: Any) -> float:
        with self.device:
            return float(self.compiled(x, labels))


class Torch(Engine):
    def __init__(self, network: Network, example: Any, threads: int, is_last: bool) -> None:
        super().__init__()
        import torch

        torch.set_num_threads(threads)
        self.torch, self.ops, self.network = torch, torch.nn.functional, network
        self.layout = torch.channels_last if is_last else torch.contiguous_format
        self.normalize = lambda x, *affine: self.ops.batch_norm(x, None, None, *affine, training=True)
        self.linear, self.pool = self.ops.linear, self.ops.max_pool2d
        self.relu, self.relu6 = torch.relu_, lambda x: self.ops.relu6(x, inplace=True)  # as torchvision does
        network(self, self.adopt(example))
        self.optimizer = torch.optim.SGD(self.weights, RATE, MOMENTUM)

    def arranged(self, values: Any) -> Any:
        tensor = self.torch.from_numpy(values)
        return tensor.contiguous(memory_format=self.layout) if tensor.ndim == 4 else tensor

    def adopt(self, values: Any) -> Any:
        return self.arranged(values).requires_grad_()

    def step(self, x: Any, labels: Any) -> float:
        self.used = 0
        self.optimizer.zero_grad()
        loss = self.ops.cross_entropy(self.network(self, self.arranged(x)), self.arranged(labels))
        loss.backward()
        self.optimizer.step()
        return float(loss.detach())


def time_steps(step: Callable[[], float], steps: int) -> dict[str, Any]:
    losses, seconds, cpu_seconds = [], [], []
    for _ in range(steps):
        start, cpu_start = time.perf_counter(), time.process_time()
        losses.append(round(step(), 6))
        seconds.append(time.perf_counter() - start)
        cpu_seconds.append(time.process_time() - cpu_start)
    return {
        "least_seconds": round(min(seconds), 5),
        "least_cpu_seconds": round(min(cpu_seconds), 5),
        "peak_rss_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        "losses": losses[:10],
    }


def measure(name: str, engine: str, threads: int, steps: int, batch: int | None) -> dict[str, Any]:
    network, shape = NETWORKS[name]
    random = np.random.default_rng(1)
    x = random.standard_normal((batch or shape[0], *shape[1:]), np.float32)
    labels = random.integers(0, 10, len(x))
    trainer: Headrace | Torch
    if engine == "headrace":
        trainer = Headrace(network, x[:1], threads)
    else:
        trainer = Torch(network, x[:1], threads, is_last=engine != "torch")
    return time_steps(lambda: trainer.step(x, labels), steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", choices=NETWORKS)
    parser.add_argument("engine", choices=["headrace", "torch", "torch-channels-last"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--batch", type=int)
    print(json.dumps(measure(**vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
