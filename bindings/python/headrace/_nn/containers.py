"""Modules that hold other modules."""

from collections.abc import Iterable, Iterator
from typing import Any

from .._errors import InvalidError
from .._graph.tensor import Tensor, Variable
from .module import Module


class ModuleList(Module):
    """Modules that are named by their position."""

    def __init__(self, modules: Iterable[Module] = ()) -> None:
        self._modules: list[Module] = []
        for module in modules:
            self.append(module)

    def append(self, module: Module) -> None:
        if not isinstance(module, Module):
            raise TypeError(f"expected a Module, not {module!r}")
        self._modules.append(module)

    def __getitem__(self, position: int) -> Module:
        return self._modules[position]

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._modules)

    def _members(self) -> Iterator[tuple[str, Module | Variable]]:
        return ((name.removeprefix("_modules."), member) for name, member in super()._members())


def _call(module: Module, x: Any, columns: dict[str, Any]) -> Any:
    return module(x, **{name: value for name, value in columns.items() if module._takes(name)})


def refuse_other_columns(module: Module, columns: Iterable[str]) -> None:
    for name in columns:
        if not module._takes(name):
            raise TypeError(f"{type(module).__name__} takes no {name!r}")


class Sequential(ModuleList):
    """Calls modules in turn. Each gets those keywords that it takes, such as `lengths`."""

    def __init__(self, *modules: Module) -> None:
        super().__init__(modules)

    def _takes(self, column: str) -> bool:
        return any(module._takes(column) for module in self)

    def forward(self, x: Any, **columns: Any) -> Any:
        refuse_other_columns(self, columns)
        for module in self:
            x = _call(module, x, columns)
        return x


class Residual(Sequential):
    """Adds the input, or what `shortcut` makes of it, to what the modules make of it."""

    def __init__(self, *modules: Module, shortcut: Iterable[Module] = ()) -> None:
        super().__init__(*modules)
        self.shortcut = Sequential(*shortcut)

    def _takes(self, column: str) -> bool:
        return super()._takes(column) or self.shortcut._takes(column)

    def forward(self, x: Any, **columns: Any) -> Any:
        x = x if isinstance(x, Tensor) else Tensor(x)
        made, kept = super().forward(x, **columns), _call(self.shortcut, x, columns)
        if made.shape != kept.shape:
            raise InvalidError(f"the layers give {list(made.shape)}, but the shortcut {list(kept.shape)}")
        return made + kept
