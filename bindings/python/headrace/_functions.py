"""Python functions as transforms and predicates."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _native
from ._arguments import encode
from ._description import Build, Description, NamedStage
from ._errors import ROWS_TO_TRY, InvalidError, trial_failure
from ._run import Run
from ._turns import turn_for
from ._values import (
    Column,
    ColumnTypes,
    RowEncoder,
    Value,
    declared_columns,
    encode_columns,
    infer_column,
    name_values,
    to_numpy,
)


class Function:
    """A Python function with options, for `Pipeline.map` or `Pipeline.filter`.

    Args:
        function: Takes one argument for each column. It must give the same result for the same input.
        name: Stands for it in messages, states and caches. Change it when the results change.
        outputs: The types of the columns that it makes. By default it is tried on the first row.
        random: Also passes `rng`, a NumPy generator that is keyed by seed, epoch and position.
        parallel: Lets several workers be in it at once, which pays where it releases the GIL.
        group: After a batch stage, how many consecutive rows it takes at a time; by default all. No rank's
            slice may cut a group. With 1, a function that is not random gets the whole slice.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        outputs: ColumnTypes | None = None,
        random: bool = False,
        parallel: bool = False,
        group: int | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"a {type(function).__name__} is neither a transform nor a function")
        self._function = function
        self._is_named = name is not None
        self._name: str = name or getattr(function, "__name__", type(function).__name__)
        self._outputs = None if outputs is None else declared_columns(outputs)
        self._is_random = bool(random)
        self._is_parallel = parallel
        self._group = group

    def _caller(self) -> Callable[[list[Value], float, Callable[[Any], Any]], Any]:
        """Its last argument takes the result while the turn lasts, for a function that reuses its memory."""
        function, is_random = self._function, self._is_random
        turn = turn_for(function, parallel=self._is_parallel)

        def call(inputs: list[Value], draw: float, keep: Callable[[Any], Any]) -> Any:
            keywords = {"rng": np.random.default_rng(int(draw * 2**53))} if is_random else {}
            arguments = [to_numpy(value) for value in inputs]
            with turn:
                return keep(function(*arguments, **keywords))

        return call


def as_function(given: Callable[..., Any] | Function) -> Function:
    return given if isinstance(given, Function) else Function(given)


class FunctionStage:
    """What transforms and predicates share."""

    def __init__(self, function: Function, columns: list[str]) -> None:
        self.function = function
        self._columns = columns

    def _guarded(self, build: Build, keep: Callable[[Any], Any]) -> Callable[[list[Value], float], Any]:
        call, failures = self.function._caller(), build.failures
        build.calls_python = True

        def guarded(inputs: list[Value], draw: float) -> Any:
            try:
                return call(inputs, draw, keep)
            except BaseException as error:
                return failures.record(error)

        return guarded


class PredicateStage(FunctionStage):
    def __init__(self, function: Function, columns: list[str]) -> None:
        if function._is_random or function._outputs is not None or function._group is not None:
            raise InvalidError('filter: a predicate takes none of "random", "outputs" and "group"')
        super().__init__(function, columns)

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        params = {"name": self.function._name, "columns": self._columns}
        pipeline.filter(self._guarded(build, bool), encode(params))

    def __repr__(self) -> str:
        return f"filter({self._columns}, {self.function._name})"


def _first_rows(before: Description) -> Iterator[tuple[Run, list[Value]]]:
    """Some good rows. If there are only bad ones, the first is raised."""
    head = before.then(NamedStage("take", {"count": ROWS_TO_TRY}))
    for policy in ("skip", "fail"):
        is_found = False
        with Run(head._replace(policy={"on_error": policy}), {"threads": 1}, is_probe=True) as run:
            try:
                while (row := run.next()) is not None:
                    if not run.is_batched or row[0][1][0] > 0:
                        is_found = True
                        yield run, row
            except Exception:
                if policy == "fail":
                    raise
        if is_found:
            return


class TransformStage(FunctionStage):
    """The library needs the outputs' types before it runs, so they are declared or found by a trial."""

    def __init__(
        self, function: Function, columns: list[str], before: Description, output_names: list[str] | None
    ) -> None:
        super().__init__(function, columns)
        self._before = before
        self._output_names = output_names
        self._outputs = function._outputs
        self._kept_columns: list[str] | None = None
        if output_names is not None and self._outputs is not None and list(self._outputs) != output_names:
            raise InvalidError(f"map: {function._name} makes {list(self._outputs)}, not {output_names}")

    def _inputs_of(self, run: Run, row: list[Value]) -> list[Value]:
        values = dict(zip(run.columns, row, strict=True))
        return [values[name] for name in self._columns]

    def _infer(self, result: Any, is_batch: bool) -> dict[str, Column]:
        names = self._output_names or (list(result) if isinstance(result, Mapping) else self._columns)
        named = name_values(result, names)
        return {name: infer_column(name, named[name], is_batch=is_batch) for name in names}

    def _try_on_first_rows(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        call = self.function._caller()
        mistakes: list[Exception] = []
        for run, row in _first_rows(self._before):
            try:
                return self._infer(call(self._inputs_of(run, row), 0, lambda result: result), run.is_batched)
            except Exception as mistake:
                mistakes.append(mistake)
        if mistakes:
            raise trial_failure(mistakes[0], self.function._name)
        # There are no rows, so the types hardly matter.
        names = self._output_names or self._columns
        return {name: columns.get(name, columns[self._columns[0]]) for name in names}

    def _resolve(self) -> dict[str, Column]:
        if self._outputs is not None and (self._output_names is None or self._kept_columns is not None):
            return self._outputs
        columns = _columns_of(self._before, self._columns)
        self._outputs = self._outputs or self._try_on_first_rows(columns)
        if self._output_names is not None:
            self._kept_columns = _in_place_of(list(columns), self._columns, self._output_names)
        return self._outputs

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        function, outputs = self.function, self._resolve()
        params = {"name": function._name, "columns": self._columns, "random": function._is_random}
        guarded = self._guarded(build, RowEncoder(outputs))
        pipeline.transform(guarded, encode_columns(outputs), encode({**params, "group": function._group}))
        if self._kept_columns is not None:
            pipeline.stage("project", encode({"columns": self._kept_columns}))

    def __repr__(self) -> str:
        return f"map({self._columns}, {self.function._name})"


def _columns_of(description: Description, needed: list[str]) -> dict[str, Column]:
    with Run(description, {"threads": 1}, is_probe=True) as run:
        for name in needed:
            if name not in run.columns:
                raise InvalidError(f'map: there is no column "{name}"; there are {list(run.columns)}')
        return run.columns


def _in_place_of(columns: list[str], inputs: list[str], outputs: list[str]) -> list[str]:
    """The columns once `outputs` stand where the first input did, and the inputs have gone."""
    result: list[str] = []
    for name in columns:
        if name == inputs[0]:
            result += outputs
        elif name not in inputs and name not in outputs:
            result.append(name)
    return result
