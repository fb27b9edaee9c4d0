"""The operations of one `map`, as the engine's stages."""

from collections.abc import Callable
from typing import Any, TypeAlias

from ..._description import Transform
from ..._errors import InvalidError
from ..._functions import Function
from ..._values import Column
from ._table import Table, columns_of
from ._values import absorb, as_tuple, to_pil

Step: TypeAlias = Transform | Callable[..., Any]


def placed(names: list[str], inputs: list[str], outputs: list[str]) -> list[str]:
    """As many outputs as inputs take their places. Otherwise they come first."""
    if len(outputs) != len(inputs):
        return [*outputs, *(name for name in names if name not in inputs)]
    places = dict(zip(inputs, outputs, strict=True))
    return [places.get(name, name) for name in names]


class Chain:
    """Neighbouring C transforms become one stage, so that they fuse. Neighbouring Python functions become one
    function, so that they can pass any object on."""

    def __init__(self, table: Table, inputs: list[str], *, is_pil: bool = False) -> None:
        table.require(inputs)
        self._names_before, self._inputs = table.names, inputs
        self._table, self._columns = table, inputs
        self._transforms: list[Transform] = []
        self._functions: list[Callable[..., Any]] = []
        self._is_pil = is_pil  # MindSpore would hold Pillow's pictures here; for us they are arrays still

    @property
    def width(self) -> int:
        self._end_functions()
        return len(self._columns)

    @property
    def is_batched(self) -> bool:
        self._end_functions()
        return self._table.batching == "plain"

    @property
    def is_pil(self) -> bool:
        self._end_functions()
        return self._is_pil

    @is_pil.setter
    def is_pil(self, value: bool) -> None:
        self._end_functions()
        self._is_pil = value

    def column(self) -> Column:
        """The type of the first column, after the steps so far."""
        self._end_functions()
        if self._table.batching == "padded":
            self.take_whole_batches()
        pipeline = self._table.pipeline
        if self._transforms:
            pipeline = pipeline.map(self._columns, self._transforms)
        return columns_of(pipeline)[self._columns[0]]

    def take_whole_batches(self) -> None:
        """After a batch stage the engine's transforms still take single rows, and MindSpore's do not."""
        if self._table.batching != "none":
            self._end_transforms(len(self._columns))
            self._table = self._table.unbatched()

    def add(self, *steps: Step, width: int | None = None) -> None:
        """`width` is the number of columns that the last C transform leaves, if that changes."""
        for step in steps:
            if isinstance(step, Transform):
                self._end_functions()
                if self._table.batching == "padded":
                    self.take_whole_batches()
                self._transforms.append(step)
            else:
                self.take_whole_batches()
                self._end_transforms(len(self._columns))
                self._functions.append(step)
        if width is not None:
            self._end_transforms(width)

    def _map(self, steps: Any, width: int) -> None:
        added = [f"{self._inputs[0]}#{index}" for index in range(len(self._columns), width)]
        outputs = [*self._columns, *added][:width]
        if isinstance(steps, list) and outputs == self._columns:
            self._table = self._table.but(self._table.pipeline.map(self._columns, steps))
            return
        pipeline = self._table.pipeline.map(self._columns, steps, output_columns=outputs)
        others = [name for name in self._table.names if name not in self._columns]
        names = [*outputs, *others]
        self._table, self._columns = self._table.but(pipeline.project(names), names=names), outputs

    def _end_transforms(self, width: int) -> None:
        transforms, self._transforms = self._transforms, []
        if transforms:
            self._map(transforms, width)

    def _compose(self) -> Callable[..., tuple[Any, ...]]:
        table, columns, functions, starts_as_pil = self._table, self._columns, self._functions, self._is_pil

        def composed(*inputs: Any) -> tuple[Any, ...]:
            arrays = table.present(columns, inputs)
            values = tuple(map(to_pil, arrays) if starts_as_pil else arrays)
            for function in functions:
                values = as_tuple(function(*values))
            return values

        return composed

    def _try_functions(self, composed: Callable[..., tuple[Any, ...]]) -> int:
        """The next transform depends on how many columns they give."""
        with self._table.project(self._columns).first_rows() as rows:
            for row in rows:
                try:
                    results = composed(*row)
                except Exception:  # it is raised again in its row's turn
                    continue
                return len(results)
        return len(self._columns)

    def _end_functions(self, width: int | None = None) -> None:
        if not self._functions:
            return
        composed, first = self._compose(), self._functions[0]
        forms = [self._table.forms.get(name) for name in self._columns]
        self._functions, self._is_pil = [], False

        def call(*inputs: Any) -> tuple[Any, ...]:
            results = composed(*inputs)
            return tuple(map(absorb, results, forms + [None] * len(results)))

        name = getattr(first, "__name__", type(first).__name__)
        self._map(Function(call, name=name), width or self._try_functions(composed))

    def finish(self, outputs: list[str] | None) -> Table:
        """Without names for the results, only they are kept."""
        self._end_functions(None if outputs is None else len(outputs))
        self._end_transforms(len(self._columns))
        if outputs is None:
            return self._table.project(self._columns)
        if len(outputs) != len(self._columns):
            raise InvalidError(f"map: the result has {len(self._columns)} columns, but is named {outputs}")
        order = placed(self._names_before, self._inputs, self._columns)
        return self._table.project(order).rename(self._columns, outputs)
