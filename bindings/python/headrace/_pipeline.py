"""The chainable pipeline."""

from __future__ import annotations

import functools
import itertools
import operator
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, Unpack, overload

from . import _native
from ._arguments import Path, encode, plain
from ._description import Build, Description, NamedStage, Transform, chain_text
from ._errors import DataError, InvalidError
from ._functions import Function, FunctionStage, PredicateStage, TransformStage, as_function
from ._loader import Loader
from ._stages import Stages
from ._values import Column

if TYPE_CHECKING:
    from ._options import ConvertOptions, FilterOptions, MapOptions, RunOptions

Step: TypeAlias = Transform | Function | Callable[..., Any]
Arrays: TypeAlias = Literal["numpy", "torch", "jax"]


def _names(columns: str | Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)


class Pipeline(Stages):
    """A source and its stages. Each method returns a new pipeline, and nothing is read until one runs.

    Looping over it, `len()` and the state use a loader with the default options; `loader()` makes others.
    """

    def __init__(self, description: Description) -> None:
        self._description = description

    def _with_stage(self, op: str, params: Mapping[str, Any]) -> Self:
        if op == "cache" and params.get("path") is not None and params.get("key") is None:
            self._require_named_functions()
        return type(self)(self._description.then(NamedStage(op, params)))

    def _require_named_functions(self) -> None:
        """A cache on disk outlives the code, and knows a function only by its name."""
        for part in self._description.parts():
            if isinstance(part, FunctionStage) and not part.function._is_named:
                raise InvalidError(
                    f"cache: it cannot see what {part.function._name} does; give the cache a key, or name "
                    "the function with Function(..., name=...), and change that when the function changes"
                )

    def map(
        self, columns: str | Sequence[str], *transforms: Step | Sequence[Step], **options: Unpack[MapOptions]
    ) -> Self:
        """Transforms columns, in order.

        A Python function takes the columns as its arguments. It returns one value or a tuple, to replace
        them, or a dict of columns to replace or add. After a batch stage it takes whole batches.

        The options are those of `headrace help map`. `output_columns` names the results.
        """
        inputs = _names(columns)
        steps = [step for item in transforms for step in (item if isinstance(item, list | tuple) else [item])]
        if all(isinstance(step, Transform) for step in steps):
            return self._with_stage("map", {"columns": inputs, "transforms": steps, **options})
        renamed = plain(options.pop("output_columns", None))
        if options:
            raise InvalidError(f'map: "{next(iter(options))}" cannot go with a Python function')
        runs: list[Any] = []
        for is_built_in, run in itertools.groupby(steps, lambda step: isinstance(step, Transform)):
            members = list(run)
            runs += [members] if is_built_in else members
        description = self._description
        for number, step in enumerate(runs, 1):
            outputs = _names(renamed) if renamed is not None and number == len(runs) else None
            description = description.then(
                NamedStage("map", {"columns": inputs, "transforms": step, "output_columns": outputs})
                if isinstance(step, list)
                else TransformStage(as_function(step), inputs, description, outputs)
            )
        return type(self)(description)

    def filter(
        self,
        columns: str | Sequence[str],
        predicate: Function | Callable[..., Any] | None = None,
        **test: Unpack[FilterOptions],
    ) -> Self:
        """Keeps the rows for which `predicate` is true of the columns. Without one, a column takes the test
        that `headrace help filter` describes: `filter("label", operator="<", value=5)`."""
        if predicate is None:
            return self._with_stage("filter", {"column": columns, **test})
        if test:
            raise InvalidError(f'filter: "{next(iter(test))}" cannot go with a Python function')
        return type(self)(self._description.then(PredicateStage(as_function(predicate), _names(columns))))

    def seed(self, seed: int) -> Self:
        """Keys every shuffle and random draw, wherever in the chain it stands. The default is 0."""
        if not 0 <= operator.index(seed) < 2**63:
            raise InvalidError(f"the seed must be from 0 to 2**63 - 1, not {seed}")
        return type(self)(self._description._replace(seed=operator.index(seed)))

    def on_error(self, action: Literal["fail", "skip", "replace"], *, max_bad_share: float = 0.5) -> Self:
        """Sets what a bad row does anywhere in the pipeline. Each that is passed over gives a DataWarning."""
        policy = {"on_error": action, "max_bad_share": max_bad_share}
        _native.Pipeline(Build().session).on_error(encode(policy))
        return type(self)(self._description._replace(policy=policy))

    @overload
    def loader(
        self, *, tuples: Literal[False] = False, arrays: Arrays = "numpy", **options: Unpack[RunOptions]
    ) -> Loader[dict[str, Any]]: ...

    @overload
    def loader(
        self, *, tuples: Literal[True], arrays: Arrays = "numpy", **options: Unpack[RunOptions]
    ) -> Loader[tuple[Any, ...]]: ...

    def loader(
        self, *, tuples: bool = False, arrays: Arrays = "numpy", **options: Unpack[RunOptions]
    ) -> Loader[Any]:
        """Something to loop over, with a position of its own.

        Args:
            tuples: Gives the columns in order, not by name.
            arrays: Whose arrays to give. They lie where the workers wrote them, and are yours to keep.
            options: Those of `headrace help run`, such as `threads`, `rank` and `world`.
        """
        return Loader(self._description, options, tuples, arrays)

    @functools.cached_property
    def _loader(self) -> Loader[dict[str, Any]]:
        return self.loader()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._loader)

    def __len__(self) -> int:
        return len(self._loader)

    def __bool__(self) -> bool:
        return True

    def count(self) -> int:
        """As `len()`, but after a filter or in another stream it passes over what the order depends on."""
        return self._loader.count()

    @property
    def columns(self) -> dict[str, Column]:
        """The columns of a sample, so without a batch's axis."""
        return self._loader.columns

    @property
    def classes(self) -> list[str]:
        """The class names by label; empty if the source has none."""
        return self._loader.classes

    def state_dict(self) -> dict[str, Any]:
        """The position of the loops over this pipeline itself."""
        return self._loader.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop over this pipeline itself go on from there."""
        self._loader.load_state_dict(state)

    def _run_job(self, job: Callable[[_native.Pipeline], int]) -> int:
        build = self._description.start_build()
        with build.failures.raising_originals():
            return job(self._description.assemble(build))

    def convert(self, path: Path, **options: Unpack[ConvertOptions]) -> int:
        """Writes one epoch as MindRecord, or as the TFRecord, tar or LMDB that the path's ending names, and
        returns the number of rows. The options are those of `headrace help convert_options`."""
        return self._run_job(lambda pipeline: pipeline.convert(os.fsencode(path), encode(options)))

    def index(self, **options: Unpack[RunOptions]) -> int:
        """Writes the JPEG seek index of the record files that it reads, and returns the number of entries."""
        return self._run_job(lambda pipeline: pipeline.index(encode(options)))

    def verify(self, **options: Unpack[RunOptions]) -> list[str]:
        """Reads every row and decodes the pictures. Returns a message for each bad row."""
        bad_rows: list[str] = []

        def read_all(pipeline: _native.Pipeline) -> int:
            try:
                return pipeline.verify(bad_rows, encode(options))
            except DataError:
                if not bad_rows:  # the damage is to the set as a whole
                    raise
                return 0

        self._run_job(read_all)
        return bad_rows

    def __repr__(self) -> str:
        return chain_text(self._description)
