"""A pipeline with what MindSpore's interface knows about it, and the ways to run one."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ... import _native
from ..._description import Build, Description
from ..._errors import ROWS_TO_TRY, InvalidError
from ..._object_sources import IterableSource, RowLayout, infer_columns
from ..._pipeline import Pipeline
from ..._run import UNKNOWN, Run
from ..._values import STRING, Column, Value, to_numpy
from . import config
from ._pairing import Moved
from ._values import Form, present

Row = tuple[Any, ...]


@dataclasses.dataclass(frozen=True)
class Table:
    pipeline: Pipeline
    names: list[str]
    forms: Mapping[str, Form] = dataclasses.field(default_factory=dict)
    batching: Literal["none", "plain", "padded"] = "none"  # the engine's; a relay ends it
    known_size: Callable[[], int] | None = None  # spares a pass over a stream
    batch_size: int = 1
    repeat_count: int = 1
    classes: Callable[[], dict[str, int]] = dict
    moved: Moved = dataclasses.field(default_factory=dict)
    is_sharded: bool = False
    is_shuffled: bool = False
    is_endless: bool = False

    def but(self, pipeline: Pipeline | None = None, **changes: Any) -> "Table":
        return dataclasses.replace(self, pipeline=pipeline or self.pipeline, **changes)

    @functools.cached_property
    def _size(self) -> int:
        return self.known_size() if self.known_size else seeded(self.pipeline, config.get_seed()).count()

    def size(self) -> int:
        return self._size

    def take(self, count: int) -> "Table":
        def size() -> int:
            return count if self.is_endless else min(count, self.size())

        return self.but(self.pipeline.take(count), known_size=size, is_endless=False)

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.names:
                raise InvalidError(f'there is no column "{name}"; there are {self.names}')

    def project(self, names: list[str]) -> "Table":
        self.require(names)
        return self if names == self.names else self.but(self.pipeline.project(names), names=names)

    def rename(self, old: list[str], new: list[str]) -> "Table":
        self.require(old)
        if len(old) != len(new):
            raise InvalidError(f"there must be a new name for each of {old}, not {new}")
        renamed = dict(zip(old, new, strict=True))
        names = [renamed.get(name, name) for name in self.names]
        if len(set(names)) < len(names):
            raise InvalidError(f"two columns would have one name: {names}")
        forms = {renamed.get(name, name): self.forms[name] for name in self.names if name in self.forms}
        return self if old == new else self.but(self.pipeline.rename(old, new), names=names, forms=forms)

    def present(self, names: Sequence[str], values: Iterable[Any]) -> list[Any]:
        return [present(value, self.forms.get(name)) for name, value in zip(names, values, strict=True)]

    def relayed(self, produce: "Callable[[Pass], Iterable[Row]]", **changes: Any) -> "Table":
        """The rows that `produce` makes, as a source of their own."""
        relay = Relay(changes.get("names", self.names), produce)
        return self.but(Pipeline(Description(relay)), **{"known_size": self.size, **changes}, batching="none")

    def unbatched(self) -> "Table":
        """Each batch as one row, for what the engine does only before its batch stage."""
        return self if self.batching == "none" else self.relayed(lambda current: current.rows(self))

    def first_rows(self) -> contextlib.closing[Generator[Row, None, None]]:
        """Uses up no row of a source that can be read only once."""
        head = self.but(self.pipeline.take(ROWS_TO_TRY))
        return contextlib.closing(Pass(config.get_seed(), 0, is_probe=True).rows(head))


def _probe(pipeline: Pipeline) -> Run:
    return Run(pipeline._description, {"threads": 1}, is_probe=True)


def columns_of(pipeline: Pipeline) -> dict[str, Column]:
    with _probe(pipeline) as run:
        return run.columns


def is_stream(pipeline: Pipeline) -> bool:
    with _probe(pipeline) as run:
        return run.length == UNKNOWN


def seeded(pipeline: Pipeline, seed: int) -> Pipeline:
    """With the process's settings, ready to run."""
    for part in pipeline._description.parts():
        if isinstance(part, Relay):
            part.seed = seed
    mode = config.get_error_samples_mode()
    action: Any = "fail" if mode is config.ErrorSamplesMode.RETURN else mode.name.lower()
    return pipeline.seed(seed).on_error(action, max_bad_share=1)


def _as_array(value: Value) -> Any:
    code, shape, elements = value
    return np.array(elements, object).reshape(shape) if code >= STRING else to_numpy(value)


class Pass(NamedTuple):
    """One time through a relay."""

    seed: int
    epoch: int
    is_probe: bool

    def rows(self, table: Table) -> Generator[Row, None, None]:
        description = seeded(table.pipeline, self.seed)._description
        threads = 1 if self.is_probe else config._settings.threads
        with Run(description, {"threads": threads}, is_probe=self.is_probe) as run:
            while (values := run.next()) is not None:
                if not run.is_batched or values[0][1][0] > 0:  # or else every row of it was skipped
                    yield tuple(map(_as_array, values))


class Relay:
    """A source whose rows Python makes, usually from those of another pipeline."""

    def __init__(self, names: list[str], produce: Callable[[Pass], Iterable[Row]]) -> None:
        self.seed = 0  # of the iterator that is being opened
        self._produce = produce
        self._layout = RowLayout(names)

    def _learn_types(self) -> None:
        for row in self._produce(Pass(self.seed, 0, is_probe=True)):
            self._layout.types = infer_columns(row, self._layout.names)
            return
        self._layout.types = dict.fromkeys(self._layout.names or (), Column("int64"))  # they hardly matter

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        if self._layout.types is None:
            self._learn_types()
        seed, is_probe, epochs = self.seed, build.is_probe, itertools.count()

        def next_pass() -> Iterator[Row]:
            epoch = next(epochs)
            return iter(self._produce(Pass(hash((seed, epoch)) % 2**63, epoch, is_probe)))

        IterableSource(next_pass, self._layout, ()).add_to(pipeline, build)

    def __repr__(self) -> str:
        return f"relay({self._layout.names})"
