"""What the library's trainer calls during one run."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import _native
from .._errors import InvalidError
from .._graph.tensor import Described, Tensor, Trace, apply, tracing
from .._nn.layer import Layer
from .._nn.module import Module
from .reports import Callback, EpochReport, StepReport

_ROLE_WEIGHT, _ROLE_STATISTIC = 1, 2  # of hr_role
_logger = logging.getLogger("headrace")


def _measured(value: float) -> float | None:
    return None if math.isnan(value) else value


@dataclass
class Driver:
    network: Module
    loss: Callable[[Tensor, Tensor], Tensor] | None  # None if it is one of the library's
    keywords: Sequence[str]  # the names of the last inputs
    callbacks: Sequence[Callback]
    reports: list[EpochReport] = field(default_factory=list)
    epochs_begun: int = 0
    _traces: dict[object, Trace] = field(default_factory=dict)  # they keep what their graphs borrow

    def _key_layers(self, key: Tensor) -> None:
        """Their draws then follow from the run's position alone, so a checkpoint needs no state for them."""
        layers = [module for _, module in self.network.named_modules() if isinstance(module, Layer)]
        for position, layer in enumerate(layers):
            apply("assign", [layer._key, key + (position << 32)], updates=1)

    def _forward(self, inputs: list[Tensor], is_training: bool) -> Any:
        modes = [(module, module._training) for _, module in self.network.named_modules()]
        first_named = len(inputs) - len(self.keywords)
        self.network.train(is_training)
        try:
            return self.network(
                *inputs[:first_named], **dict(zip(self.keywords, inputs[first_named:], strict=True))
            )
        finally:
            for module, mode in modes:
                module._training = mode

    def _variables(self, trace: Trace) -> list[tuple[str, int, int]]:
        trained = self.network.parameters()
        return [
            (name, trace.ref_of(variable), _ROLE_WEIGHT)
            if name in trained
            else (name, trace.graph.variable(variable._value()), _ROLE_STATISTIC)
            for name, variable in self.network._variables()
        ]

    def build(
        self,
        graph: _native.Graph,
        is_training: int,
        is_eager: int,
        inputs: list[Described],
        others: list[Described],
    ) -> tuple[int, int, list[tuple[str, int, int]]]:
        trace = Trace(is_eager=False)
        trace.graph, trace.is_eager = graph, bool(is_eager)
        self._traces["eager" if is_eager else len(self._traces)] = trace
        labels, key = trace.results_of(others)
        try:
            with tracing(trace):
                if is_training:
                    self._key_layers(key)
                prediction = self._forward(trace.results_of(inputs), bool(is_training))
                if not isinstance(prediction, Tensor):
                    raise InvalidError(f"the network must give one tensor, not {prediction!r}")
                losses = trace.ref_of(self.loss(prediction, labels)) if self.loss else -1
                return trace.ref_of(prediction), losses, self._variables(trace)
        finally:
            trace.is_open = False

    def on_step(self, epoch: int, step: int, steps: int, loss: float, *rest: float) -> bool:
        self.epochs_begun = epoch
        report = StepReport(epoch, step, steps, _measured(loss), *rest)
        answers = [callback.on_step(report) for callback in self.callbacks]
        return all(answer is None or answer for answer in answers)

    def on_epoch(self, epoch: int, epochs: int, *rest: Any) -> bool:
        loss, speed, eval_loss, accuracy = map(_measured, rest[:4])
        steps, skipped_steps, best_epoch, metrics = rest[4:]
        self.epochs_begun = epoch
        report = EpochReport(
            epoch, epochs, loss, speed, eval_loss, accuracy, steps, skipped_steps, best_epoch or None, metrics
        )
        self.reports.append(report)
        answers = [callback.on_epoch(report) for callback in self.callbacks]
        return all(answer is None or answer for answer in answers)

    def on_notice(self, message: str) -> None:
        _logger.warning("%s", message)
