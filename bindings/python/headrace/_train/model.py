"""A network with its loss, optimizer and metrics, run by the library's trainer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from .. import _native
from .._arguments import Path, encode
from .._errors import InvalidError
from .._graph.device import current_device
from .._graph.tensor import Tensor
from .._group import group
from .._loader import Loader
from .._nn.module import Module
from .._pipeline import Pipeline
from .._run import Place, Run
from .driver import Driver
from .optimizer import Optimizer
from .reports import Callback, EpochReport

if TYPE_CHECKING:
    from .._options import CompileOptions, EarlyStopping

Data: TypeAlias = Pipeline | Loader[Any]


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _open(
    data: Data, epoch: int, stack: ExitStack, is_whole: bool, *, is_recorded: bool = False
) -> _native.Iterator:
    loader = data.loader() if isinstance(data, Pipeline) else data
    if not isinstance(loader, Loader):
        raise TypeError(f"expected a Pipeline or its loader, not a {type(data).__name__}")
    if loader._options.get("world", 1) != 1:
        raise InvalidError("a Model divides the data itself, so it cannot take one rank's share of the data")
    ranks = group()
    options = {**loader._options, **({} if is_whole else ranks._asdict())}
    if is_recorded:
        options["statistics"] = True
    run = stack.enter_context(Run(loader._description, options))
    stack.enter_context(run.failures.raising_originals())
    run.go(Place(epoch))
    return run.native


class Model:
    """Trains and evaluates `network` with the trainer of `headrace train`.

    Args:
        loss: The name of one of the library's, that as a dict with its parameters, or a function from the
            prediction and the labels to terms whose mean is minimised.
        optimizer: From `headrace.optim`, with its schedule, clipping, accumulation and loss scaling.
        metrics: What to report of held-out data, such as "top_5", "f1" or "mae".
        input_column: The network's arguments, in order.
        keyword_columns: Columns that it takes by name, such as "lengths".
        seed: Keys dropout.

    The other arguments are the keys of a recipe with the same names.
    """

    def __init__(
        self,
        network: Module,
        loss: str | Mapping[str, Any] | Callable[[Tensor, Tensor], Tensor],
        optimizer: Optimizer | None = None,
        metrics: str | Sequence[str] = (),
        *,
        input_column: str | Sequence[str] = "image",
        keyword_columns: str | Sequence[str] = (),
        label_column: str = "label",
        mask_column: str | None = None,
        eval_mask_column: str | None = None,
        row_is_batch: bool = False,
        precision: Literal["float32", "bfloat16", "float16"] = "float32",
        compile: CompileOptions | None = None,
        eager: bool = False,
        seed: int = 0,
    ) -> None:
        self.network = network
        self.optimizer = optimizer
        self._own_loss = loss if callable(loss) else None
        self._keywords = _listed(keyword_columns)
        self._eager = eager
        self._row_is_batch = row_is_batch
        self._next_epoch = 0
        self._keys = {
            "loss": None if callable(loss) else {"op": loss} if isinstance(loss, str) else loss,
            "metrics": _listed(metrics),
            "input_column": _listed(input_column) + self._keywords,
            "label_column": label_column,
            "mask_column": mask_column,
            "eval_mask_column": eval_mask_column,
            "row_is_batch": row_is_batch,
            "precision": precision,
            "compile": compile,
            "seed": seed,
        }

    def _run(
        self,
        driver: Driver,
        feeds: tuple[_native.Iterator | None, _native.Iterator | None],
        keys: Mapping[str, Any],
        options: Mapping[str, Any],
    ) -> None:
        # A device of its own, since the run holds it, and the pipeline's functions may want the current one.
        device = _native.Device(current_device()._options)
        handle = self.optimizer._handle if self.optimizer else None
        arguments = encode({**self._keys, **keys}), encode({**options, "eager": self._eager})
        _native.train(driver, bool(driver.callbacks), device, handle, *feeds, *arguments)

    def train(
        self,
        data: Data,
        epochs: int | None = None,
        *,
        steps: int | None = None,
        eval_data: Data | None = None,
        callbacks: Sequence[Callback] = (),
        early_stopping: EarlyStopping | None = None,
        out: Path | None = None,
        resume: bool = False,
        record: bool = True,
        start_from: Path | None = None,
        save_every: int | None = None,
        save_seconds: float | None = None,
    ) -> list[EpochReport]:
        """Trains until `epochs` or `steps` are done, and gives a report of each epoch.

        A later call goes on with the next epoch of the data and the optimizer's state. The schedule spans
        each call, unless the optimizer has its own `steps`.

        Args:
            eval_data: Evaluated after each epoch.
            early_stopping: Such as `{"patience": 3}`. The network ends with its best weights.
            out: A folder to save the run in: each epoch, `save_every` steps or `save_seconds`, and on Ctrl-C.
            resume: Goes on from the checkpoint in `out`, if there is one, as if the run had not stopped.
            record: Whether `out` also gets the curves, graph, timings and lineage, for `headrace insight`.
            start_from: A checkpoint, or its folder, to take the first weights from.
        """
        first = data.epoch + data._has_begun if isinstance(data, Loader) else self._next_epoch
        driver = Driver(self.network, self._own_loss, self._keywords, list(callbacks))
        keys = {"epochs": epochs, "steps": steps, "early_stopping": early_stopping}
        saving = {"out": out, "resume": resume, "save_every": save_every, "save_seconds": save_seconds}
        with ExitStack() as stack:
            training = _open(data, first, stack, self._row_is_batch, is_recorded=record and out is not None)
            feeds = training, None if eval_data is None else _open(eval_data, 0, stack, self._row_is_batch)
            self._run(driver, feeds, keys, {**saving, "record": record, "from": start_from})
        self._next_epoch = first + driver.epochs_begun
        if isinstance(data, Loader):
            data.seek(self._next_epoch)
        return driver.reports

    def eval(
        self, data: Data, *, start_from: Path | None = None, out: Path | None = None
    ) -> dict[str, float]:
        """Gives "loss", the metrics, and where there is one "accuracy".

        Args:
            start_from: A checkpoint, or its folder, whose weights the network first takes.
            out: A folder within which the results are recorded.
        """
        driver = Driver(self.network, self._own_loss, self._keywords, ())
        with ExitStack() as stack:
            self._run(
                driver,
                (None, _open(data, 0, stack, self._row_is_batch)),
                {},
                {"from": start_from, "out": out},
            )
        (report,) = driver.reports
        figures = {"loss": report.eval_loss, "accuracy": report.accuracy, **report.metrics}
        return {name: value for name, value in figures.items() if value is not None}
