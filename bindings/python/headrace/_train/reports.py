"""What a run tells its callbacks. A figure that was not measured is None."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StepReport:
    """One step of the optimizer, which with accumulation is several batches. Counts start at 1."""

    epoch: int
    step: int
    steps: int
    loss: float | None
    learning_rate: float
    gradient_norm: float  # before clipping; not finite in a step that overflowed and was skipped
    loss_scale: float


@dataclass(frozen=True)
class EpochReport:
    """`loss` is of the training data; `eval_loss`, `accuracy` and `metrics` are of the held-out data."""

    epoch: int
    epochs: int
    loss: float | None
    samples_per_second: float | None
    eval_loss: float | None
    accuracy: float | None
    steps: int
    skipped_steps: int
    best_epoch: int | None
    metrics: dict[str, float]


class Callback:
    """Override either method. One that returns False ends the run, saved so that it can resume."""

    def on_step(self, report: StepReport) -> bool | None:
        return None

    def on_epoch(self, report: EpochReport) -> bool | None:
        return None
